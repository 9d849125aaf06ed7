package devsession

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
)

// A cursor is how far a session's stream has been read.
type cursor struct {
	// seq is the highest one seen, or noSeq.
	seq int64
	// calls are the ids of the tool calls seen, to spot a replay that has no seq.
	calls map[string]bool
	// ended is set once the stream must not be opened again; outcome is then
	// nil if the task succeeded.
	ended   bool
	outcome error
}

// Frames returns the task's frames, each once and in order. The sequence ends
// with a [FrameDone] if the task succeeded, and else with an error: ctx's, a
// [*TaskError], [*FrameError], [*RefusalError] or [*HTTPError], or one that
// matches [ErrIncomplete], [ErrTooLarge] or [ErrClosed].
//
// A dropped stream is reopened from the last seq. After a break, a cancellation
// or ErrIncomplete, another loop goes on from there too; only one may run at a
// time. The one-way chat stream is opened once, since that starts the task.
func (s *Session) Frames(ctx context.Context) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		if !s.reading.TryLock() {
			yield(Frame{}, errors.New("devsession: the frames are already being read"))
			return
		}
		defer s.reading.Unlock()
		ctx, release := s.bind(ctx)
		defer release()
		if err := s.read(ctx, func(f Frame) bool { return yield(f, nil) }); err != nil {
			yield(Frame{}, err)
		}
	}
}

// read returns nil when the task has succeeded or yield has returned false.
func (s *Session) read(ctx context.Context, yield func(Frame) bool) error {
	if s.cursor.ended {
		return s.cursor.outcome
	}
	if s.chat != nil {
		return s.readChat(ctx, yield)
	}
	for retries := 0; ; retries++ {
		r, before := request{op: "read the stream", method: http.MethodGet, path: s.path + "/stream"}, s.cursor.seq
		if before != noSeq {
			r.path += "?last_seq=" + strconv.FormatInt(before, 10)
		}
		err := s.connect(ctx, r, yield)
		if s.cursor.seq > before {
			retries = 0
		}
		if !errors.Is(err, ErrIncomplete) || retries == MaxRetries {
			return err
		}
		if err := s.transport.wait(ctx, retries+1); err != nil {
			return err
		}
	}
}

// connect reads one connection. A drop is reported as ErrIncomplete.
func (s *Session) connect(ctx context.Context, r request, yield func(Frame) bool) error {
	var outcome error
	err := s.transport.stream(ctx, r, func(body io.Reader) error {
		for events := newEventReader(body); ctx.Err() == nil; {
			data, err := events.next()
			if err != nil {
				return err
			}
			var frame *Frame
			frame, outcome = s.accept(data)
			last := outcome != nil || frame != nil && frame.Type == FrameDone && s.chat == nil
			if last {
				s.end(outcome)
			}
			if frame != nil && !yield(*frame) || last {
				return nil
			}
		}
		return ctx.Err()
	})
	switch {
	case err == nil:
		return outcome
	case ctx.Err() != nil:
		return stopped(ctx)
	case retryable(err):
		return fmt.Errorf("%w: %w", ErrIncomplete, err)
	case errors.Is(err, io.EOF):
		return ErrIncomplete
	default:
		return err
	}
}

func (s *Session) end(outcome error) { s.cursor.ended, s.cursor.outcome = true, outcome }

// accept moves the cursor past one event, and returns its frame if that is to
// be yielded. An error ends the stream for good.
func (s *Session) accept(data []byte) (*Frame, error) {
	if !isFrame(data) {
		return nil, nil
	}
	d, err := decodeFrame(data)
	if err != nil {
		return nil, err
	}
	if d.Type == frameTaskFailed && s.chat == nil {
		d.known, d.failure = false, nil // in a dev session, the done frame has the outcome
	}
	// This comes before the test for replays: a reconnect may repeat the seq
	// and change the version.
	if d.Type == FrameSession && s.chat == nil {
		if err := s.agree(d); err != nil {
			return nil, err
		}
	}
	switch t := s.transport; {
	case s.cursor.replayed(d.Frame):
		return nil, nil
	case d.failure != nil:
		return nil, &TaskError{Message: t.excerpt(d.failure.Message), Code: t.excerpt(d.failure.Code), RefID: t.excerpt(d.failure.RefID)}
	case !d.known && !s.otherFrames, d.Type == FrameFallback:
		return nil, nil
	case s.chat != nil && (d.Type == FrameToolCall || d.Type == FrameSession):
		return nil, nil // the server runs the tool; this host must not run it too
	default:
		return &d.Frame, nil
	}
}

// agree holds a session frame to the answer to create.
func (s *Session) agree(d decoded) error {
	if version, _ := integerOf(d.version); version != int64(s.ProtocolVersion) {
		return s.refuse(&RefusalError{Reason: Inconsistent, Offered: string(d.version), Accepted: []int{s.ProtocolVersion}})
	}
	if d.sessionID != "" && d.sessionID != s.ID {
		return errors.Join(&FrameError{Type: FrameSession, Field: "session_id", Problem: "names another session"}, s.Close())
	}
	return nil
}

// replayed reports whether f was seen before, and records it.
func (c *cursor) replayed(f Frame) bool {
	seen := f.Seq != noSeq && f.Seq <= c.seq
	if f.Type == FrameToolCall {
		seen = seen || f.Seq == noSeq && c.calls[f.Call.ID]
		c.calls[f.Call.ID] = true
	}
	c.seq = max(c.seq, f.Seq)
	return seen
}

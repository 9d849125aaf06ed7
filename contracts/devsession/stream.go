package devsession

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/internal/parallel"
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
		ctx, release := parallel.Either(ctx, s.open)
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

// afterDone is how long a chat stream that stays open is read past its done frame.
const afterDone = time.Second

// readChat reads the one-way chat stream, which is opened once.
func (s *Session) readChat(ctx context.Context, yield func(Frame) bool) error {
	warning := fmt.Sprintf("The server has no dev route (HTTP %d). This is the one-way chat stream: tools run on the server, not on this host.", s.Fallback.Answer.Status)
	if !yield(Frame{Type: FrameFallback, Seq: noSeq, Text: warning}) {
		return nil
	}
	s.end(ErrIncomplete) // unless the stream says otherwise

	// Here a failure may follow the done frame, so that frame is held back until the stream ends.
	var done *Frame
	var declined bool
	reading, stop := context.WithCancel(ctx)
	defer stop()
	err := s.connect(reading, *s.chat, func(f Frame) bool {
		if f.Type != FrameDone {
			declined = !yield(f)
		} else if done == nil {
			done = &f
			time.AfterFunc(afterDone, stop)
		}
		return !declined
	})
	switch {
	case errors.Is(err, errNotStreamed):
		return s.readWholeChat(ctx, yield)
	case declined, done == nil, ctx.Err() != nil:
		return err
	case errors.Is(err, ErrIncomplete), errors.Is(err, context.Canceled):
		s.end(nil)
		yield(*done)
		return nil
	}
	return err
}

// readWholeChat asks a server that does not stream for the answer in one piece.
func (s *Session) readWholeChat(ctx context.Context, yield func(Frame) bool) error {
	r := request{"read the chat's answer", http.MethodPost, "/agent/chat", s.chat.body}
	body, err := s.transport.callWithin(ctx, r, s.transport.idleTimeout)
	if err != nil {
		return cmp.Or(stopped(ctx), err)
	}
	var answer struct {
		Response *string `json:"response"`
	}
	if json.Unmarshal(body, &answer, jsontext.AllowInvalidUTF8(true)) != nil || answer.Response == nil {
		return fmt.Errorf(`devsession: %s: it has no "response"`, r.op)
	}
	s.end(nil)
	if yield(Frame{Type: FrameDelta, Seq: noSeq, Text: *answer.Response, Raw: body}) {
		yield(Frame{Type: FrameDone, Seq: noSeq, Raw: body})
	}
	return nil
}

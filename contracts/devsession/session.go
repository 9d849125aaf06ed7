package devsession

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/internal/parallel"
)

// A Session is a task that runs on the server. Its methods may be called
// concurrently, and from within a loop over its frames.
type Session struct {
	// Created is the server's checked answer. It is zero after a fallback.
	Created
	// Fallback is nil for a dev session. Otherwise it says why this is the
	// one-way chat stream, on which tools run on the server.
	Fallback *NoDevRouteError

	transport   *transport
	path        string
	chat        *request
	otherFrames bool

	// open is cancelled by Close.
	open  context.Context
	close func() error
	// turn is held while a tool result is sent; waiters get it in order.
	turn chan struct{}
	// reading guards cursor.
	reading sync.Mutex
	cursor  cursor
}

func newSession(t *transport, created Created, r Request) *Session {
	open, cancel := context.WithCancelCause(context.Background())
	s := &Session{
		Created: created, transport: t, path: sessionsPath + "/" + url.PathEscape(created.ID), otherFrames: r.OtherFrames,
		open: open, turn: make(chan struct{}, 1), cursor: cursor{seq: noSeq, calls: map[string]bool{}},
	}
	s.close = sync.OnceValue(func() error {
		cancel(ErrClosed)
		if created.ID == "" {
			return nil
		}
		_, err := t.call(context.Background(), request{op: "delete the session", method: http.MethodDelete, path: s.path})
		if answer, ok := errors.AsType[*HTTPError](err); ok && (answer.Status == http.StatusNotFound || answer.Status == http.StatusGone) {
			return nil
		}
		return err
	})
	return s
}

// Close stops what is in flight and deletes the session on the server. It takes
// no context, so that it works after a cancellation; Config.RequestTimeout
// bounds it. Later calls return the first one's result.
func (s *Session) Close() error { return s.close() }

// refuse deletes the session and returns the refusal.
func (s *Session) refuse(refusal *RefusalError) error {
	refusal.Offered = s.transport.excerpt(refusal.Offered)
	if err := s.Close(); err != nil {
		return errors.Join(refusal, err)
	}
	return refusal
}

// stopped returns why a context that also ends with a Session has ended, or nil.
func stopped(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), ErrClosed) {
		return ErrClosed
	}
	return ctx.Err()
}

// A ToolResult is the outcome of a tool call.
type ToolResult struct {
	// CallID is the ID of the [ToolCall].
	CallID string `json:"tool_call_id"`
	// ExitCode is 0 for success.
	ExitCode int    `json:"exit_code"`
	Output   string `json:"output"`
	// Truncated says that Output is not all that the tool wrote.
	Truncated bool `json:"truncated"`
}

// SendToolResult returns when the server has the result. Results go one at a
// time, in the order of the calls. After a network error, 408, 429 or 5xx a
// result is sent again, up to [MaxRetries] times, before the next one goes.
func (s *Session) SendToolResult(ctx context.Context, result ToolResult) error {
	if result.CallID == "" {
		return errors.New("devsession: a tool result needs the CallID of its call")
	}
	body := struct {
		ToolResult
		Status string `json:"status"`
	}{result, "ok"}
	if result.ExitCode != 0 {
		body.Status = "error"
	}
	ctx, release := parallel.Either(ctx, s.open)
	defer release()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return stopped(ctx)
	}
	for retries := 0; ; retries++ {
		err := s.post(ctx, "send a tool result", "/tool-results", body)
		if retries == MaxRetries || !retryable(err) {
			return err
		}
		if err := s.transport.wait(ctx, retries+1); err != nil {
			return err
		}
	}
}

// An Action changes the course of a task.
type Action string

// The actions.
const (
	Pause  Action = "pause"
	Resume Action = "resume"
	Steer  Action = "steer"
)

// Control pauses, resumes or steers the task, with an optional note. It is not
// retried, since a note might then arrive twice.
func (s *Session) Control(ctx context.Context, action Action, note string) error {
	if action != Pause && action != Resume && action != Steer {
		return fmt.Errorf("devsession: %q is not pause, resume or steer", action)
	}
	ctx, release := parallel.Either(ctx, s.open)
	defer release()
	return s.post(ctx, string(action)+" the session", "/control", map[string]any{"action": action, "note": orNull(note)})
}

func (s *Session) post(ctx context.Context, op, route string, body any) error {
	if s.chat != nil {
		return ErrOneWay
	}
	text, err := s.transport.call(ctx, request{op, http.MethodPost, s.path + route, body})
	if err != nil {
		return cmp.Or(stopped(ctx), err)
	}
	var answer map[string]any
	_ = json.Unmarshal(text, &answer) // the answer need not have a body
	if answer["ok"] == false || answer["accepted"] == false && answer["duplicate"] != true {
		return fmt.Errorf("devsession: %s: the server did not accept it", op)
	}
	return nil
}

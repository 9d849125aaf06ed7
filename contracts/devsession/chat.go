package devsession

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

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

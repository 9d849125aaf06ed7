package dshclient

import (
	"context"
	"iter"
	"sync"

	"github.com/dshlock/dshlock/contracts/sessionlog"
)

// A Session is one conversation with the agent.
type Session struct {
	// ID names the Session, for [Harness.Resume] and in the Remote endpoints.
	ID string

	h       *Harness
	running chan struct{} // is held by one prompt at a time, as the Harness parks those behind a turn that fails
	adopted chan struct{} // is closed, by adopt, once this client answers for the Session
	adopt   func()
}

// A Turn is what a prompt led to.
type Turn struct {
	// Text is the agent's last message.
	Text string
	// Records holds the record that put the prompt in the inbox, and then those from turn/start to turn/end.
	Records []sessionlog.Record
}

// An Event is a record, a piece of the agent's text, or both.
type Event struct {
	// Text follows that of the events before. Where the Harness sends no pieces, a
	// message comes as one. After an llm/retry record, a message's text begins again.
	Text string
	// Record is nil if the event is text alone.
	Record *sessionlog.Record
}

// A RunOption changes what [Session.Run] and [Session.Stream] wait for.
type RunOption uint8

// WaitForSubagents goes on until the Session and its subagents are at rest. The result
// takes in the later turns, in which the agent hears from them, and ends as the last does.
const WaitForSubagents RunOption = 1

// session returns the one Session value for an id.
func (h *Harness) session(id string) *Session {
	s := &Session{ID: id, h: h, running: make(chan struct{}, 1), adopted: make(chan struct{})}
	s.adopt = sync.OnceFunc(func() { close(s.adopted) })
	known, _ := h.sessions.LoadOrStore(id, s)
	return known.(*Session)
}

// NewSession begins a Session.
func (h *Harness) NewSession(ctx context.Context) (*Session, error) {
	return h.adopt(h.transport.create(ctx))
}

// Resume opens a stored Session. The baseline cannot do so over [Stdio].
func (h *Harness) Resume(ctx context.Context, id string) (*Session, error) {
	return h.adopt(id, h.transport.resume(ctx, id))
}

func (h *Harness) adopt(id string, err error) (*Session, error) {
	if err != nil {
		return nil, err
	}
	s := h.session(id)
	s.adopt()
	return s, nil
}

// Run sends a prompt, and returns its own turn, whatever else is queued. If the turn does not
// complete, the error is a [*TurnError]. With any error, the Turn holds what came before it.
//
// The end of the context stops the turn. [Stdio] has no request for that, so there it closes the
// Harness; but while other turns are running, the turn goes on and the error wraps [errors.ErrUnsupported].
func (s *Session) Run(ctx context.Context, prompt string, options ...RunOption) (*Turn, error) {
	turn := &Turn{}
	r := newRun(s, prompt, options, func(event Event) {
		if event.Record != nil {
			turn.Records = append(turn.Records, *event.Record)
		}
	})
	err := r.do(ctx)
	turn.Text = r.reply.last
	return turn, err
}

// Stream is [Session.Run] as an iterator, which gives text and records as they come. An error is its
// last item. Each loop over it sends the prompt, and leaving the loop stops the turn. A slow loop holds nothing up;
// see [MaxBacklog].
func (s *Session) Stream(ctx context.Context, prompt string, options ...RunOption) iter.Seq2[Event, error] {
	return buffered(ctx, MaxBacklog, func(ctx context.Context, emit func(Event)) error { return newRun(s, prompt, options, emit).do(ctx) })
}

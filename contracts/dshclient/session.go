package dshclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/dshlock/dshlock/contracts/sessionlog"
	"github.com/dshlock/dshlock/internal/parallel"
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

// restInterval is how long a Session without subagents must be silent to be at rest.
// The web server tells of a subagent's end just before that wakes its parent.
const restInterval = 300 * time.Millisecond

var errSilent = errors.New("dshclient: no record came")

// A run is the course of one prompt.
type run struct {
	*Session
	tracker
	prompt string
	feed   chan Event
	// work outlasts the caller's context for long enough to stop the turn.
	work context.Context
	// unsure is the error of a request that may have delivered the prompt.
	unsure error
}

func newRun(s *Session, prompt string, options []RunOption, emit func(Event)) *run {
	// The feed has room for the records that come before the prompt's id does.
	r := &run{Session: s, prompt: prompt, feed: make(chan Event, 4096)}
	r.emit, r.laterTurns = emit, slices.Contains(options, WaitForSubagents)
	return r
}

// do sends the prompt and follows it to its end.
func (r *run) do(caller context.Context) (err error) {
	r.h.runs.RLock()
	defer r.h.runs.RUnlock()
	ctx, cancel := parallel.Either(caller, r.h.open)
	defer cancel()
	select {
	case r.running <- struct{}{}:
		defer func() { <-r.running }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}

	var tasks sync.WaitGroup
	defer tasks.Wait()
	work, end := context.WithCancelCause(r.h.life)
	defer end(nil)
	r.work = work
	ready := make(chan struct{})
	tasks.Go(func() {
		end(r.h.transport.follow(work, r.ID, func() { close(ready) }, func(event Event) {
			select {
			case r.feed <- event:
			case <-work.Done():
			}
		}))
	})
	select {
	case <-ready:
	case <-ctx.Done():
	case <-work.Done():
	}
	if err := cmp.Or(context.Cause(ctx), context.Cause(work)); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		_ = parallel.Sleep(work, stopTimeout)
		end(fmt.Errorf("%w, and the Harness does not answer", context.Cause(ctx)))
	})()

	if err = r.send(); err == nil {
		err = r.watch(ctx)
	}
	if err == nil || ctx.Err() == nil || r.inbox.id == "" || r.h.life.Err() != nil {
		return cmp.Or(err, r.result)
	}
	if err := r.stop(); err != nil && !errors.Is(err, ErrClosed) {
		return fmt.Errorf("%w, and the turn may go on: %w", context.Cause(ctx), err)
	}
	return context.Cause(ctx)
}

func (r *run) send() error {
	id, err := r.h.transport.prompt(r.work, r.ID, r.prompt)
	if r.inbox, r.unsure = (inboxEntry{id: id}), err; id != "" {
		return nil
	}
	return err
}

// watch reads the Session's events until the run has its result.
func (r *run) watch(ctx context.Context) (err error) {
	for err == nil && !r.finished() {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case r.idle():
			busy := false
			for _, parent := range r.h.subagents.Range { // A subagent ends only after its own have.
				busy = busy || parent == r.ID
			}
			if err = r.read(ctx, time.After(restInterval)); errors.Is(err, errSilent) {
				r.laterTurns, err = busy, nil
			}
		case r.parked:
			// The prompt is taken back and queued anew, which wakes the agent.
			r.parked = false
			var removed bool
			if removed, err = r.h.transport.withdraw(r.work, r.ID, r.inbox.message); removed {
				err = r.send()
			} else if errors.Is(err, errors.ErrUnsupported) {
				err = &TurnError{Reason: "parked"}
			}
		case r.unsure != nil && r.inbox.state == sent:
			if err = r.read(ctx, time.After(r.h.options.ReconnectTimeout)); errors.Is(err, errSilent) {
				err = fmt.Errorf("%w; the prompt was not seen to arrive, and is not sent again", r.unsure)
			}
		default:
			err = r.read(ctx, nil)
		}
	}
	return err
}

// stop ends the prompt's turn, or takes the prompt back. It leaves another prompt's turn alone.
func (r *run) stop() (err error) {
	for backlog := len(r.feed); err == nil && (backlog > 0 || r.inbox.state == sent); backlog-- {
		err = r.read(r.work, nil)
	}
	if err == nil && r.inbox.state == queued {
		var removed bool
		if removed, err = r.h.transport.withdraw(r.work, r.ID, r.inbox.message); removed {
			return nil
		}
		for err == nil && r.inbox.state == queued {
			err = r.read(r.work, nil)
		}
	}
	if r.finished() || err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	for err = r.h.transport.cancel(r.work, r.ID); err == nil && r.inTurn; {
		err = r.read(r.work, nil)
	}
	return err
}

// read takes in the next event. Those that came before a failure are taken in first.
func (r *run) read(ctx context.Context, timeout <-chan time.Time) error {
	if len(r.feed) == 0 {
		select {
		case event := <-r.feed:
			return r.observe(event)
		case <-ctx.Done():
		case <-r.work.Done():
		case <-timeout:
		}
	}
	if len(r.feed) > 0 {
		return r.observe(<-r.feed)
	}
	return cmp.Or(context.Cause(ctx), context.Cause(r.work), errSilent)
}

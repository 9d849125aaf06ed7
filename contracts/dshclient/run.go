package dshclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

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
	ctx, cancel := either(caller, r.h.open)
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
		_ = sleep(work, stopTimeout)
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

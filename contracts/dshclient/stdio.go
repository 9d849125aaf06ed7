package dshclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/contracts/sessionlog"
)

// stdio is the transport of the SDK's protocol: JSON-RPC, one message to a line.
type stdio struct {
	h       *Harness
	stdin   io.Writer
	started chan struct{} // is closed once stdin is set
	calls   sync.Map      // from a request's id, as JSON, to the chan *rpcMessage for its reply
	feeds   sync.Map      // from the id of a Session with a run to its func(Event)
}

// An rpcMessage is a reply, a notification or a request from the Harness.
type rpcMessage struct {
	ID     json.RawMessage
	Method string
	Params struct {
		SessionID, ParentSessionID, ChildSessionID string
		Event                                      json.RawMessage
	}
	Result struct{ MessageID string }
	Error  *struct {
		Code    int
		Message string
	}
}

func startStdio(h *Harness) (err error) {
	o, t := &h.options, &stdio{h: h, started: make(chan struct{})}
	if o.OnApproval != nil || o.OnQuestion != nil {
		return needsWeb("a handler")
	}
	h.transport = t
	if t.stdin, err = h.launch(t.read, "sdk"); err == nil {
		close(t.started)
		_, err = t.call(h.life, "initialize", object{"cwd": o.Dir, "provider": cmp.Or(o.Provider, "deepseek-official"), "model": cmp.Or(o.Model, "deepseek-v4-flash")})
	}
	return err
}

func (t *stdio) read(line []byte) {
	m := new(rpcMessage)
	switch err := decode(line, m); {
	case err != nil: // A plugin has printed something.
	case m.Method == "":
		if reply, ok := t.calls.LoadAndDelete(string(m.ID)); ok {
			reply.(chan *rpcMessage) <- m
		}
	case m.ID != nil: // A request is refused, as silence would hang the turn.
		go t.send(object{"id": m.ID, "error": object{"code": -32601, "message": "this client takes no requests"}})
	case m.Method == "session.event":
		if feed, ok := t.feeds.Load(m.Params.SessionID); ok {
			if err := sessionlog.Decode(m.Params.Event, func(r sessionlog.Record) { feed.(func(Event))(Event{Record: &r}) }); err != nil {
				t.h.fail(fmt.Errorf("dshclient: read a record: %w", err))
			}
		}
	case m.Method == "subagent.started":
		t.h.subagents.Store(m.Params.ChildSessionID, m.Params.ParentSessionID)
	case m.Method == "subagent.finished":
		t.h.subagents.Delete(m.Params.ChildSessionID)
	}
}

// send makes one write, and those to a file do not mix. It fails only if the process has ended.
func (t *stdio) send(message object) {
	<-t.started
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(t.stdin).Encode(message)
}

// call makes a request. The one result that is ever needed is a message's id.
func (t *stdio) call(ctx context.Context, method string, params object) (string, error) {
	id, reply := rand.Text(), make(chan *rpcMessage, 1)
	t.calls.Store(strconv.Quote(id), reply)
	go t.send(object{"id": id, "method": method, "params": params})
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case <-t.h.life.Done():
		return "", context.Cause(t.h.life)
	case m := <-reply:
		if m.Error == nil {
			return m.Result.MessageID, nil
		} else if strings.HasSuffix(m.Error.Message, "runtime method: "+method) { // Every error has the same code.
			return "", needsWeb("on this release, " + method)
		}
		return "", &RemoteError{Code: strconv.Itoa(m.Error.Code), Message: m.Error.Message}
	}
}

// create only chooses an id: the Harness makes the Session at its first prompt.
func (t *stdio) create(context.Context) (string, error) {
	return "session-" + strings.ToLower(rand.Text()), context.Cause(t.h.life)
}

func (t *stdio) resume(ctx context.Context, session string) (err error) {
	if _, isOpen := t.h.sessions.Load(session); !isOpen {
		_, err = t.call(ctx, "session/resume", object{"sessionId": session})
	}
	return cmp.Or(err, context.Cause(t.h.life))
}

func (t *stdio) follow(ctx context.Context, session string, ready func(), feed func(Event)) error {
	t.feeds.Store(session, feed)
	defer t.feeds.Delete(session)
	ready()
	<-ctx.Done()
	return nil
}

func (t *stdio) prompt(ctx context.Context, session, text string) (string, error) {
	return t.call(ctx, "session/prompt", object{"sessionId": session, "contentBlocks": []object{{"type": "text", "text": text}}})
}

func (t *stdio) withdraw(context.Context, string, string) (bool, error) {
	return false, errors.ErrUnsupported
}

// cancel ends the process, as the protocol has no other way to stop a turn.
func (t *stdio) cancel(_ context.Context, session string) error {
	t.feeds.Delete(session)
	for range t.feeds.Range {
		if t.h.open.Err() == nil {
			return needsWeb("stopping one of several turns")
		}
	}
	t.h.fail(fmt.Errorf("%w: over Stdio, that is how a cancelled turn is stopped", ErrClosed))
	t.h.tasks.Wait()
	return ErrClosed
}

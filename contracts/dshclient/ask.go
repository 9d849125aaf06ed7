package dshclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/dshlock/dshlock/contracts/sessionlog"
)

// An Approval asks whether a tool call may go ahead.
type Approval struct {
	// Reason says why the call needs approval. It may quote the model.
	SessionID, ToolName, CallID, Reason string
	// Arguments is the JSON that the model gave the tool. It is nil if no record has it, as when a tool made the call.
	Arguments json.RawMessage
}

// A Question is what the agent asks its user.
type Question struct {
	// Detail is what the question is about, such as a plan to review.
	SessionID, ID, Header, Question, Detail string
	Options                                 []struct{ Label, Description string }
	MultiSelect                             bool
}

// An Answer answers a Question. The zero Answer skips it.
type Answer struct {
	Selected []string // the labels of options
	Custom   string   // an answer in the user's own words
}

// A forwarded is an item of the stream of the server's events.
type forwarded struct {
	Type, ClientID, Event, EventID, AgentID string
	Args                                    []json.RawMessage
	Request                                 json.RawMessage
}

// A summary is what the server tells of a Session.
type summary struct {
	SessionID, ParentSessionID, Origin string
	Running                            bool
}

// An ask is a request that waits for this client's answer. The server delivers
// it again on each new connection, but its handler is called once.
type ask struct {
	outcome func() object
	drop    context.CancelFunc
}

// serveEvents answers the server's requests and notes its subagents, until the connection is lost for good.
func (w *web) serveEvents(ready func()) error {
	clientID := ""
	return w.subscribe(w.h.life, "$events", object{}, func(item json.RawMessage) (err error) {
		var event forwarded
		var child summary
		switch err = decode(item, &event); {
		case event.Type == "ready":
			if clientID != "" {
				w.h.tasks.Go(w.listSubagents) // The list can be slow, and this socket has pings to answer.
			}
			clientID = event.ClientID
			ready()
		case event.Type == "waterfall":
			w.deliver(clientID, event)
		case event.Type == "cancel":
			w.forget(event.EventID)
		case len(event.Args) == 0:
		case event.Event == "api-session/added" && decode(event.Args[0], &child) == nil && child.Origin == "subagent":
			w.h.subagents.Store(child.SessionID, child.ParentSessionID)
		case event.Event == "api-session/removed" && decode(event.Args[0], &child.SessionID) == nil:
			w.h.subagents.Store(child.SessionID, "") // It stays, so that a list from before does not bring it back.
		}
		return err
	})
}

// listSubagents learns which subagents began or ended while there was no connection.
func (w *web) listSubagents() {
	var list struct{ Items []summary }
	result, err := w.query(w.h.life, "session/list", object{"_request": object{}})
	if err = cmp.Or(err, decode(result, &list)); err != nil {
		w.h.fail(err)
	}
	for _, item := range list.Items {
		if item.Origin == "subagent" && item.Running {
			w.h.subagents.LoadOrStore(item.SessionID, item.ParentSessionID)
		} else {
			w.h.subagents.Delete(item.SessionID)
		}
	}
}

func (w *web) deliver(clientID string, event forwarded) {
	ctx, drop := context.WithCancel(w.h.life)
	a, repeated := w.asks.LoadOrStore(event.EventID, &ask{sync.OnceValue(func() object { return w.decide(ctx, event) }), drop})
	if repeated {
		drop()
	}
	go func() {
		// The server refuses the id of a lost connection. Then the next one brings the request again.
		if outcome := a.(*ask).outcome(); outcome != nil {
			if _, err := w.query(w.h.life, "$events/result", object{"clientId": clientID, "eventId": event.EventID, "outcome": outcome}); err == nil {
				w.forget(event.EventID)
			}
		}
	}()
}

func (w *web) forget(eventID string) {
	if a, ok := w.asks.LoadAndDelete(eventID); ok {
		a.(*ask).drop()
	}
}

// decide returns the outcome of a request, once its Session is this client's.
func (w *web) decide(ctx context.Context, event forwarded) object {
	if !w.owned {
		select {
		case <-w.h.session(event.AgentID).adopted:
		case <-ctx.Done():
			return nil
		}
	}
	switch event.Event {
	case "approval/request":
		if w.approve(ctx, event) {
			return object{"kind": "result", "value": "allowed-once"}
		}
		return object{"kind": "result", "value": "rejected"}
	case "user-questions/request":
		answers, err := w.answer(ctx, event)
		if err != nil {
			return object{"kind": "rejected", "error": object{"name": "Error", "message": err.Error()}}
		}
		return object{"kind": "result", "value": object{"answers": answers}}
	default:
		return object{"kind": "next"}
	}
}

func (w *web) approve(ctx context.Context, event forwarded) bool {
	approval := Approval{SessionID: event.AgentID}
	if w.h.options.OnApproval == nil || decode(event.Request, &approval) != nil {
		return false
	}
	err := w.latest(ctx, event.AgentID, func(record sessionlog.Record) {
		var call struct{ CallID, Arguments string }
		if record.Type == "tool/call" && decode(record.Data, &call) == nil && call.CallID == approval.CallID {
			approval.Arguments = json.RawMessage(call.Arguments)
		}
	})
	return err == nil && w.h.options.OnApproval(ctx, approval)
}

func (w *web) answer(ctx context.Context, event forwarded) (answers []object, err error) {
	var request struct{ Questions []Question }
	if w.h.options.OnQuestion == nil || decode(event.Request, &request) != nil {
		return nil, errors.New("no user is there to answer questions")
	}
	for _, question := range request.Questions {
		question.SessionID = event.AgentID
		answer, err := w.h.options.OnQuestion(ctx, question)
		if err != nil || ctx.Err() != nil {
			return nil, errors.Join(err, ctx.Err())
		}
		answers = append(answers, object{"id": question.ID, "selected": append([]string{}, answer.Selected...)})
		if answer.Custom != "" {
			answers[len(answers)-1]["custom"] = answer.Custom
		}
	}
	return answers, nil
}

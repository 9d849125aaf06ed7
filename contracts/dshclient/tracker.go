package dshclient

import (
	"errors"
	"strings"

	"github.com/dshlock/dshlock/contracts/sessionlog"
)

// A tracker picks one prompt's turn out of a Session's events.
type tracker struct {
	emit       func(Event)
	laterTurns bool // whether those after the prompt's own are wanted too
	inbox      inboxEntry
	reply      reply
	opening    []*sessionlog.Record // the first records of a turn, until they show whose it is
	parked     bool                 // the turn ahead has failed, after which the Harness starts no other
	inTurn     bool
	result     error // of the last turn
}

func (t *tracker) idle() bool     { return t.inbox.state == claimed && !t.inTurn }
func (t *tracker) finished() bool { return t.inbox.state == withdrawn || t.idle() && !t.laterTurns }

func (t *tracker) observe(event Event) (err error) {
	record := event.Record
	switch {
	case t.finished() || t.inbox.state != claimed && record == nil:
		return nil
	case t.inbox.state != claimed:
		return t.awaitClaim(record)
	case record == nil:
	case record.Type == "turn/start":
		t.inTurn = true
	case record.Type == "turn/end":
		t.inTurn, t.result = false, turnResult(record)
	}
	event.Text, err = t.reply.next(event)
	t.emit(event)
	return err
}

// awaitClaim takes in a record from before a turn takes the prompt out of the inbox.
func (t *tracker) awaitClaim(record *sessionlog.Record) (err error) {
	if record.Type == "turn/start" || t.opening != nil {
		t.opening = append(t.opening, record)
	}
	switch record.Type {
	case "step/start":
		t.opening = nil
	case "turn/end":
		failure, failed := errors.AsType[*TurnError](turnResult(record))
		t.opening, t.parked = nil, t.inbox.state == queued && failed && failure.Reason != "max-tokens"
	case "agent/inbox/spliced":
		err = t.inbox.splice(record)
	}
	if t.inTurn = t.inbox.state == claimed; t.inTurn {
		t.emit(Event{Record: t.inbox.receipt})
		for _, record := range t.opening {
			t.emit(Event{Record: record})
		}
	} else if t.inbox.state == withdrawn {
		t.result = &TurnError{Reason: "withdrawn"}
	}
	return err
}

// turnResult returns nil for the turn/end record of a turn that completed.
func turnResult(record *sessionlog.Record) error {
	var end struct {
		Reason struct {
			Kind  string
			Error struct{ Code, Message string }
		}
	}
	if err := decode(record.Data, &end); err != nil || end.Reason.Kind == "completed" {
		return err
	}
	return &TurnError{Reason: end.Reason.Kind, Code: end.Reason.Error.Code, Message: end.Reason.Error.Message}
}

// The states of a prompt.
const (
	sent      = iota // no record names it yet
	queued           // it is in the inbox
	claimed          // a turn has taken it
	withdrawn        // it was removed without a turn
)

// An inboxEntry follows one prompt through the agent's inbox. No record says
// which prompt a turn is for: a turn takes one by splicing out its position.
type inboxEntry struct {
	id            string // as the transport gave it: the message's id, or the request's
	state, index  int
	message, list string
	receipt       *sessionlog.Record
}

func (e *inboxEntry) splice(record *sessionlog.Record) error {
	var splice struct {
		Target, Outcome     string
		Start, RemovedCount int
		Inserted            []struct {
			ID     string
			Source struct{ RPCID string }
		}
	}
	err := decode(record.Data, &splice)
	switch {
	case e.state != queued || splice.Target != e.list || e.index < splice.Start:
	case e.index >= splice.Start+splice.RemovedCount:
		e.index += len(splice.Inserted) - splice.RemovedCount
	case splice.Outcome == "canceled":
		e.state = withdrawn
	default:
		e.state = claimed
	}
	for i, message := range splice.Inserted {
		if message.ID == e.id || message.Source.RPCID == e.id {
			e.state, e.receipt, e.message, e.list, e.index = queued, record, message.ID, splice.Target, splice.Start+i
		}
	}
	return err
}

// A reply reads the agent's text out of a turn's events.
type reply struct {
	given strings.Builder // the pieces of the message that is being written
	last  string          // the last whole message
}

// next returns the text that an event adds. A whole message adds what its
// pieces have not, so nothing is missed where they were lost or never sent.
func (r *reply) next(event Event) (text string, err error) {
	var data struct {
		Chunk   block
		Message struct{ Content []block }
	}
	switch record := event.Record; {
	case record == nil:
		text = event.Text
	case record.Type == "assistant/chunk":
		err = decode(record.Data, &data)
		text = data.Chunk.textOf("text-delta")
	case record.Type == "step/start" || record.Type == "llm/retry":
		r.given.Reset()
	case record.Type == "assistant/message":
		r.last, err = "", decode(record.Data, &data)
		for _, block := range data.Message.Content {
			r.last += block.textOf("text")
		}
		if rest, ok := strings.CutPrefix(r.last, r.given.String()); ok {
			text = rest
		}
	}
	r.given.WriteString(text)
	return text, err
}

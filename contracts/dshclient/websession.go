package dshclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/dshlock/dshlock/contracts/sessionlog"
)

func (w *web) create(ctx context.Context) (string, error) {
	request := object{}
	if dir := w.h.options.Dir; dir != "" {
		request["cwd"] = dir
	}
	var created struct{ SessionID string }
	result, err := w.query(ctx, "session/create", object{"request": request}) // A repeat leaves at worst a blank Session.
	err = cmp.Or(err, decode(result, &created))
	return created.SessionID, err
}

// resume only checks that the Session is there: the server loads one that is followed.
func (w *web) resume(ctx context.Context, session string) error {
	return w.latest(ctx, session, func(sessionlog.Record) {})
}

func (w *web) prompt(ctx context.Context, session, text string) (string, error) {
	id := rand.Text()
	request := object{"requestId": id, "sessionId": session, "mode": "queue", "content": []object{{"type": "text", "text": text}}}
	_, err := w.call(ctx, "session/prompt", object{"request": request})
	if err != nil && !errors.Is(err, ErrDisconnected) {
		return "", err
	}
	return id, err
}

func (w *web) withdraw(ctx context.Context, session, message string) (bool, error) {
	_, err := w.query(ctx, "session/updateQueue", object{"request": object{"sessionId": session, "itemId": message, "action": object{"kind": "remove"}}})
	if refusal, ok := errors.AsType[*RemoteError](err); ok && refusal.Code == "session/queue-item-not-found" {
		return false, nil
	}
	return err == nil, err
}

func (w *web) cancel(ctx context.Context, session string) error {
	_, err := w.query(ctx, "session/cancel", object{"request": object{"sessionId": session}})
	return err
}

// An entry is an item of session/follow: a snapshot, a record, a packed run of records, or a frame of the reply.
type entry struct {
	Type    string
	Cursor  int64 // the seq of a snapshot's last record
	Records []entry
	Event   json.RawMessage
	Frame   struct {
		Type  string
		Chunk block
	}
}

// each passes on the records in an entry.
func (e *entry) each(yield func(sessionlog.Record)) (err error) {
	for _, inner := range e.Records {
		err = cmp.Or(err, inner.each(yield))
	}
	if e.Type == "chunks" {
		// It has the keys of one record, and "chunkrow/" before the type that it has in a log.
		var run sessionlog.Record
		err = decode(e.Event, &run)
		e.Event = fmt.Appendf(nil, `{"type":%q,"seq0":%d,"time0":%d,"data":%s}`, path.Base(run.Type), run.Seq, run.Time, run.Data)
	}
	if err == nil && e.Event != nil {
		err = sessionlog.Decode(e.Event, yield)
	}
	return err
}

func followRequest(session string) object {
	return object{"address": object{"kind": "session", "sessionId": session}, "maxMessages": 1, "assistantStream": true}
}

// latest passes on the Session's records from its last message on.
func (w *web) latest(ctx context.Context, session string, yield func(sessionlog.Record)) error {
	err := w.subscribe(ctx, "session/follow", object{"request": followRequest(session)}, func(item json.RawMessage) error {
		var snapshot entry
		return cmp.Or(decode(item, &snapshot), snapshot.each(yield), io.EOF)
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// follow feeds each record once and in order. The stream takes no cursor, so where
// a new connection's snapshot does not reach back far enough, it asks for a longer one.
func (w *web) follow(ctx context.Context, session string, ready func(), feed func(Event)) error {
	request, next := followRequest(session), int64(-1)
	whole := false // whether the reply's pieces have been seen from its start, with no gap
	return w.subscribe(ctx, "session/follow", object{"request": request}, func(item json.RawMessage) error {
		var e entry
		err, gap := decode(item, &e), false
		switch whole = whole && e.Type != "snapshot" || e.Frame.Type == "start"; {
		case err != nil:
			return err
		case next < 0:
			next = e.Cursor + 1
			ready()
			return nil
		case e.Type == "snapshot" && e.Cursor+1 < next:
			return errors.New("dshclient: the server came back without the Session's latest records")
		case whole && e.Frame.Chunk.textOf("text-delta") != "":
			feed(Event{Text: e.Frame.Chunk.Text})
		}
		err = e.each(func(record sessionlog.Record) {
			if gap = gap || record.Seq > next; record.Seq == next {
				feed(Event{Record: &record})
				next++
			}
		})
		if err == nil && gap {
			request["maxMessages"] = min(4*request["maxMessages"].(int), 1<<28)
			return ErrDisconnected
		}
		return err
	})
}

package sessionlog

import (
	"errors"
	"fmt"
)

// firstUnpackedFormat is the first format that has one record on every line.
const firstUnpackedFormat = 2

// A runKind describes a kind of packed row.
type runKind struct {
	chunk  string // the type of each chunk
	list   string // the row's member that lists the pieces
	member string // the chunk's member that holds one piece
	call   bool   // whether the chunks name a tool call
}

var runKinds = map[string]*runKind{
	"text-chunks":      {chunk: "text-delta", list: "texts", member: "text"},
	"reasoning-chunks": {chunk: "reasoning-delta", list: "texts", member: "text"},
	"tool-call-chunks": {chunk: "tool-call-delta", list: "args", member: "argumentsDelta", call: true},
}

// A run is the data of a packed row: "assistant/chunk" records that differ only
// in their time and their piece of the reply.
//
// Pieces stay JSON text. One may end in half of a surrogate pair, which a Go string cannot hold.
type run struct {
	prefix []byte   // the data of each record, up to its piece
	pieces [][]byte // JSON strings
	gaps   []int64  // the milliseconds from each record to the next
}

func (run *run) decode(r *jsonReader, kind *runKind, data []byte) error {
	run.pieces, run.gaps = run.pieces[:0], run.gaps[:0]
	var turn, step, index, id, name []byte
	r.reset(data)
	for r.open('{'); r.more(); {
		switch member := r.text(); string(member) {
		case "turn":
			turn = r.valueOf('0')
		case "step":
			step = r.valueOf('0')
		case "index":
			index = r.valueOf('0')
		case "id":
			id = r.valueOf('"')
		case "name":
			name = r.valueOf('"')
		case "dt":
			for r.open('['); r.more(); {
				run.gaps = append(run.gaps, r.integer())
			}
		case kind.list:
			for r.open('['); r.more(); {
				run.pieces = append(run.pieces, r.valueOf('"'))
			}
		default:
			r.fail(fmt.Errorf("unknown member %.40q", member))
		}
	}
	switch err := r.finish(); {
	case err != nil:
		return err
	case turn == nil || step == nil || index == nil:
		return errors.New("turn, step or index is missing")
	case kind.call != (id != nil) || !kind.call && name != nil:
		return errors.New("a tool call needs an id, and nothing else has an id or a name")
	case len(run.gaps) != len(run.pieces)-1:
		return fmt.Errorf("%d pieces have %d gaps between them", len(run.pieces), len(run.gaps))
	}

	run.prefix = run.prefix[:0]
	add := func(text string, value []byte) { run.prefix = append(append(run.prefix, text...), value...) }
	add(`{"turn":`, turn)
	add(`,"step":`, step)
	add(`,"chunk":{"type":"`, []byte(kind.chunk))
	add(`","index":`, index)
	if id != nil {
		add(`,"id":`, id)
	}
	if name != nil {
		add(`,"name":`, name)
	}
	add(`,"`, []byte(kind.member))
	add(`":`, nil)
	return nil
}

// each yields the run's records, and reports whether yield took them all.
func (run *run) each(seq, time int64, yield func(Record) bool) bool {
	for i, piece := range run.pieces {
		if i > 0 {
			time += run.gaps[i-1]
		}
		data := make([]byte, 0, len(run.prefix)+len(piece)+len("}}"))
		data = append(append(append(data, run.prefix...), piece...), "}}"...)
		if !yield(Record{Seq: seq + int64(i), Type: "assistant/chunk", Time: time, Data: data}) {
			return false
		}
	}
	return true
}

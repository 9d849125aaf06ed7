package sessionlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// A Record is one event of a Session. It may be kept after the loop has moved on.
type Record struct {
	// Seq numbers the records of a Session from 0, without gaps.
	Seq int64
	// Type is a name such as "user/message".
	Type string
	// Time is in milliseconds since the Unix epoch.
	Time int64
	// Data is the payload, which the generated DecodeRecord gives a Go type.
	Data json.RawMessage
	// Ignorable is set if a reader that does not know Type may skip the record.
	// An unknown record without it may change the meaning of those that follow.
	Ignorable bool
	// Inherited is set on the records that a forked Session copied from its
	// parent. A sum over several Sessions must skip them, or it counts them twice.
	Inherited bool
	// SurfaceOp says how a message entered what the model sees. It is nil on other records.
	SurfaceOp json.RawMessage
	// Sources are the earlier records that this one was made from, stored as
	// sourceEventSeqs. It is nil if the record does not say.
	Sources []Range
}

// A Range is a run of consecutive seqs, with both ends included.
type Range struct{ First, Last int64 }

// A row is a decoded line: one record, or a run of them that is packed.
type row struct {
	// The Record of a packed row has the seq and time of the run's first member.
	Record
	packed bool
	run    run
}

// A rowDecoder decodes one line after another, and reuses its buffers.
type rowDecoder struct {
	json   jsonReader
	format int
	row    row
}

// decode returns the row of a line. It is valid until the next call, and while line is.
// A line that only lacks something gives its row with the error, since its type still counts.
func (d *rowDecoder) decode(line []byte) (*row, error) {
	r, row := &d.json, &d.row
	row.Record = Record{}
	var seq, time, seq0, time0 []byte
	r.reset(line)
	for r.open('{'); r.more(); {
		switch string(r.text()) {
		case "type":
			row.Type = string(r.text())
		case "seq":
			seq = r.value()
		case "time":
			time = r.value()
		case "seq0":
			seq0 = r.value()
		case "time0":
			time0 = r.value()
		case "data":
			row.Data = r.value()
		case "ignorable":
			row.Ignorable = string(r.value()) == "true"
		case "surfaceOp":
			row.SurfaceOp = bytes.Clone(r.value())
		case "sourceEventSeqs":
			row.Sources = readRanges(r)
		default:
			r.value()
		}
	}
	if err := r.finish(); err != nil {
		return nil, err
	}

	kind := runKinds[row.Type]
	if row.packed = kind != nil && d.format < firstUnpackedFormat; row.packed {
		seq, time = seq0, time0
	}
	if row.Type == "" || seq == nil || time == nil || row.Data == nil {
		return row, errors.New("a record needs a type, a seq, a time and data")
	}
	row.Seq, row.Time = r.parseInt(seq), r.parseInt(time)
	if r.err != nil {
		return row, r.err
	}
	for _, source := range row.Sources {
		if source.First < 0 || source.Last >= row.Seq {
			return nil, fmt.Errorf("record %d has a source that is not an earlier record", row.Seq)
		}
	}
	if row.packed {
		if err := row.run.decode(r, kind, row.Data); err != nil {
			return nil, fmt.Errorf("%s row: %w", row.Type, err)
		}
	}
	return row, nil
}

// readRanges reads a list of seqs and [first, last] pairs. It joins neighbours,
// so the result is the same whichever way the list was stored.
func readRanges(r *jsonReader) []Range {
	ranges := []Range{}
	for r.open('['); r.more(); {
		var next Range
		if r.peek() == '[' {
			r.open('[')
			next = Range{r.integer(), r.integer()}
			if r.more() || next.First > next.Last {
				r.fail(errors.New("a range in sourceEventSeqs is not [first, last]"))
			}
		} else {
			seq := r.integer()
			next = Range{seq, seq}
		}
		if n := len(ranges); n > 0 && ranges[n-1].Last+1 == next.First {
			ranges[n-1].Last = next.Last
		} else {
			ranges = append(ranges, next)
		}
	}
	return ranges
}

// count returns the number of records in the row.
func (r *row) count() int64 {
	if r.packed {
		return int64(len(r.run.pieces))
	}
	return 1
}

// each yields the row's records, with data of their own, and reports whether yield took them all.
func (r *row) each(yield func(Record) bool) bool {
	if r.packed {
		return r.run.each(r.Seq, r.Time, yield)
	}
	record := r.Record
	record.Data = bytes.Clone(record.Data)
	return yield(record)
}

// A Decoder reads records that come from a running Harness. The zero Decoder is ready.
type Decoder struct{ rows rowDecoder }

// Decode calls each with the record in one row of JSON, or with those of a packed row.
func (d *Decoder) Decode(data []byte, each func(Record)) error {
	row, err := d.rows.decode(data)
	if err == nil {
		row.each(func(record Record) bool { each(record); return true })
	}
	return err
}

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

package sessionlog

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
	Data stdjson.RawMessage
	// Ignorable is set if a reader that does not know Type may skip the record.
	// An unknown record without it may change the meaning of those that follow.
	Ignorable bool
	// Inherited is set on the records that a forked Session copied from its
	// parent. A sum over several Sessions must skip them, or it counts them twice.
	Inherited bool
	// SurfaceOp says how a message entered what the model sees. It is nil on other records.
	SurfaceOp stdjson.RawMessage
	// Sources are the earlier records that this one was made from, stored as
	// sourceEventSeqs. It is nil if the record does not say.
	Sources []Range
}

// A Range is a run of consecutive seqs, with both ends included.
type Range struct{ First, Last int64 }

// asJavaScript accepts what JSON.parse does, such as half of a surrogate pair.
var asJavaScript = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// A row is a decoded line: one record, or a run of them that is packed.
type row struct {
	// The Record of a packed row has the seq and time of the run's first member.
	Record
	// run is nil unless the row is packed.
	run *run
}

// A storedRow is a line as it is written. A packed one has seq0 and time0.
type storedRow struct {
	Type      string         `json:"type"`
	Seq       int64          `json:"seq"`
	Time      int64          `json:"time"`
	FirstSeq  int64          `json:"seq0"`
	FirstTime int64          `json:"time0"`
	Data      jsontext.Value `json:"data"`
	Ignorable any            `json:"ignorable"`
	SurfaceOp jsontext.Value `json:"surfaceOp"`
	Sources   []sourceRange  `json:"sourceEventSeqs"`
}

// decodeRow returns the row of a line in that format. With an error, the row still has its type if the line is a JSON object.
func decodeRow(line []byte, format int) (r row, err error) {
	const missing = math.MinInt64
	stored := storedRow{Seq: missing, Time: missing, FirstSeq: missing, FirstTime: missing}
	if err := json.Unmarshal(line, &stored, asJavaScript); err != nil {
		if jsontext.Value(line).IsValid(asJavaScript) {
			r.Type = stored.Type
		}
		return r, err
	}
	r.Record = Record{
		Seq: stored.Seq, Type: stored.Type, Time: stored.Time, Data: []byte(stored.Data),
		Ignorable: stored.Ignorable == true, SurfaceOp: []byte(stored.SurfaceOp), Sources: joined(stored.Sources),
	}
	kind := runKinds[r.Type]
	packed := kind != nil && format < firstUnpackedFormat
	if packed {
		r.Seq, r.Time = stored.FirstSeq, stored.FirstTime
	}
	if r.Type == "" || r.Seq == missing || r.Time == missing || r.Data == nil {
		return r, errors.New("a record needs a type, a seq, a time and data")
	}
	if slices.ContainsFunc(r.Sources, func(source Range) bool { return source.First < 0 || source.Last >= r.Seq }) {
		return row{}, fmt.Errorf("record %d has a source that is not an earlier record", r.Seq)
	}
	if packed {
		if r.run, err = decodeRun(kind, r.Data); err != nil {
			return r, fmt.Errorf("%s row: %w", r.Type, err)
		}
	}
	return r, nil
}

// A sourceRange is an item of sourceEventSeqs: a seq, or [first, last].
type sourceRange Range

func (r *sourceRange) UnmarshalJSON(value []byte) error {
	first, last := value, value
	if value[0] == '[' {
		first, last, _ = bytes.Cut(value[1:len(value)-1], []byte(","))
	}
	var firstErr, lastErr error
	r.First, firstErr = strconv.ParseInt(string(bytes.TrimSpace(first)), 10, 64)
	r.Last, lastErr = strconv.ParseInt(string(bytes.TrimSpace(last)), 10, 64)
	if firstErr != nil || lastErr != nil || r.First > r.Last {
		return fmt.Errorf("%.40q is no seq, and not [first, last]", value)
	}
	return nil
}

// joined joins neighbouring ranges, so the result is the same whichever way the list was stored.
func joined(stored []sourceRange) []Range {
	if stored == nil {
		return nil
	}
	ranges := []Range{}
	for _, next := range stored {
		if n := len(ranges); n > 0 && ranges[n-1].Last+1 == next.First {
			ranges[n-1].Last = next.Last
		} else {
			ranges = append(ranges, Range(next))
		}
	}
	return ranges
}

// each yields the row's records, and reports whether yield took them all.
func (r row) each(yield func(Record) bool) bool {
	if r.run == nil {
		return yield(r.Record)
	}
	for i, piece := range r.run.pieces {
		if i > 0 {
			r.Time += r.run.gaps[i-1]
		}
		if !yield(Record{Seq: r.Seq + int64(i), Type: "assistant/chunk", Time: r.Time, Data: slices.Concat[[]byte](r.run.prefix, piece, []byte("}}"))}) {
			return false
		}
	}
	return true
}

// Decode reads what comes from a running Harness. It calls each with the record in one row of JSON, or with those of a packed row.
func Decode(data []byte, each func(Record)) error {
	row, err := decodeRow(data, 0)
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
	member string // the chunk's member that holds one piece
	call   bool   // whether the chunks name a tool call
}

var runKinds = map[string]*runKind{
	"text-chunks":      {chunk: "text-delta", member: "text"},
	"reasoning-chunks": {chunk: "reasoning-delta", member: "text"},
	"tool-call-chunks": {chunk: "tool-call-delta", member: "argumentsDelta", call: true},
}

// A run is the data of a packed row: "assistant/chunk" records that differ only
// in their time and their piece of the reply.
//
// Pieces stay JSON text. One may end in half of a surrogate pair, which a Go string cannot hold.
type run struct {
	prefix []byte           // the data of each record, up to its piece
	pieces []jsontext.Value // JSON strings
	gaps   []int64          // the milliseconds from each record to the next
}

func decodeRun(kind *runKind, data []byte) (*run, error) {
	var stored struct {
		Turn  jsontext.Value   `json:"turn"`
		Step  jsontext.Value   `json:"step"`
		Index jsontext.Value   `json:"index"`
		ID    jsontext.Value   `json:"id"`
		Name  jsontext.Value   `json:"name"`
		Gaps  []int64          `json:"dt"`
		Texts []jsontext.Value `json:"texts"`
		Args  []jsontext.Value `json:"args"`
	}
	stored.Gaps, stored.Texts = make([]int64, 0, 64), make([]jsontext.Value, 0, 64) // most runs then need not grow
	err := json.Unmarshal(data, &stored, asJavaScript, json.RejectUnknownMembers(true))
	pieces, other := stored.Texts, stored.Args
	if kind.call {
		pieces, other = other, pieces
	}
	switch {
	case err != nil:
		return nil, err
	case stored.Turn.Kind() != '0' || stored.Step.Kind() != '0' || stored.Index.Kind() != '0':
		return nil, errors.New("turn, step or index is missing, or is no number")
	case kind.call != (stored.ID != nil) || !kind.call && stored.Name != nil || len(other) > 0:
		return nil, errors.New("a tool call has an id and args, and anything else has texts and no id or name")
	case slices.ContainsFunc(append(pieces, stored.ID, stored.Name), func(v jsontext.Value) bool { return v != nil && v.Kind() != '"' }):
		return nil, errors.New("want strings as the pieces, the id and the name")
	case len(stored.Gaps) != len(pieces)-1:
		return nil, fmt.Errorf("%d pieces have %d gaps between them", len(pieces), len(stored.Gaps))
	}
	prefix := `{"turn":` + string(stored.Turn) + `,"step":` + string(stored.Step) + `,"chunk":{"type":"` + kind.chunk + `","index":` + string(stored.Index)
	if stored.ID != nil {
		prefix += `,"id":` + string(stored.ID)
	}
	if stored.Name != nil {
		prefix += `,"name":` + string(stored.Name)
	}
	return &run{[]byte(prefix + `,"` + kind.member + `":`), pieces, stored.Gaps}, nil
}

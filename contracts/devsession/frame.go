package devsession

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A FrameType is the "type" of a frame.
type FrameType string

// The types of frame that [Session.Frames] yields.
const (
	FrameSession       FrameType = "session"
	FrameToolCall      FrameType = "tool_call"
	FrameToolResultAck FrameType = "tool_result_ack"
	FrameDelta         FrameType = "delta"
	FrameReasoning     FrameType = "reasoning"
	// FrameDone is the last frame of a task that succeeded.
	FrameDone FrameType = "done"
	// FrameFallback is the first frame of the one-way chat stream. The client
	// makes it, and its Text is a warning for the user.
	FrameFallback FrameType = "devsession.fallback"

	frameError      FrameType = "error"
	frameTaskFailed FrameType = "task_failed"
)

const noSeq = -1

// A Frame is one event of a task.
type Frame struct {
	Type FrameType
	// Seq is the frame's place in the stream, or -1 if it has none.
	Seq int64
	// Text belongs to a delta, reasoning or fallback frame.
	Text string
	// Call belongs to a tool_call frame. A tool_result_ack has only its ID.
	Call ToolCall
	// Raw is the frame's JSON, for fields that are not above.
	Raw []byte
}

// A ToolCall asks this host to run a tool and send a [ToolResult].
type ToolCall struct {
	ID, Name string
	// Args is a JSON object, which is empty if the server sent none.
	Args []byte
	// Risk is the server's rating, if it gives one.
	Risk string
}

// A decoded frame also holds what the session acts on and does not yield.
type decoded struct {
	Frame
	// known is false for a type that this package does not read.
	known bool
	// version and sessionID are those of a session frame.
	version   jsontext.Value
	sessionID string
	failure   *TaskError
}

// isFrame tells frames from the fillers that servers put between them.
func isFrame(data []byte) bool {
	return len(data) > 0 && data[0] != ':' && string(data) != "[DONE]"
}

// decodeFrame reads one frame. The error is a [*FrameError].
func decodeFrame(data []byte) (decoded, error) {
	var f fields
	// Half of a surrogate pair, where a delta was cut, is replaced.
	if json.Unmarshal(data, &f.values, jsontext.AllowInvalidUTF8(true)) != nil {
		return decoded{}, &FrameError{Problem: "is not a JSON object with distinct keys"}
	}
	name, ok := stringOf(f.values["type"])
	if !ok {
		return decoded{}, &FrameError{Field: "type", Problem: "has no type"}
	}
	f.of = FrameType(name)
	d := decoded{Frame: Frame{Type: f.of, Seq: f.seq(), Raw: bytes.Clone(data)}, known: true}
	switch d.Type {
	case FrameDelta, FrameReasoning:
		d.Text = f.text("text")
	case FrameToolCall:
		d.Call = ToolCall{ID: f.id("tool_call_id", "toolCallId"), Name: f.id("name"), Args: []byte("{}"), Risk: f.hint("risk")}
		if f.get("args") != nil {
			d.Call.Args = f.require('{', "an object", "args")
		}
	case FrameToolResultAck:
		d.Call.ID = f.id("tool_call_id", "toolCallId")
	case FrameSession:
		d.version = f.require('0', "a number", "protocol_version", "protocolVersion")
		if f.get("session_id", "sessionId") != nil {
			d.sessionID = f.id("session_id", "sessionId")
		}
	case frameError:
		d.failure = &TaskError{Message: f.text("msg", "message"), Code: f.hint("error_code", "errorCode", "code"), RefID: f.hint("ref_id", "refId")}
	case frameTaskFailed:
		d.failure = &TaskError{Message: f.hint("msg")}
	case FrameDone:
		if ok := f.values["ok"]; ok.Kind() == 'f' {
			d.failure = &TaskError{}
		} else if ok != nil {
			f.require('t', "true or false", "ok")
		}
	default:
		d.known, f.err = false, nil
	}
	return d, f.err
}

// fields reads a frame's values, and keeps the first fault. Where a method
// takes several keys, they are spellings of one field.
type fields struct {
	of     FrameType
	values map[string]jsontext.Value
	err    error
}

func (f *fields) fail(key, want string) {
	f.err = cmp.Or[error](f.err, &FrameError{Type: f.of, Field: key, Problem: "must be " + want})
}

// get returns nil for a field that is missing or null.
func (f *fields) get(keys ...string) jsontext.Value {
	for _, key := range keys {
		if value := f.values[key]; value != nil && value.Kind() != 'n' {
			return value
		}
	}
	return nil
}

func (f *fields) require(kind jsontext.Kind, want string, keys ...string) jsontext.Value {
	value := f.get(keys...)
	if value.Kind() != kind {
		f.fail(keys[0], want)
	}
	return value
}

func (f *fields) text(keys ...string) string {
	text, _ := stringOf(f.require('"', "a string", keys...))
	return text
}

func (f *fields) id(keys ...string) string {
	id := f.text(keys...)
	if strings.TrimSpace(id) == "" {
		f.fail(keys[0], "a string that is not blank")
	}
	return id
}

// hint returns an optional field: a string's text, or else the JSON.
func (f *fields) hint(keys ...string) string {
	value := f.get(keys...)
	if text, ok := stringOf(value); ok {
		return text
	}
	return string(value)
}

func (f *fields) seq() int64 {
	value := f.get("seq")
	if seq, ok := integerOf(value); ok {
		return seq
	} else if value != nil {
		f.fail("seq", "a whole number from 0 up")
	}
	return noSeq
}

// An eventReader reads the data of server-sent events, as the HTML standard
// defines them. Comments and the other fields are skipped.
type eventReader struct {
	lines   *bufio.Scanner
	data    []byte
	started bool
	// afterCR is set if the last line ended in CR, so that an LF is no new line.
	afterCR bool
	// searched is how much of an unfinished line is known to hold no line end.
	searched int
}

func newEventReader(r io.Reader) *eventReader {
	e := &eventReader{lines: bufio.NewScanner(r)}
	e.lines.Buffer(make([]byte, 32<<10), MaxFrameSize+len("\ufeffdata: \r\n"))
	e.lines.Split(e.splitLine)
	return e
}

func (e *eventReader) splitLine(text []byte, atEOF bool) (int, []byte, error) {
	start := 0
	if e.afterCR && len(text) > 0 && text[0] == '\n' {
		start = 1
	}
	from := max(start, e.searched)
	if i := bytes.IndexAny(text[from:], "\r\n"); i >= 0 {
		end := from + i
		e.afterCR, e.searched = text[end] == '\r', 0
		return end + 1, text[start:end], nil
	}
	if !atEOF {
		e.searched = len(text)
		return 0, nil, nil
	}
	if e.searched = 0; len(text) == start {
		return len(text), nil, nil
	}
	return len(text), text[start:], nil
}

// next returns the next event's data, which is valid until the next call. At
// the end it returns io.EOF or the reader's error. A last event that lacks its
// blank line counts if it is a whole JSON object, and was else cut off.
func (e *eventReader) next() ([]byte, error) {
	e.data = e.data[:0]
	for e.lines.Scan() {
		line := e.lines.Bytes()
		if !e.started {
			line, e.started = bytes.TrimPrefix(line, []byte("\ufeff")), true
		}
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			value = bytes.TrimPrefix(value, []byte(" "))
			if len(e.data)+len(value) > MaxFrameSize {
				return nil, errFrameTooLarge
			}
			e.data = append(append(e.data, value...), '\n')
		} else if len(line) == 0 && len(e.data) > 0 {
			return bytes.TrimSpace(e.data), nil
		}
	}
	switch err, last := e.lines.Err(), jsontext.Value(bytes.TrimSpace(e.data)); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, errFrameTooLarge
	case last.Kind() == '{' && last.IsValid(jsontext.AllowInvalidUTF8(true)):
		return last, nil
	default:
		return nil, cmp.Or(err, io.EOF)
	}
}

var errFrameTooLarge = fmt.Errorf("%w: a frame is over the limit of %d bytes", ErrTooLarge, MaxFrameSize)

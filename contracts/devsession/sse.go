package devsession

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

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

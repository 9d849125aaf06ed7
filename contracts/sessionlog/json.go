package sessionlog

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// asJavaScript accepts what JSON.parse does, such as half of a surrogate pair.
var asJavaScript = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// A jsonReader walks one JSON text, and returns its values as slices of that
// text. It keeps the first error for finish, and its loops end after one.
type jsonReader struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	source  []byte
	err     error
}

func (r *jsonReader) reset(source []byte) {
	r.input, r.source, r.err = *bytes.NewBuffer(source), source, nil
	r.decoder.Reset(&r.input, asJavaScript)
}

func (r *jsonReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// finish returns the first error, or one for text that was left over.
func (r *jsonReader) finish() error {
	if len(bytes.TrimLeft(r.source[r.decoder.InputOffset():], " \t\r\n")) > 0 {
		r.fail(errors.New("text follows the JSON value"))
	}
	return r.err
}

func (r *jsonReader) peek() jsontext.Kind { return r.decoder.PeekKind() }

// open enters an object or an array.
func (r *jsonReader) open(kind jsontext.Kind) {
	if token, err := r.decoder.ReadToken(); err != nil {
		r.fail(fmt.Errorf("want %v: %w", kind, err))
	} else if token.Kind() != kind {
		r.fail(fmt.Errorf("want %v, found %v", kind, token.Kind()))
	}
}

// more reports whether the open object or array goes on. If not, it leaves it.
func (r *jsonReader) more() bool {
	if r.err != nil {
		return false
	}
	if kind := r.peek(); kind != '}' && kind != ']' {
		return true
	}
	_, r.err = r.decoder.ReadToken()
	return false
}

func (r *jsonReader) value() []byte {
	value, err := r.decoder.ReadValue()
	r.fail(err)
	end := int(r.decoder.InputOffset())
	return r.source[end-len(value) : end]
}

// valueOf reads a value that must be of that kind.
func (r *jsonReader) valueOf(kind jsontext.Kind) []byte {
	value := r.value()
	if found := jsontext.Value(value).Kind(); found != kind {
		r.fail(fmt.Errorf("want %v, found %v", kind, found))
	}
	return value
}

// text reads a string, or a member's name, and returns its content.
func (r *jsonReader) text() []byte {
	quoted := r.valueOf('"')
	if r.err != nil {
		return nil
	}
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // What is not valid UTF-8 becomes U+FFFD.
	return text
}

func (r *jsonReader) integer() int64 { return r.parseInt(r.value()) }

// parseInt accepts the integers that JavaScript holds exactly.
func (r *jsonReader) parseInt(value []byte) int64 {
	n, err := strconv.ParseInt(string(value), 10, 54)
	if err != nil {
		r.fail(fmt.Errorf("want an integer, found %.40q", value))
	}
	return n
}

package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// Limits on one document.
const (
	MaxDepth  = 200
	MaxValues = 500_000
)

// Parse reads text, the decoded content of file. A duplicate key is an error.
// Every error is a [*textfile.Error].
func Parse(file string, text []byte) (*Value, error) { return newParser(file, text, false).parse(text) }

// ParseLenient is [Parse] as Node reads a package.json: of duplicate keys, the
// last one counts, and bytes that are not UTF-8 are replaced.
func ParseLenient(file string, text []byte) (*Value, error) {
	return newParser(file, text, true).parse(text)
}

// From returns value as JSON, following its struct tags. A *Value is returned
// as it is. It panics on a Go type that JSON cannot hold.
func From(value any) *Value {
	if v, ok := value.(*Value); ok && v != nil {
		return v
	}
	text, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	p := newParser("", text, false)
	p.unlimited = true // the limits are for input, which this has passed already
	v, err := p.parse(text)
	if err != nil {
		panic(err)
	}
	return v
}

// MarshalJSON returns the stored form of v.
func (v *Value) MarshalJSON() ([]byte, error) { return Stored(v), nil }

type parser struct {
	*jsontext.Decoder
	file      string
	lines     *textfile.Lines
	lenient   bool
	unlimited bool
	count     int
}

func newParser(file string, text []byte, lenient bool) *parser {
	return &parser{
		Decoder: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(lenient), jsontext.AllowInvalidUTF8(lenient)),
		file:    file, lines: textfile.Index(text), lenient: lenient,
	}
}

func (p *parser) parse(text []byte) (*Value, error) {
	v, err := p.value()
	if err == nil {
		if _, err = p.ReadToken(); errors.Is(err, io.EOF) {
			return v, nil
		} else if err == nil {
			err = errors.New("more text follows the JSON value")
		}
	}
	return nil, Explain(p.file, text, p.InputOffset(), err)
}

// Explain turns an error from a [jsontext.Decoder] that had read text up to
// offset into a [*textfile.Error] that names the line and the likely cause.
func Explain(file string, text []byte, offset int64, err error) error {
	if conflict := textfile.Conflict(file, text); conflict != nil {
		return conflict
	}
	switch syntax, ok := errors.AsType[*jsontext.SyntacticError](err); {
	case errors.Is(err, io.EOF):
		err = errors.New("the file is empty")
	case ok && errors.Is(err, jsontext.ErrDuplicateName):
		offset, err = syntax.ByteOffset, fmt.Errorf("duplicate key %q; keep one", syntax.JSONPointer.LastToken())
	case ok:
		offset, err = syntax.ByteOffset, fmt.Errorf("not valid JSON: %w", syntax.Err)
	}
	return textfile.Place{File: file, Line: textfile.Index(text).At(int(offset))}.Errorf("%w", err)
}

func (p *parser) place() textfile.Place {
	return textfile.Place{File: p.file, Line: p.lines.At(int(p.InputOffset()) - 1)}
}

func (p *parser) value() (*Value, error) {
	token, err := p.ReadToken()
	if err != nil {
		return nil, err
	}
	if p.count++; p.count > MaxValues && !p.unlimited {
		return nil, fmt.Errorf("more than the limit of %d JSON values", MaxValues)
	}
	if p.StackDepth() > MaxDepth && !p.unlimited {
		return nil, fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
	}
	v := &Value{Place: p.place()}
	switch token.Kind() {
	case 't', 'f':
		v.Kind, v.Text = Bool, token.String()
	case '0':
		v.Kind, v.Text = Number, token.String()
	case '"':
		v.Kind, v.Text = String, token.String()
	case '[':
		v.Kind, err = Array, p.elements(v)
	case '{':
		v.Kind, err = Object, p.members(v)
	}
	return v, err
}

func (p *parser) elements(array *Value) error {
	for p.PeekKind() != ']' {
		element, err := p.value()
		if err != nil {
			return err
		}
		array.Items = append(array.Items, element)
	}
	_, err := p.ReadToken()
	return err
}

func (p *parser) members(object *Value) error {
	seen := map[string]int{}
	for {
		token, err := p.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		key, place := token.String(), p.place()
		member, err := p.value()
		if err != nil {
			return err
		}
		member.Key, member.Place = key, place
		if i, ok := seen[key]; ok {
			object.Items[i] = member
			continue
		}
		if p.lenient {
			seen[key] = len(object.Items)
		}
		object.Items = append(object.Items, member)
	}
}

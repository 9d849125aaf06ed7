// Package jsondoc reads JSON with the line of every value, edits it without
// losing unknown keys, and writes it in the stored form that digests cover.
package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Kind is one of JSON's types.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// A Value is a JSON value. The nil *Value stands for a missing one, and every
// method that reads accepts it.
type Value struct {
	// Place is where the value starts or, for a member of an object, its key.
	Place textfile.Place
	Kind  Kind
	// Start is the offset of a member's key in the text that was parsed, and End that at which a string's content ends.
	Start, End int32
	// Key is the value's name in the object that holds it.
	Key string
	// Text is a string's content, or the literal of a number or a boolean.
	Text string
	// Items are an array's elements or an object's members, in the order read.
	Items []*Value
}

// Is reports whether v exists and has that kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// Get follows keys through objects. It returns nil where one is missing.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		i := v.index(key)
		if i < 0 {
			return nil
		}
		v = v.Items[i]
	}
	return v
}

func (v *Value) index(key string) int {
	return slices.IndexFunc(v.Members(), func(member *Value) bool { return member.Key == key })
}

// Members returns an object's members, and nil for any other value.
func (v *Value) Members() []*Value {
	if !v.Is(Object) {
		return nil
	}
	return v.Items
}

// Elements returns an array's elements, and nil for any other value.
func (v *Value) Elements() []*Value {
	if !v.Is(Array) {
		return nil
	}
	return v.Items
}

// Str returns a string's content, and "" for any other value.
func (v *Value) Str() string {
	if !v.Is(String) {
		return ""
	}
	return v.Text
}

// True reports whether v is the boolean true.
func (v *Value) True() bool { return v.Is(Bool) && v.Text == "true" }

// PlaceOf returns the place of the value under keys or, if it is missing, of
// the innermost object on the way to it. v must exist.
func (v *Value) PlaceOf(keys ...string) textfile.Place {
	for _, key := range keys {
		next := v.Get(key)
		if next == nil {
			break
		}
		v = next
	}
	return v.Place
}

// Span returns where the content of a string stands in the text that was parsed, if it is written there as it reads.
func (v *Value) Span(text []byte) (span textfile.Span, ok bool) {
	span = textfile.Span{Start: int(v.End) - len(v.Text), End: int(v.End)}
	return span, span.Start > 0 && span.End <= len(text) && string(text[span.Start:span.End]) == v.Text
}

// Set makes From(value) the member key of the object v, and returns that member.
func (v *Value) Set(key string, value any) *Value {
	member := *From(value)
	member.Key = key
	if i := v.index(key); i >= 0 {
		v.Items[i] = &member
	} else {
		v.Items = append(v.Items, &member)
	}
	return &member
}

// Delete removes the member key of the object v, if it has one.
func (v *Value) Delete(key string) {
	if i := v.index(key); i >= 0 {
		v.Items = slices.Delete(v.Items, i, i+1)
	}
}

// Clone returns a copy that shares nothing with v.
func (v *Value) Clone() *Value {
	if v == nil {
		return nil
	}
	clone := *v
	clone.Items = make([]*Value, len(v.Items))
	for i, item := range v.Items {
		clone.Items[i] = item.Clone()
	}
	return &clone
}

// Limits on one document.
const (
	MaxDepth  = 200
	MaxValues = 500_000
)

// Parse reads text, the decoded content of file. A duplicate key is an error.
// Every error is a [*textfile.Error].
func Parse(file string, text []byte) (*Value, error) { return newParser(file, text, false).parse() }

// ParseLenient is [Parse] as Node reads a package.json: of duplicate keys, the
// last one counts, and bytes that are not UTF-8 are replaced.
func ParseLenient(file string, text []byte) (*Value, error) {
	return newParser(file, text, true).parse()
}

// ParseEntries is [ParseLenient] for a large file of which little is wanted, such as a lockfile. Each member of an object
// at the top is an entry, and is left out unless keep accepts its text. The limits apply to each entry by itself.
// With an error, it returns the members at the top that came before.
func ParseEntries(file string, text []byte, keep func(entry []byte) bool) (*Value, error) {
	p := newParser(file, text, true)
	p.keep = keep
	v, err := p.value()
	if err != nil {
		return v, Explain(file, text, p.InputOffset(), err)
	}
	return v, nil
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
	v, err := p.parse()
	if err != nil {
		panic(err)
	}
	return v
}

// MarshalJSON returns the stored form of v.
func (v *Value) MarshalJSON() ([]byte, error) { return Stored(v), nil }

type parser struct {
	*jsontext.Decoder
	file  string
	text  []byte
	lines textfile.LineStarts
	// start is the offset in text at which the decoder started.
	start              int
	lenient, unlimited bool
	keep               func(entry []byte) bool // see [ParseEntries]
	count              int
}

func newParser(file string, text []byte, lenient bool) *parser {
	return parser{file: file, text: text, lines: textfile.StartsOf(text), lenient: lenient}.at(0)
}

// at returns a new parser for the value that starts at an offset.
func (p parser) at(start int) *parser {
	p.Decoder = jsontext.NewDecoder(bytes.NewBuffer(p.text[start:]), jsontext.AllowDuplicateNames(p.lenient), jsontext.AllowInvalidUTF8(p.lenient))
	p.start, p.count, p.keep = start, 0, nil
	return &p
}

func (p *parser) parse() (*Value, error) {
	v, err := p.value()
	if err == nil {
		if _, err = p.ReadToken(); errors.Is(err, io.EOF) {
			return v, nil
		} else if err == nil {
			err = errors.New("more text follows the JSON value")
		}
	}
	return nil, Explain(p.file, p.text, p.InputOffset(), err)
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
	return textfile.Place{File: file, Line: textfile.StartsOf(text).At(int(offset))}.Errorf("%w", err)
}

func (p *parser) place() textfile.Place {
	return textfile.Place{File: p.file, Line: p.lines.At(p.offset() - 1)}
}

func (p *parser) offset() int { return p.start + int(p.InputOffset()) }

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
		v.Kind, v.Text, v.End = String, token.String(), int32(p.offset()-1)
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
		start := p.offset()
		token, err := p.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		key, place := token.String(), p.place()
		from := p
		if p.keep != nil && p.StackDepth() == 2 {
			entry, err := p.ReadValue()
			if err != nil {
				return err
			} else if !p.keep(p.text[start:p.offset()]) {
				continue
			}
			from = p.at(p.offset() - len(entry))
		}
		member, err := from.value()
		if err != nil {
			return err
		}
		member.Key, member.Place, member.Start = key, place, int32(start+bytes.IndexByte(p.text[start:], '"'))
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

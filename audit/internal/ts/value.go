package ts

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/internal/lists"
)

// maxValueTokens is the length of the longest array or object that a [Decl] keeps. A call may be longer.
const maxValueTokens = 1000

// A ValueKind says what form a value has.
type ValueKind uint8

// The forms of value.
const (
	OtherValue   ValueKind = iota // an expression that has none of the other forms
	StringValue                   // Text is the content
	NumberValue                   // Text is the number in decimal
	KeywordValue                  // Text is true, false or null
	NameValue                     // Text is a dotted name
	ArrayValue
	ObjectValue
	CallValue   // Text is the dotted name that is called, and Items are the arguments
	SpreadValue // an item "...a" of an array or object; its one item is a
)

// A Value is an expression made of literals, names and calls. "as" and "satisfies" are dropped.
type Value struct {
	Kind ValueKind
	// Const is set by "as const".
	Const bool
	// Key is the value's name in the object that holds it. A computed key makes an [OtherValue] with no Key.
	Key   string
	Text  string
	Items []Value
}

// ValueOf reads the expression that fills span.
func (f *File) ValueOf(span Span) Value { return f.value(span.Start, span.End, 0) }

func (f *File) initialValue(i, end int) *Value {
	if end-i > maxValueTokens && f.Kind(i) != Name {
		return nil
	}
	if v := f.value(i, end, 0); v.Kind != OtherValue {
		return &v
	}
	return nil
}

func (f *File) value(i, end, depth int) Value {
	var v Value
	next, list := f.Next(i), -1
	switch c := f.char(i); {
	case depth > maxTypeDepth || i >= end:
	case f.Kind(i) == String:
		v = Value{Kind: StringValue, Text: f.Value(i)}
	case f.Kind(i) == Number:
		v = Value{Kind: NumberValue, Text: decimal(f.Value(i))}
	case c == '-' && f.Kind(i+1) == Number:
		v, next = Value{Kind: NumberValue, Text: "-" + decimal(f.Text(i+1))}, i+2
	case c == '(':
		v = f.value(i+1, next-1, depth+1)
	case c == '[':
		v.Kind, list = ArrayValue, i
	case c == '{':
		v.Kind, list = ObjectValue, i
	case f.Is(i, "..."):
		return Value{Kind: SpreadValue, Items: []Value{f.value(i+1, end, depth+1)}}
	case f.Is(i, "true") || f.Is(i, "false") || f.Is(i, "null"):
		v = Value{Kind: KeywordValue, Text: f.Value(i)}
	case f.Kind(i) == Name:
		next = f.dottedEnd(i)
		v = Value{Kind: NameValue, Text: f.Format(i, next)}
		if open := f.TypeArgumentsEnd(next); f.char(open) == '(' && open < end {
			v.Kind, list, next = CallValue, open, f.Next(open)
		}
	}
	for next < end && (f.Is(next, "as") || f.Is(next, "satisfies")) {
		v.Const, next = v.Const || f.Is(next+1, "const"), f.TypeEnd(next+1)
	}
	if next != end {
		return Value{}
	}
	if list >= 0 {
		v.Items = lists.Map(f.List(list), func(item Span) Value { return f.item(item, v.Kind == ObjectValue, depth+1) })
	}
	return v
}

func (f *File) item(span Span, keyed bool, depth int) Value {
	i := span.Start
	if !keyed || f.Is(i, "...") {
		return f.value(i, span.End, depth)
	}
	var v Value
	switch {
	case f.char(i+1) == ':':
		v = f.value(i+2, span.End, depth)
	case span.End == i+1:
		v = f.value(i, span.End, depth)
	case f.Kind(i) == Name && (f.Kind(i+1) == Name || f.char(i+1) == '*'): // a method with a modifier
		for i++; f.char(i) == '*'; {
			i++
		}
	}
	if f.Kind(i) == Punct {
		return Value{}
	}
	v.Key = f.Value(i)
	return v
}

// decimal returns a number literal in its shortest decimal form, or as it is if it has none.
func decimal(literal string) string {
	plain := strings.ReplaceAll(literal, "_", "")
	if n, err := strconv.ParseUint(plain, 0, 64); err == nil {
		return strconv.FormatUint(n, 10)
	}
	if n, err := strconv.ParseFloat(plain, 64); err == nil && n < 1e21 {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return plain
}

// IsLiteral reports whether v is made of literals, arrays and objects alone. It accepts nil.
func (v *Value) IsLiteral() bool {
	if v == nil || v.Kind == OtherValue || v.Kind == NameValue || v.Kind >= CallValue {
		return false
	}
	return !slices.ContainsFunc(v.Items, func(item Value) bool { return !item.IsLiteral() })
}

// String prints v as source text, with "…" for an [OtherValue].
func (v *Value) String() string {
	items := make([]string, len(v.Items))
	for i, item := range v.Items {
		if items[i] = item.String(); isIdentifier(item.Key) {
			items[i] = item.Key + ": " + items[i]
		} else if item.Key != "" {
			items[i] = Quote(item.Key) + ": " + items[i]
		}
	}
	switch list := strings.Join(items, ", "); v.Kind {
	case OtherValue:
		return "…"
	case StringValue:
		return Quote(v.Text)
	case ArrayValue:
		return "[" + list + "]"
	case ObjectValue:
		return "{" + list + "}"
	case CallValue:
		return v.Text + "(" + list + ")"
	case SpreadValue:
		return "..." + list
	}
	return v.Text
}

// IsTag reports whether a name is shaped like the type of a Session record: 'word/word'.
func IsTag(name string) bool {
	isOther := func(r rune) bool {
		return r != '/' && r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return strings.IndexByte(name, '/') > 0 && !strings.HasSuffix(name, "/") && !strings.ContainsFunc(name, isOther)
}

// Tags returns, in byte order, the tags that the file gives as a "type", in a
// value or in a type: those of {type: 'a/b'} and of {type: 'a/b' | 'a/c'}.
func (f *File) Tags() []string {
	var tags []string
	for i, token := range f.Tokens {
		if token.Kind != String || f.char(i-1) != ':' || !f.Is(i-2, "type") {
			continue
		}
		for at := i; at == i || f.char(at-1) == '|' && f.Kind(at) == String; at += 2 {
			if tag := f.Value(at); IsTag(tag) {
				tags = append(tags, tag)
			}
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

package ts

import (
	"slices"

	"github.com/dshlock/dshlock/internal/lists"
)

// maxTypeDepth bounds how deep type arguments nest, and how deep a [Type] or [Value] is described.
const maxTypeDepth = 50

// A TypeKind says what form a type has.
type TypeKind uint8

// The forms of type, with what each has in [Type.Args].
const (
	OtherType        TypeKind = iota // any form not listed, such as "infer A" or "a is B"
	NamedType                        // A.B<C>, import('./a').B, string, true or null: the type arguments
	QueryType                        // typeof a.b
	LiteralType                      // 'a'
	ObjectType                       // { a: B }
	FunctionType                     // (a: B) => C
	IndexedType                      // A['b']: A and the index
	UnionType                        // A | B: the parts
	IntersectionType                 // A & B: the parts
	NumberType                       // 1 or -1
	ArrayType                        // A[] or readonly A[]: A
	TupleType                        // [A, b?: B, ...C[]]: the elements
	KeyofType                        // keyof A: A
	MappedType                       // { [K in A as C]: B }: A, B and, if it is written, C
	ConditionalType                  // A extends B ? C : D: all four
	TemplateType                     // `a${B}`
)

// A Type is the tree of a type expression. Its names are not resolved.
type Type struct {
	Kind TypeKind
	// Optional marks an element of a tuple, or a mapped type, that has a "?". Required marks a
	// mapped type with "-?", and Rest an element after "...".
	Optional, Required, Rest bool
	// Name is the dotted name of a named or query type, the content of a literal, the digits of a
	// number, or the name that a mapped type gives its key.
	Name string
	// From is the module of an import('…') type.
	From string
	// Args are the types inside, as each kind lists them.
	Args []Type
	// Members are an object type's members, or a function type's one [CallSignature].
	Members []Decl
	// Text is the whole type, as [File.Format] prints it.
	Text string
}

// Parts returns the alternatives of a union, and otherwise t alone.
func (t Type) Parts() []Type {
	if t.Kind != UnionType {
		return []Type{t}
	}
	return slices.Concat(lists.Map(t.Args, Type.Parts)...)
}

// IsNothing reports whether t is undefined, null, void or never.
func (t Type) IsNothing() bool {
	return t.Kind == NamedType && (t.Text == "undefined" || t.Text == "null" || t.Text == "void" || t.Text == "never")
}

// A TypeParam is "Name extends Constraint = Default". A type that is not written has no Text.
type TypeParam struct {
	Name                string
	Constraint, Default Type
}

// ParseType reads a type as this package prints it. What it cannot read is an [OtherType].
func ParseType(text string) Type {
	if isIdentifier(text) && !isDigit(text[0]) {
		return Type{Kind: NamedType, Name: text, Text: text}
	}
	f, err := Tokenize(".ts", []byte(text))
	if err != nil {
		return Type{Text: text}
	}
	defer f.Release()
	return f.outline(0, len(f.Tokens), 0)
}

// ParseTypeParams reads a list such as [Decl.TypeParams].
func ParseTypeParams(text string) []TypeParam {
	f, err := Tokenize(".ts", []byte(text))
	if err != nil {
		return nil
	}
	defer f.Release()
	var params []TypeParam
	for _, s := range f.splitType(1, len(f.Tokens)-1, ',') {
		i := s.Start
		for (f.Is(i, "const") || f.Is(i, "in") || f.Is(i, "out")) && f.Kind(i+1) == Name && !f.Is(i+1, "extends") {
			i++
		}
		equals := f.findInType(i, s.End, "=")
		param := TypeParam{Name: f.Value(i)}
		if f.Is(i+1, "extends") {
			param.Constraint = f.outline(i+2, equals, 0)
		}
		if equals < s.End {
			param.Default = f.outline(equals+1, s.End, 0)
		}
		params = append(params, param)
	}
	return params
}

// TypeAt reads the type that starts at token i.
func (f *File) TypeAt(i int) Type { return f.outline(i, f.TypeEnd(i), 0) }

func (f *File) outline(start, end, depth int) Type {
	if f.char(start) == '|' || f.char(start) == '&' {
		start++
	}
	t := Type{Text: f.Format(start, end)}
	if start >= end || depth > maxTypeDepth {
		return t
	}
	if call := (Decl{Kind: CallSignature, Line: f.Line(start)}); (&reader{File: f}).functionType(&call, start, end) {
		t.Kind, t.Members = FunctionType, []Decl{call}
		return t
	}
	parts := f.splitType(start, end, '|')
	if t.Kind = UnionType; len(parts) == 1 {
		t.Kind, parts = IntersectionType, f.splitType(start, end, '&')
	}
	if len(parts) == 1 {
		t.Kind, parts = f.operand(&t, start, end)
	} else if parts == nil {
		t.Kind, parts = f.conditional(start, end)
	}
	for _, part := range parts {
		if t.Kind == TupleType {
			t.Args = append(t.Args, f.tupleElement(part, depth+1))
		} else {
			t.Args = append(t.Args, f.outline(part.Start, part.End, depth+1))
		}
	}
	if t.Kind == UnionType && len(t.Args) == 1 {
		return t.Args[0]
	}
	return t
}

// conditional returns the four types of "A extends B ? C : D".
func (f *File) conditional(start, end int) (TypeKind, []Span) {
	extends := f.findInType(start, end, "extends")
	question := f.findInType(extends, end, "?")
	if colon := f.TypeEnd(question + 1); colon < end && f.char(colon) == ':' {
		return ConditionalType, []Span{{start, extends}, {extends + 1, question}, {question + 1, colon}, {colon + 1, end}}
	}
	return OtherType, nil
}

// findInType returns the first token with that text outside all brackets, or end.
func (f *File) findInType(i, end int, text string) int {
	for i < end && !f.Is(i, text) {
		i = max(f.Next(i), f.TypeArgumentsEnd(i))
	}
	return min(i, end)
}

// tupleElement reads "A", "A?", "...A", or any of them with a label.
func (f *File) tupleElement(s Span, depth int) Type {
	rest, optional := f.Is(s.Start, "..."), f.char(s.End-1) == '?'
	if rest {
		s.Start++
	}
	switch {
	case optional:
		s.End--
	case f.char(s.Start+1) == ':':
		s.Start += 2
	case f.char(s.Start+1) == '?' && f.char(s.Start+2) == ':':
		s.Start, optional = s.Start+3, true
	}
	t := f.outline(s.Start, s.End, depth)
	t.Rest, t.Optional = rest, optional
	return t
}

// mapped describes the mapped type whose key is in the brackets at key, and whose "}" is at last.
func (f *File) mapped(t *Type, key, last int) (TypeKind, []Span) {
	keyEnd := f.Match(key)
	colon := f.findInType(keyEnd+1, last, ":")
	if colon == last {
		return OtherType, nil
	}
	t.Name, t.Required = f.Value(key+1), f.char(keyEnd+1) == '-'
	t.Optional = f.char(colon-1) == '?' && !t.Required
	as := f.findInType(key+3, keyEnd, "as")
	parts := []Span{{key + 3, as}, {colon + 1, f.TypeEnd(colon + 1)}}
	if as < keyEnd {
		parts = append(parts, Span{as + 1, keyEnd})
	}
	return MappedType, parts
}

// operand describes a type with no operator at its top, and returns the types inside it.
func (f *File) operand(t *Type, i, end int) (TypeKind, []Span) {
	last := end - 1
	switch open := f.Match(last); {
	case f.char(last) == ')' && open == i:
		return UnionType, []Span{{i + 1, last}}
	case f.Is(i, "readonly") && i < last:
		return f.operand(t, i+1, end)
	case f.Is(i, "keyof") && i < last:
		return KeyofType, []Span{{i + 1, end}}
	case f.char(last) == ']' && open == i:
		return TupleType, f.splitType(i+1, last, ',')
	case f.char(last) == ']' && open > i && open+1 < last:
		return IndexedType, []Span{{i, open}, {open + 1, last}}
	case f.char(last) == ']' && open > i:
		return ArrayType, []Span{{i, open}}
	case f.Kind(last) == Number && (i == last || i+1 == last && f.char(i) == '-'):
		t.Name = f.Format(i, end)
		return NumberType, nil
	case f.Kind(last) == TemplateTail && open == i:
		return TemplateType, nil
	case f.Kind(i) == String && i == last:
		t.Name = f.Value(i)
		return LiteralType, nil
	case f.char(last) == '}' && open == i:
		if key := f.mappedKey(i); key > 0 {
			return f.mapped(t, key, last)
		}
		r := &reader{File: f}
		if t.Members = r.members(i); r.err == nil {
			return ObjectType, nil
		}
		return OtherType, nil
	}
	kind := NamedType
	if f.Is(i, "typeof") {
		kind, i = QueryType, i+1
	}
	if f.Is(i, "import") && f.Kind(i+2) == String {
		t.From, i = f.Value(i+2), min(f.Next(i+1)+1, end)
	}
	nameEnd := min(f.dottedEnd(i), end)
	t.Name = f.Format(i, nameEnd)
	switch {
	case nameEnd == end:
		return kind, nil
	case nameEnd > i && f.TypeArgumentsEnd(nameEnd) == end:
		return kind, f.splitType(nameEnd+1, last, ',')
	}
	t.Name, t.From = "", ""
	return OtherType, nil
}

// mappedKey returns the "[" of the key if the "{" at i opens a mapped type, and otherwise 0.
func (f *File) mappedKey(i int) int {
	for i++; f.char(i) == '+' || f.char(i) == '-' || f.Is(i, "readonly"); {
		i++
	}
	if f.char(i) == '[' && f.Is(i+2, "in") {
		return i
	}
	return 0
}

// splitType splits at a separator outside all brackets. A conditional type has no union or
// intersection at its top, and gives nil for those.
func (f *File) splitType(start, end int, separator byte) []Span {
	var parts []Span
	for i := start; i < end; i = max(f.Next(i), f.TypeArgumentsEnd(i)) {
		if f.char(i) == separator {
			parts, start = append(parts, Span{start, i}), i+1
		} else if f.char(i) == '?' && separator != ',' {
			return nil
		}
	}
	if start < end {
		parts = append(parts, Span{start, end})
	}
	return parts
}

package ts

// maxTypeDepth bounds how deep type arguments nest, and how deep a [Type] or [Value] is described.
const maxTypeDepth = 50

// A TypeKind says what form a type has.
type TypeKind uint8

// The forms of type.
const (
	OtherType        TypeKind = iota // any form not listed, such as an array, a conditional or a mapped type
	NamedType                        // A.B<C>, import('./a').B or string
	QueryType                        // typeof a.b
	LiteralType                      // 'a'
	ObjectType                       // { a: B }
	FunctionType                     // (a: B) => C
	IndexedType                      // A['b']
	UnionType                        // A | B
	IntersectionType                 // A & B
)

// A Type is the outline of a type expression: enough to find its members.
type Type struct {
	Kind TypeKind
	// Name is the dotted name of a named or query type, or the content of a literal.
	Name string
	// From is the module of an import('…') type.
	From string
	// Args are the type arguments, the parts of a union or intersection, or an indexed type and its index.
	Args []Type
	// Members are an object type's members, or a function type's one [CallSignature].
	Members []Decl
	// Text is the whole type, as [File.Format] prints it.
	Text string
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
		t.Kind = OtherType
	}
	for _, part := range parts {
		t.Args = append(t.Args, f.outline(part.Start, part.End, depth+1))
	}
	if t.Kind == UnionType && len(t.Args) == 1 {
		return t.Args[0]
	}
	return t
}

// operand describes a type with no operator at its top, and returns the types inside it.
func (f *File) operand(t *Type, i, end int) (TypeKind, []Span) {
	last := end - 1
	switch open := f.Match(last); {
	case f.char(last) == ')' && open == i:
		return UnionType, []Span{{i + 1, last}}
	case f.char(last) == ']' && open > i && open+1 < last:
		return IndexedType, []Span{{i, open}, {open + 1, last}}
	case f.Kind(i) == String && i == last:
		t.Name = f.Value(i)
		return LiteralType, nil
	case f.char(last) == '}' && open == i:
		if r := (&reader{File: f}); !f.isMapped(i) {
			if t.Members = r.members(i); r.err == nil {
				return ObjectType, nil
			}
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

// isMapped reports whether the "{" at i opens a mapped type.
func (f *File) isMapped(i int) bool {
	for i++; f.char(i) == '+' || f.char(i) == '-' || f.Is(i, "readonly"); {
		i++
	}
	return f.char(i) == '[' && f.Is(i+2, "in")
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

// dottedEnd returns the token after the a.b.c that starts at i, or i if there is no name.
func (f *File) dottedEnd(i int) int {
	if f.Kind(i) != Name {
		return i
	}
	for i++; f.char(i) == '.' && f.Kind(i+1) == Name; {
		i += 2
	}
	return i
}

// angles returns how many angle brackets token i opens, or -1 if it closes one.
func (f *File) angles(i int) int {
	switch {
	case f.char(i) == '<':
		return 1
	case f.char(i) == '>':
		return -1
	case f.Is(i, "<<"):
		return 2
	}
	return 0
}

// TypeArgumentsEnd returns the token after the <…> list of types that starts at i, or i if none does.
func (f *File) TypeArgumentsEnd(i int) int {
	depth := f.angles(i)
	for j := i + 1; depth > 0 && depth <= maxTypeDepth && !f.closes(j); j = f.Next(j) {
		if f.Kind(j) != Punct {
			// Without semicolons, this is where the statement after "a < b" starts.
			if f.Tokens[j].Newline && f.endsType(j-1) && !f.Is(j, "extends") {
				return i
			}
			continue
		}
		switch f.Text(j) {
		case "<", "<<", ">":
			if depth += f.angles(j); depth == 0 {
				return j + 1
			}
		case "(", "[", "{", ",", ".", "|", "&", "?", ":", "=", "=>", "-":
		default:
			return i
		}
	}
	return i
}

// TypeEnd returns the token after the type that starts at i.
func (f *File) TypeEnd(i int) int {
	// Each "extends" of a conditional type calls for a "?", and each "?" for a ":".
	for questions, colons := 0, 0; ; i++ {
		i = f.typeOperandEnd(i)
		switch c := f.char(i); {
		case c == '|' || c == '&':
		case f.Is(i, "is") && f.sameLine(i):
		case f.Is(i, "extends") && f.sameLine(i):
			questions++
		case c == '?' && questions > 0:
			questions, colons = questions-1, colons+1
		case c == ':' && colons > 0:
			colons--
		default:
			return i
		}
	}
}

func (f *File) typeOperandEnd(i int) int {
	for next := f.typePrefixEnd(i); next > i; next = f.typePrefixEnd(i) {
		i = next
	}
	switch c := f.char(i); {
	case f.Is(i, "import") && f.char(i+1) == '(':
		i = f.Next(i + 1)
	case f.closes(i) || f.Kind(i) == Punct && c != '(' && c != '[' && c != '{':
		return i
	default:
		i = f.Next(i)
	}
	for {
		switch {
		case f.char(i) == '.' && f.Kind(i+1) == Name:
			i += 2
		case f.char(i) == '[' && f.sameLine(i):
			i = f.Next(i)
		default:
			end := f.TypeArgumentsEnd(i)
			if end == i || !f.sameLine(i) {
				return i
			}
			i = end
		}
	}
}

// typePrefixEnd steps over one thing that a type must follow, such as "keyof" or "(a: B) =>".
func (f *File) typePrefixEnd(i int) int {
	switch f.Text(i) {
	case "|", "&", "-", "keyof", "typeof", "readonly", "unique", "infer", "new":
		return i + 1
	case "abstract", "asserts":
		if f.Kind(i+1) == Name && f.sameLine(i+1) {
			return i + 1
		}
	case "<":
		return f.TypeArgumentsEnd(i)
	case "(":
		if f.Is(f.Next(i), "=>") && f.opensParameters(i) {
			return f.Next(i) + 1
		}
	}
	return i
}

// opensParameters tells the parameters of a function type from a type in parentheses, which "=>"
// follows too when it is what an arrow function returns.
func (f *File) opensParameters(i int) bool {
	if f.char(i+1) == ')' || f.Is(i+1, "...") {
		return true
	}
	c := f.char(f.Next(i + 1))
	return f.char(i+1) != '(' && (c == ':' || c == ',' || c == '?' || c == ')')
}

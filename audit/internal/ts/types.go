package ts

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
	var parts []Type
	for _, part := range t.Args {
		parts = append(parts, part.Parts()...)
	}
	return parts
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

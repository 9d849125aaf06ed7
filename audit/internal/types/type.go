// Package types evaluates the TypeScript types that a commit declares, and says whether a value of
// one is assignable to another.
//
// A [Universe] evaluates each type when it is first needed, and once. It follows names, bases, type
// arguments and operators, but infers nothing: a type that needs inference, or that is declared
// elsewhere, is [Opaque]. Everything here is safe for concurrent use, and callers change nothing.
package types

import "slices"

// A Kind says what form the values of a type have.
type Kind uint8

// The kinds of type.
const (
	Opaque       Kind = iota // a type that could not be evaluated; Reason says why
	Any                      // any
	Top                      // unknown
	NonPrimitive             // object
	Undefined                // undefined or void
	Null
	Boolean // true or false; boolean is their union
	Number
	String
	Array // a tuple, too
	Promise
	Native // an instance of a class of the platform, such as Date
	Object // a function, too
	Union  // with no parts, it is never
)

// Flags say how a union differs from the sum of its parts. A union with flags may have only one.
type Flags uint8

// The flags.
const (
	// Open says that plugins add parts, by adding to an interface.
	Open Flags = 1 << iota
	// Inexact says that the parts are only an upper bound: some of their values may not be allowed.
	Inexact
	// Subtype says that the parts are the constraint of a type parameter, so a value may have more members.
	Subtype
)

// A Type is an evaluated type.
type Type struct {
	Kind  Kind
	Flags Flags
	// Name is the name that it is declared under in File, and Args are the type arguments given to
	// that name. A type from outside the commit has no File.
	Name, File string
	Args       []*Type
	// Literal is set if a Boolean, Number or String has only the one Value, which is not quoted.
	Literal bool
	Value   string
	Reason  string
	// Operands are a union's alternatives as they were joined, which may be unions with names.
	Operands []*Type
	// Places are the leading elements of a tuple.
	Places []*Member

	universe *Universe // of a type with a name
	parts    []*Type
	// branded marks a primitive that the compiler tells from others with the same values.
	branded bool
	elem    *lazy[*Type]
	members *lazy[*Members]
}

// The predeclared types, which all universes share.
var (
	Never   = &Type{Kind: Union}
	Void    = &Type{Kind: Undefined}
	Nothing = &Type{Kind: Undefined}
	Bool    = &Type{Kind: Union, Operands: booleans, parts: booleans}
	// Inferred is the type of what has none written.
	Inferred = &Type{Reason: "its type is inferred"}

	booleans = []*Type{{Kind: Boolean, Literal: true, Value: "true"}, {Kind: Boolean, Literal: true, Value: "false"}}
	keywords = map[string]*Type{
		"any": {Kind: Any}, "unknown": {Kind: Top}, "object": {Kind: NonPrimitive}, "never": Never,
		"undefined": Nothing, "void": Void, "null": {Kind: Null}, "boolean": Bool, "true": booleans[0], "false": booleans[1],
		"number": {Kind: Number}, "string": {Kind: String},
	}
)

// Parts returns the alternatives of a union, none of which is a union itself, and otherwise t alone.
func (t *Type) Parts() []*Type {
	if t.Kind == Union {
		return t.parts
	}
	return []*Type{t}
}

// Has reports whether t, or one of its parts, is of one of the kinds.
func (t *Type) Has(kinds ...Kind) bool {
	return slices.ContainsFunc(t.Parts(), func(part *Type) bool { return slices.Contains(kinds, part.Kind) })
}

// OrUndefined returns the type of an optional place that holds t. It is only for comparing.
func (t *Type) OrUndefined() *Type {
	return &Type{Kind: Union, Operands: []*Type{t, Nothing}, parts: append(slices.Clip(t.Parts()), Nothing)}
}

// Elem returns what a promise gives, or what an array or another iterable holds. It is nil for any other type.
func (t *Type) Elem() *Type { return t.elem.force() }

// Awaited returns what awaiting a value of t gives.
func (t *Type) Awaited() *Type {
	i := slices.IndexFunc(t.Parts(), func(part *Type) bool { return part.Kind == Promise })
	if i < 0 {
		return t
	}
	return t.Parts()[i].elem.universe.Map(t, func(part *Type) *Type {
		if part.Kind == Promise {
			return part.Elem()
		}
		return part
	})
}

// Members returns the members of an [Object]. It is nil for any other kind.
func (t *Type) Members() *Members { return t.members.force() }

// IsFunction reports whether t is an object that can be called.
func (t *Type) IsFunction() bool { return t.Members().Get("") != nil }

// IsPromise says whether every value of t is a promise. It is [No] only if none can be.
func (t *Type) IsPromise() Answer {
	promises, others := false, false
	for _, part := range t.Parts() {
		if part.Kind <= NonPrimitive || part.Kind == Object && (part.Members().Incomplete != "" || part.Members().Get("then") != nil) {
			return Unknown
		}
		promises, others = promises || part.Kind == Promise, others || part.Kind != Promise
	}
	if promises && others {
		return Unknown
	}
	return answer(promises)
}

// IsAbortSignal reports whether t is the platform's AbortSignal.
func (t *Type) IsAbortSignal() bool { return t.Kind == Native && t.Name == "AbortSignal" }

// IsBytes reports whether t is the platform's Uint8Array.
func (t *Type) IsBytes() bool { return t.Kind == Native && t.Name == "Uint8Array" }

func (t *Type) isPrimitive() bool { return t.Kind >= Undefined && t.Kind <= String }

func (t *Type) isNullish() bool { return t.Kind == Undefined || t.Kind == Null }

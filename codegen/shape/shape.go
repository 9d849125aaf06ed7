// Package shape describes JSON values as plain data. A shape is what is left of a TypeScript type once
// its names, bases, type arguments and operators are worked out. Shapes may refer to one another in a circle.
package shape

import (
	"slices"
)

// A Kind says what form a value has.
type Kind uint8

// The kinds of shape.
const (
	Opaque    Kind = iota // a type that could not be worked out; Reason says why
	Any                   // any JSON value, or none
	Undefined             // no value: the key is left out
	Null
	Bool
	Number
	String
	Array
	Object
	Union // with no parts, it is TypeScript's never
	Bytes // a string in base64, unless the transport carries them beside the JSON
)

func (k Kind) String() string {
	return [...]string{"opaque", "any", "undefined", "null", "boolean", "number", "string", "array", "object", "union", "bytes"}[k]
}

// A Shape is a set of JSON values.
type Shape struct {
	Kind Kind
	// Name is the name that the Harness declares it under, in File of Package. It is empty for a
	// type that is written in place.
	Name, Package, File string
	// Doc is the text of that declaration's doc comment.
	Doc string
	// Literal is set if a Bool, Number or String has only the one Value, which is not quoted.
	Literal bool
	Value   string
	// Fields are an Object's keys in the order of the source, or the places of an Array that is a tuple.
	Fields []*Field
	// Rest is each element of an Array, or each value of an Object under any other key. It may be nil for an Object.
	Rest *Field
	// Parts are the alternatives of a Union, none of which is one itself.
	Parts []*Shape
	// Open is set if plugins can add parts to a Union, or keys to an Object.
	Open   bool
	Reason string

	core *Shape
}

// A Field is a place that holds a value.
type Field struct {
	Name, Doc string
	Optional  bool
	Shape     *Shape
}

// Field returns the field with that name, or nil.
func (s *Shape) Field(name string) *Field {
	if i := slices.IndexFunc(s.Fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i]
	}
	return nil
}

// Alternatives returns the parts of a union, and otherwise s alone.
func (s *Shape) Alternatives() []*Shape {
	if s.Kind == Union {
		return s.Parts
	}
	return []*Shape{s}
}

// IsNever reports whether no value has the shape.
func (s *Shape) IsNever() bool { return s.Kind == Union && len(s.Parts) == 0 }

// Has reports whether s, or one of its parts, is of that kind.
func (s *Shape) Has(kind Kind) bool {
	return slices.ContainsFunc(s.Alternatives(), func(part *Shape) bool { return part.Kind == kind })
}

// Without returns s with none of its parts of those kinds. It is s itself if there is none.
func (s *Shape) Without(kinds ...Kind) *Shape {
	if !slices.ContainsFunc(kinds, s.Has) {
		return s
	}
	return s.Keep(func(part *Shape) bool { return !slices.Contains(kinds, part.Kind) })
}

// Keep returns the union of the parts of s that keep accepts.
func (s *Shape) Keep(keep func(*Shape) bool) *Shape {
	rest := Unite(slices.DeleteFunc(slices.Clone(s.Alternatives()), func(part *Shape) bool { return !keep(part) })...)
	if s.Kind == Union && s.Open {
		return rest.Opened()
	}
	return rest
}

// Opened returns s as a union that plugins can add to.
func (s *Shape) Opened() *Shape { return &Shape{Kind: Union, Parts: s.Alternatives(), Open: true} }

// IsAbsent reports whether the field can hold nothing, as one of the type never or undefined.
func (f *Field) IsAbsent() bool { return f.Shape.Without(Undefined).IsNever() }

// MayBeAbsent reports whether a value may lack the field.
func (f *Field) MayBeAbsent() bool { return f.Optional || f.Shape.Has(Undefined) || f.Shape.Has(Any) }

// Unite returns the union of some shapes. One shape stays itself, with its name.
func Unite(shapes ...*Shape) *Shape {
	shapes = slices.Compact(slices.DeleteFunc(slices.Clone(shapes), (*Shape).IsNever))
	if len(shapes) == 1 {
		return shapes[0]
	}
	union, seen := &Shape{Kind: Union}, map[any]bool{}
	for _, s := range shapes {
		union.Open = union.Open || s.Kind == Union && s.Open
		for _, part := range s.Alternatives() {
			if id := part.identity(); !seen[id] {
				seen[id], union.Parts = true, append(union.Parts, part)
			}
		}
	}
	if len(union.Parts) == 1 && !union.Open {
		return union.Parts[0]
	}
	// A named union that only gains null or undefined keeps its name; see [Shape.Core].
	if core := slices.DeleteFunc(shapes, (*Shape).isNothing); len(core) == 1 {
		union.core = core[0].Core()
	}
	return union
}

// Core returns s without null and undefined.
func (s *Shape) Core() *Shape {
	if s.core != nil {
		return s.core
	}
	core := s.Without(Null, Undefined)
	if core != s && core.Kind == Union {
		core.Name, core.Package, core.File, core.Doc = s.Name, s.Package, s.File, s.Doc
	}
	return core
}

func (s *Shape) isNothing() bool { return s.Kind == Null || s.Kind == Undefined }

// identity is equal for two shapes that are plainly the same.
func (s *Shape) identity() any {
	if s.Kind == Array || s.Kind == Object || s.Kind == Opaque {
		return s
	}
	type scalar struct {
		kind        Kind
		literal     bool
		name, value string
	}
	return scalar{s.Kind, s.Literal, s.Name, s.Value}
}

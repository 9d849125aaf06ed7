// Package shape describes JSON values as plain data. A shape is what is left of a TypeScript type once
// its names, bases, type arguments and operators are worked out. Shapes may refer to one another in a circle.
package shape

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/lists"
)

// An API is what one commit of the Harness persists and sends. Its lists are in byte order of name.
type API struct {
	// Header is the shape of a Session's header.
	Header *Shape
	// Records are the types of record in a Session, each with its data as Input.
	// PluginRecords are those that the Harness's own experimental plugins write.
	Records, PluginRecords []Message
	// Requests and Notifications are the methods of the SDK protocol, each with its params as Input.
	// HostRequests are the requests that the Harness sends.
	Requests, Notifications, HostRequests []Message
	// Endpoints are the Remote endpoints, each with an object of its arguments as Input.
	Endpoints []Message
	// Errors are the codes with which an endpoint fails, each with its details as Input.
	Errors []Message
	// Events are the forwarded events. One that waits for an answer has its request as Input, and any
	// other an object of its arguments.
	Events []Message
}

// A Message is a name on the wire or in a log, and what goes with it.
type Message struct {
	Name string
	// File is the file of the Harness that declares it, and Doc the text of its doc comment.
	File, Doc string
	// Result is nil for what gets no answer.
	Input, Result *Shape
	// Stream is set if the answer is a stream of results.
	Stream bool
	// Uplink is each item that the client may send on that stream, or nil.
	Uplink *Shape
	// Positional is set if the fields of Input are sent as an array.
	Positional bool
}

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
	return lists.Find(s.Fields, func(f *Field) bool { return f.Name == name })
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

// A Variant is the objects of a union that have certain values under its tag.
type Variant struct {
	Values []string
	Shape  *Shape
}

// Variants sorts the objects among the parts of s by their tag, which is the key whose literal values
// tell most of them apart. Objects that it cannot tell apart are merged. Where no key tells any apart,
// the tag is empty and there is one variant; an open union has a tag even with one part.
func (s *Shape) Variants() (tag string, variants []Variant) {
	objects := slices.DeleteFunc(slices.Clone(s.Alternatives()), func(part *Shape) bool { return part.Kind != Object })
	if len(objects) == 0 {
		return "", nil
	}
	best := []group{{objects: objects}}
	for _, field := range objects[0].Fields {
		groups := groupBy(objects, field.Name)
		if len(groups) > len(best) || len(groups) == 1 && tag == "" && s.Kind == Union && s.Open {
			tag, best = field.Name, groups
		}
	}
	return tag, lists.Map(best, func(g group) Variant { return Variant{g.values, merge(g.objects)} })
}

type group struct {
	values  []string
	objects []*Shape
}

// groupBy puts together the objects that share a value under a key. It returns nil if the key is no tag.
func groupBy(objects []*Shape, key string) []group {
	var groups []group
	for _, object := range objects {
		values := tagValues(object.Field(key))
		if values == nil {
			return nil
		}
		var joined group
		groups = slices.DeleteFunc(groups, func(g group) bool {
			shares := slices.ContainsFunc(values, func(value string) bool { return slices.Contains(g.values, value) })
			if shares {
				joined = group{append(joined.values, g.values...), append(joined.objects, g.objects...)}
			}
			return shares
		})
		groups = append(groups, group{slices.Compact(slices.Sorted(slices.Values(append(joined.values, values...)))), append(joined.objects, object)})
	}
	slices.SortFunc(groups, func(a, b group) int { return slices.Compare(a.values, b.values) })
	return groups
}

// tagValues returns the values of a field that is always there and holds only literals, or nil. A
// value with a "|" is no tag, so that a list of them can be written with one between each two.
func tagValues(f *Field) (values []string) {
	if f == nil || f.Optional {
		return nil
	}
	for _, part := range f.Shape.Alternatives() {
		if !part.Literal || strings.Contains(part.Value, "|") {
			return nil
		}
		values = append(values, part.Value)
	}
	return values
}

// Merged returns one object with the keys of all the objects among the parts of s.
func (s *Shape) Merged() *Shape {
	return merge(s.Keep(func(part *Shape) bool { return part.Kind == Object }).Alternatives())
}

// merge returns an object that holds any of those. A key is optional unless all of them require it.
func merge(objects []*Shape) *Shape {
	if len(objects) == 1 {
		return objects[0]
	}
	merged := &Shape{Kind: Object}
	var rests []*Shape
	for _, object := range objects {
		if object.Rest != nil {
			rests = append(rests, object.Rest.Shape)
		}
		for _, first := range object.Fields {
			if merged.Field(first.Name) != nil {
				continue
			}
			field := &Field{Name: first.Name, Doc: first.Doc}
			var shapes []*Shape
			for _, other := range objects {
				f := other.Field(first.Name)
				if field.Optional = field.Optional || f == nil || f.Optional; f != nil {
					shapes = append(shapes, f.Shape)
				} else if other.Rest != nil {
					shapes = append(shapes, other.Rest.Shape)
				}
			}
			field.Shape = Unite(shapes...)
			merged.Fields = append(merged.Fields, field)
		}
	}
	if rests != nil {
		merged.Rest = &Field{Shape: Unite(rests...)}
	}
	return merged
}

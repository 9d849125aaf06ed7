package payload

import (
	"fmt"
	"maps"
	"strconv"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/codegen/shape"
)

// A generic type can name ever larger instances of itself. What lies past these limits is opaque.
const (
	maxInstanceDepth = 20
	maxSteps         = 200_000
)

// A resolver turns types into shapes. It works out what a field holds only when that is asked for,
// which lets a type refer to itself through a field or an array, as it may in TypeScript.
type resolver struct {
	*harness.Surface
	instances map[instance]*shape.Shape
	pending   map[*shape.Field]func() *shape.Shape
	marks     map[*shape.Shape]*shape.Field
	queue     []*shape.Field
	kept      []*shape.Shape // the arguments of instances, whose addresses must stay in use
	steps     int
}

func newResolver(s *harness.Surface) *resolver {
	return &resolver{
		Surface: s, marks: map[*shape.Shape]*shape.Field{},
		instances: map[instance]*shape.Shape{}, pending: map[*shape.Field]func() *shape.Shape{},
	}
}

// A scope gives the names in a type their meaning.
type scope struct {
	decl harness.Decl
	// params are the values of type parameters, and depth counts the generic types that led here.
	params map[string]*shape.Shape
	depth  int
}

func (sc scope) with(name string, value *shape.Shape) scope {
	params := map[string]*shape.Shape{}
	maps.Copy(params, sc.params)
	params[name], sc.params = value, params
	return sc
}

// later returns a field whose shape [resolver.held] works out.
func (r *resolver) later(name string, optional bool, work func() *shape.Shape) *shape.Field {
	f := &shape.Field{Name: name, Optional: optional}
	r.pending[f], r.queue = work, append(r.queue, f)
	return f
}

// held returns the shape of a field.
func (r *resolver) held(f *shape.Field) *shape.Shape {
	if work := r.pending[f]; work != nil {
		delete(r.pending, f)
		f.Shape = opaque("it depends on itself")
		f.Shape = work()
	}
	return f.Shape
}

// finish works out every field that is left.
func (r *resolver) finish() {
	for i := 0; i < len(r.queue); i++ {
		r.held(r.queue[i])
	}
}

// spend counts a step, and reports whether it is one too many.
func (r *resolver) spend() bool {
	r.steps++
	return r.steps > maxSteps
}

func opaque(format string, args ...any) *shape.Shape {
	return &shape.Shape{Reason: fmt.Sprintf(format, args...)}
}

func literal(kind shape.Kind, value string) *shape.Shape {
	return &shape.Shape{Kind: kind, Literal: true, Value: value}
}

func number(digits string) *shape.Shape {
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return opaque("%s is no JSON number", digits)
	}
	return literal(shape.Number, strconv.FormatFloat(value, 'f', -1, 64))
}

var keywords = map[string]*shape.Shape{
	"string": {Kind: shape.String}, "number": {Kind: shape.Number}, "boolean": {Kind: shape.Bool},
	"true": literal(shape.Bool, "true"), "false": literal(shape.Bool, "false"),
	"null": {Kind: shape.Null}, "undefined": {Kind: shape.Undefined}, "void": {Kind: shape.Undefined},
	"unknown": {Kind: shape.Any}, "any": {Kind: shape.Any}, "never": {Kind: shape.Union},
	"object": anyObject,
}

// anyObject is TypeScript's "object", which an array is too.
var anyObject = opaque("its type is just object")

func (r *resolver) text(sc scope, text string) *shape.Shape {
	if text == "" {
		return opaque("its type is inferred")
	}
	return r.resolve(sc, ts.ParseType(text))
}

func (r *resolver) each(sc scope, types []ts.Type) []*shape.Shape {
	shapes := make([]*shape.Shape, len(types))
	for i, t := range types {
		shapes[i] = r.resolve(sc, t)
	}
	return shapes
}

func (r *resolver) resolve(sc scope, t ts.Type) *shape.Shape {
	if r.spend() {
		return opaque("it is past the limit of %d types", maxSteps)
	}
	if element, ok := t.Element(); ok {
		return &shape.Shape{Kind: shape.Array, Rest: r.later("", false, func() *shape.Shape { return r.resolve(sc, element) })}
	}
	switch t.Kind {
	case ts.NamedType:
		return r.named(sc, t)
	case ts.QueryType:
		return r.typeOf(sc, t)
	case ts.LiteralType:
		return literal(shape.String, t.Name)
	case ts.NumberType:
		return number(t.Name)
	case ts.TemplateType:
		return keywords["string"]
	case ts.ObjectType:
		object := &shape.Shape{Kind: shape.Object}
		r.addMembers(object, sc, t.Members)
		return object
	case ts.TupleType:
		return r.tuple(sc, t)
	case ts.UnionType:
		return shape.Unite(r.each(sc, t.Args)...)
	case ts.IntersectionType:
		all := keywords["unknown"]
		for _, part := range r.each(sc, t.Args) {
			all = r.intersect(all, part)
		}
		return all
	case ts.KeyofType:
		return keys(r.resolve(sc, t.Args[0]))
	case ts.IndexedType:
		return r.index(r.resolve(sc, t.Args[0]), r.resolve(sc, t.Args[1]))
	case ts.MappedType:
		return r.mapped(sc, t)
	case ts.ConditionalType:
		return r.conditional(sc, t)
	case ts.FunctionType:
		return opaque("it is a function")
	}
	return opaque("%s needs a type checker", t.Text)
}

// addMembers adds to an object the members that it lacks.
func (r *resolver) addMembers(object *shape.Shape, sc scope, members []ts.Decl) {
	for _, m := range members {
		work := func() *shape.Shape { return r.text(sc, m.Type) }
		switch {
		case m.Kind == ts.IndexSignature:
			object.Rest = r.later("", false, work)
		case m.Has(ts.Computed):
			// JSON has no symbols. Such a key matters only where it marks a brand.
			r.marks[object] = r.later(m.Name, true, work)
		case m.Kind == ts.Property && object.Field(m.Name) == nil:
			object.Fields = append(object.Fields, r.later(m.Name, m.Has(ts.Optional), work))
		}
	}
}

// tuple returns an array of whatever any place of the tuple holds.
func (r *resolver) tuple(sc scope, t ts.Type) *shape.Shape {
	array := &shape.Shape{Kind: shape.Array}
	var places []*shape.Field
	for i, element := range t.Args {
		places = append(places, r.later(strconv.Itoa(i), element.Optional, func() *shape.Shape {
			if element.Rest {
				return r.index(r.resolve(sc, element), keywords["number"])
			}
			return r.resolve(sc, element)
		}))
		if !element.Rest && len(array.Fields) == i {
			array.Fields = append(array.Fields, places[i])
		}
	}
	array.Rest = r.later("", false, func() *shape.Shape {
		shapes := make([]*shape.Shape, len(places))
		for i, place := range places {
			shapes[i] = r.held(place)
		}
		return shape.Unite(shapes...)
	})
	return array
}

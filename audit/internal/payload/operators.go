package payload

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/codegen/shape"
)

// distribute returns the union of do(part) for each part of s, which is open if s is.
func distribute(s *shape.Shape, do func(part *shape.Shape) *shape.Shape) *shape.Shape {
	var parts []*shape.Shape
	for _, part := range s.Alternatives() {
		if part.Kind == shape.Opaque && part != anyObject {
			return part
		}
		parts = append(parts, do(part))
	}
	if s.Kind == shape.Union && s.Open {
		return shape.Unite(parts...).Opened()
	}
	return shape.Unite(parts...)
}

// keys is "keyof s".
func keys(s *shape.Shape) *shape.Shape {
	if s.Kind != shape.Object {
		return opaque("%s", cmp.Or(s.Reason, "it takes the keys of what is no plain object"))
	}
	if s.Rest != nil {
		return keywords["string"]
	}
	names := make([]*shape.Shape, len(s.Fields))
	for i, f := range s.Fields {
		names[i] = literal(shape.String, f.Name)
	}
	if s.Open {
		return shape.Unite(names...).Opened()
	}
	return shape.Unite(names...)
}

// index is "s[key]".
func (r *resolver) index(s, key *shape.Shape) *shape.Shape {
	return distribute(s, func(part *shape.Shape) *shape.Shape {
		return distribute(key, func(key *shape.Shape) *shape.Shape {
			switch f := part.Field(key.Value); {
			case key.Literal && f != nil && f.Optional:
				return shape.Unite(r.held(f), keywords["undefined"])
			case key.Literal && f != nil:
				return r.held(f)
			case part.Rest != nil && (part.Kind == shape.Object || key.Kind == shape.Number):
				return r.held(part.Rest)
			}
			return opaque("it takes the key %q, which is not declared", key.Value)
		})
	})
}

// intersect is "a & b".
func (r *resolver) intersect(a, b *shape.Shape) *shape.Shape {
	switch {
	case a == b || b.Kind == shape.Any || b == anyObject && (a.Kind == shape.Object || a.Kind == shape.Array):
		return a
	case a.Kind == shape.Any || a == anyObject && (b.Kind == shape.Object || b.Kind == shape.Array):
		return b
	case a.Kind == shape.Opaque || b.Kind == shape.Opaque:
		return opaque("%s", cmp.Or(a.Reason, b.Reason))
	case a.Kind == shape.Union:
		return distribute(a, func(part *shape.Shape) *shape.Shape { return r.intersect(part, b) })
	case b.Kind == shape.Union:
		return distribute(b, func(part *shape.Shape) *shape.Shape { return r.intersect(a, part) })
	case r.spend():
		return opaque("it is past the limit of %d types", maxSteps)
	case a.Kind == shape.Object && b.Kind == shape.Object:
		return r.intersectObjects(a, b)
	case a.Kind == shape.Object:
		return r.brand(b, a)
	case b.Kind == shape.Object:
		return r.brand(a, b)
	case a.Kind != b.Kind || a.Literal && b.Literal && a.Value != b.Value:
		return keywords["never"]
	case a.Kind == shape.Array:
		return &shape.Shape{Kind: shape.Array, Rest: r.both(a.Rest, b.Rest)}
	case b.Literal || a.Name == "" && !a.Literal:
		return b
	}
	return a
}

func (r *resolver) both(a, b *shape.Field) *shape.Field {
	return r.later(a.Name, a.Optional && b.Optional, func() *shape.Shape { return r.intersect(r.held(a), r.held(b)) })
}

func (r *resolver) intersectObjects(a, b *shape.Shape) *shape.Shape {
	object := &shape.Shape{Kind: shape.Object}
	overlay(object, a)
	overlay(object, b)
	for i, f := range a.Fields {
		if other := b.Field(f.Name); other != nil {
			// Two objects whose tags differ have no value in common.
			if object.Fields[i] = r.both(f, other); !object.Fields[i].Optional && r.held(object.Fields[i]).IsNever() {
				return keywords["never"]
			}
		}
	}
	return object
}

// brand is a string or the like & an object. The object's keys exist only for the compiler, and a
// literal under its symbol names the brand.
func (r *resolver) brand(value, mark *shape.Shape) *shape.Shape {
	if value.Kind == shape.Null || value.Kind == shape.Undefined {
		return keywords["never"]
	}
	if f := r.marks[mark]; f != nil && r.held(f).Literal && f.Shape.Kind == shape.String {
		branded := *value
		branded.Name = f.Shape.Value
		return &branded
	}
	return value
}

// keyed returns an object with a field for each of some keys.
func (r *resolver) keyed(names *shape.Shape, field func(key *shape.Shape) *shape.Field) *shape.Shape {
	object := &shape.Shape{Kind: shape.Object, Open: names.Open}
	for _, key := range names.Alternatives() {
		switch {
		case key.Kind != shape.String && key.Kind != shape.Number:
			return opaque("%s", cmp.Or(key.Reason, "its keys are not strings"))
		case key.Literal:
			object.Fields = append(object.Fields, field(key))
		default:
			object.Rest = field(key)
		}
	}
	return object
}

// mapped is "{ [K in A]: B }". Over "keyof T", a key is optional where it is in T.
func (r *resolver) mapped(sc scope, t ts.Type) *shape.Shape {
	if len(t.Args) > 2 {
		return opaque("it renames keys, which needs a type checker")
	}
	source := &shape.Shape{}
	if t.Args[0].Kind == ts.KeyofType {
		source = r.resolve(sc, t.Args[0].Args[0])
	}
	return r.keyed(r.resolve(sc, t.Args[0]), func(key *shape.Shape) *shape.Field {
		was := source.Field(key.Value)
		return r.later(key.Value, t.Optional || !t.Required && was != nil && was.Optional, func() *shape.Shape {
			value := r.resolve(sc.with(t.Name, key), t.Args[1])
			if t.Required {
				return value.Without(shape.Undefined)
			}
			return value
		})
	})
}

// utility returns one of TypeScript's own generic types, or nil if t is none that is known here.
func (r *resolver) utility(sc scope, t ts.Type) *shape.Shape {
	arg := func(i int) *shape.Shape { return r.resolve(sc, t.Args[i]) }
	switch name, n := t.Name, len(t.Args); {
	case n == 1 && name == "Readonly":
		return arg(0)
	case n == 1 && name == "NonNullable":
		return arg(0).Core()
	case n == 1 && (name == "Partial" || name == "Required"):
		return distribute(arg(0), func(part *shape.Shape) *shape.Shape { return r.withOptional(part, name == "Partial") })
	case n == 2 && name == "Record":
		value := r.later("", false, func() *shape.Shape { return arg(1) })
		return r.keyed(arg(0), func(key *shape.Shape) *shape.Field {
			return r.later(key.Value, false, func() *shape.Shape { return r.held(value) })
		})
	case n == 2 && (name == "Pick" || name == "Omit"):
		object, names := arg(0), arg(1).Alternatives()
		if object.Kind != shape.Object || object.Rest != nil || slices.ContainsFunc(names, func(key *shape.Shape) bool { return !key.Literal }) {
			return opaque("%s needs a type checker", t.Text)
		}
		return &shape.Shape{Kind: shape.Object, Fields: slices.DeleteFunc(slices.Clone(object.Fields), func(f *shape.Field) bool {
			return slices.ContainsFunc(names, func(key *shape.Shape) bool { return key.Value == f.Name }) == (name == "Omit")
		})}
	case n == 2 && (name == "Extract" || name == "Exclude"):
		return r.filter(arg(0), arg(1), name == "Extract", t.Text)
	}
	return nil
}

// withOptional returns an object with all of its keys optional, or all required.
func (r *resolver) withOptional(s *shape.Shape, optional bool) *shape.Shape {
	if s.Kind != shape.Object {
		return s
	}
	object := &shape.Shape{Kind: shape.Object, Rest: s.Rest}
	for _, f := range s.Fields {
		object.Fields = append(object.Fields, r.later(f.Name, optional, func() *shape.Shape { return r.held(f).Without(shape.Undefined) }))
	}
	return object
}

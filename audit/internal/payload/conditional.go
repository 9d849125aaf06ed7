package payload

import (
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/codegen/shape"
)

// An answer says whether one type extends another. The lesser of two is the answer for both together.
type answer uint8

const (
	no answer = iota
	cannotTell
	yes
)

// maxExtendsDepth is how far into objects two types are compared.
const maxExtendsDepth = 4

// conditional is "A extends B ? C : D". Where A is a type parameter, each of its parts is asked apart.
func (r *resolver) conditional(sc scope, t ts.Type) *shape.Shape {
	choose := func(sc scope) *shape.Shape {
		switch r.extends(r.resolve(sc, t.Args[0]), r.resolve(sc, t.Args[1]), 0) {
		case yes:
			return r.resolve(sc, t.Args[2])
		case no:
			return r.resolve(sc, t.Args[3])
		}
		return opaque("%s needs a type checker", t.Text)
	}
	if param := sc.params[t.Args[0].Text]; param != nil {
		return distribute(param, func(part *shape.Shape) *shape.Shape { return choose(sc.with(t.Args[0].Text, part)) })
	}
	return choose(sc)
}

// filter returns the parts of s that extend test or, if keep is false, the others.
func (r *resolver) filter(s, test *shape.Shape, keep bool, text string) *shape.Shape {
	sure := true
	kept := s.Keep(func(part *shape.Shape) bool {
		a := r.extends(part, test, 0)
		sure = sure && a != cannotTell
		return (a == yes) == keep
	})
	if !sure {
		return opaque("%s needs a type checker", text)
	}
	return kept
}

// extends answers for literals, for plain kinds, and for objects by their keys.
func (r *resolver) extends(a, b *shape.Shape, depth int) answer {
	switch {
	case a == b || b.Kind == shape.Any:
		return yes
	case a.Kind == shape.Union:
		all := yes
		for _, part := range a.Parts {
			all = min(all, r.extends(part, b, depth))
		}
		return all
	case a.Kind == shape.Opaque || a.Kind == shape.Any || b.Kind == shape.Opaque || depth > maxExtendsDepth:
		return cannotTell
	case a.Kind == shape.Bool && !a.Literal && (b.Literal || b.Kind == shape.Union):
		return cannotTell // boolean is two parts, true and false
	case b.Kind == shape.Union:
		some := no
		for _, part := range b.Parts {
			some = max(some, r.extends(a, part, depth))
		}
		return some
	case b.Kind == shape.Object && a.Kind == shape.Object && b.Rest == nil:
		all := yes
		for _, wanted := range b.Fields {
			if f := a.Field(wanted.Name); (f == nil || f.Optional) && !wanted.Optional {
				return no
			} else if f != nil {
				all = min(all, r.extends(r.held(f), r.held(wanted), depth+1))
			}
		}
		return all
	case b.Kind == shape.Object && a.Kind != shape.Null && a.Kind != shape.Undefined:
		return cannotTell // a string or an array has keys of its own
	case a.Kind != b.Kind || b.Literal && (!a.Literal || a.Value != b.Value):
		return no
	case a.Kind == shape.Array && b.Fields == nil:
		return r.extends(r.held(a.Rest), r.held(b.Rest), depth+1)
	case a.Kind == shape.Array || b.Name != "" && !b.Literal:
		return cannotTell // a tuple or a brand
	}
	return yes
}

package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/lists"
)

// A shape is an object type that the project declares.
type shape struct {
	unit    *unit
	name    string
	members []ts.Decl
	bases   []ts.Type
	// concrete marks a class.
	concrete bool
	// byName indexes members, once one is asked for.
	byName map[string]*ts.Decl
}

// ownValue returns a value of a type that the project declares.
func (r *typeReader) ownValue(at site, found symbol, depth int) *value {
	for _, d := range found.decls {
		switch {
		case d.Kind == ts.Alias && d.Members == nil:
			return r.typeValue(at, found.unit, found.unit.typeOn(d.Line, d.Type), depth)
		case d.Kind == ts.Alias || d.Kind == ts.Interface || d.Kind == ts.Class:
			shapes := found.unit.index().shapes
			if shapes[d] == nil {
				// A value that is cast to a class is the project's own, and mirrors nothing.
				sh := &shape{unit: found.unit, name: d.Name, members: d.Members, bases: lists.Map(d.Bases, ts.ParseType), concrete: d.Kind == ts.Class}
				shapes[d] = &value{kind: shapeKind, shape: sh}
			}
			return r.contextOr(at, shapes[d], depth)
		}
	}
	return nil
}

// contextOr returns the context if one of a shape's bases is one, and else the shape.
func (r *typeReader) contextOr(at site, v *value, depth int) *value {
	for _, base := range v.shape.bases {
		if base.Kind == ts.NamedType && strings.HasSuffix(base.Name, "Context") && r.typeValue(at, v.shape.unit, base, depth+2).is(contextKind) {
			return r.context
		}
	}
	return v
}

// declared returns the value of a member that is declared in u.
func (r *typeReader) declared(at site, u *unit, d *ts.Decl, depth int) *value {
	switch {
	case d.Has(ts.Callable) && d.Returns != "":
		return r.wrap(at, declaredKind, r.typeValue(at, u, u.typeOn(d.Line, d.Returns), depth+1))
	case d.Kind == ts.Property && d.Type != "":
		return r.typeValue(at, u, u.typeOn(d.Line, d.Type), depth+1)
	}
	return nil
}

// shapeMember returns the property name of an object that is known by its type, or nil.
func (r *typeReader) shapeMember(at site, sh *shape, name string, depth int) *value {
	if d := sh.member(name); d != nil {
		return r.declared(at, sh.unit, d, depth)
	}
	var inherited []*value
	known := true
	for _, base := range sh.bases {
		switch v := r.typeValue(at, sh.unit, base, depth+1); {
		case v.is(refKind):
			inherited = append(inherited, v)
		case v.is(shapeKind) && depth < maxAliases:
			if member := r.shapeMember(at, v.shape, name, depth+2); member != nil || v.shape.byName[name] != nil {
				return member
			}
			known = false
		default:
			known = false
		}
	}
	switch {
	case len(inherited) == 0:
		return nil
	case name == "ctx":
		return r.context
	}
	last := inherited[len(inherited)-1].ref
	member := Ref{Op: Member, Name: name}
	member.doubt.raise(Widened, !known || len(inherited) > 1 || sh.concrete)
	return r.step(at, nil, last, member)
}

// actsAsContext reports whether a type of the project's has a method of a context.
func (sh *shape) actsAsContext() bool {
	return slices.ContainsFunc(sh.members, func(d ts.Decl) bool {
		return d.Name == "get" || d.Name == "inject" || d.Name == "effect" || d.Name == "on"
	})
}

// allows reports whether a type of the project's, or a part of it that is not the Harness's, may have a member.
func (r *typeReader) allows(at site, sh *shape, name string, depth int) bool {
	if depth > maxAliases || sh.member(name) != nil || slices.ContainsFunc(sh.members, func(d ts.Decl) bool { return d.Kind == ts.IndexSignature }) {
		return true
	}
	return slices.ContainsFunc(sh.bases, func(base ts.Type) bool {
		v := r.typeValue(at, sh.unit, base, depth)
		return v == nil || v.is(shapeKind) && r.allows(at, v.shape, name, depth+2)
	})
}

// member returns the shape's own declaration of a name, or nil.
func (sh *shape) member(name string) *ts.Decl {
	if sh.byName == nil {
		sh.byName = make(map[string]*ts.Decl, len(sh.members))
		for i := range slices.Backward(sh.members) {
			sh.byName[sh.members[i].Name] = &sh.members[i]
		}
	}
	return sh.byName[name]
}

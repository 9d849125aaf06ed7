package project

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/lists"
)

// Bounds on the aliases, bases and wrappers that are looked through for one
// type: in a row, and in all.
const (
	maxAliases   = 8
	maxTypeSteps = 200
)

// A typeReader gives values to what the project declares with a type.
type typeReader struct {
	*linker
	// mirrors holds the types whose members were listed, and mirroredMembers counts those.
	mirrors         map[mirrorKey]bool
	mirroredMembers int
	// typeSteps counts the steps taken for the present type.
	typeSteps int
}

func isContextType(o ts.Origin) bool {
	return (isHarness(o.From) || o.From == "cordis") && (o.Name == "Context" || o.Name == "ClientContext")
}

// typeValue returns a value of the type t, which is written in u and needed at a site; or nil.
func (r *typeReader) typeValue(at site, u *unit, t ts.Type, depth int) *value {
	if depth <= 1 {
		r.typeSteps = 0
	}
	if r.typeSteps++; depth > maxAliases || r.typeSteps > maxTypeSteps {
		return nil
	}
	op, t := types.Peel(t)
	switch {
	case op == types.Promise:
		return r.wrap(at, promiseKind, r.typeValue(at, u, t, depth+1))
	case op == types.Array:
		return r.wrap(at, listKind, r.typeValue(at, u, t, depth+1))
	case t.Kind == ts.NamedType:
		return r.namedValue(at, u, t, depth)
	case t.Kind == ts.ObjectType:
		return &value{kind: shapeKind, shape: &shape{unit: u, members: t.Members}}
	case t.Kind == ts.FunctionType:
		return r.declared(at, u, &t.Members[0], depth+1)
	case t.Kind == ts.IntersectionType:
		return r.contextOr(at, &value{kind: shapeKind, shape: &shape{unit: u, bases: t.Args}}, depth)
	case t.Kind == ts.IndexedType && t.Args[1].Kind == ts.LiteralType:
		// Only where the type is written is it a use; elsewhere it just says what a value is.
		switch owner, name, implied := r.typeValue(at, u, t.Args[0], depth+2), t.Args[1].Name, depth > 0; {
		case owner.is(refKind):
			return r.step(at, nil, owner.ref, Ref{Op: Member, Name: name, implied: implied})
		case owner.is(shapeKind):
			return r.shapeMember(at, owner.shape, name, depth+2)
		case owner.is(contextKind):
			v := owner.builtin.property(at, owner, name)
			if v.is(refKind) {
				v.ref.implied = implied
			}
			return v
		}
	}
	return nil
}

// wrap returns a list, a promise or a declared function that gives inner, or nil if that is nil.
func (r *typeReader) wrap(at site, k kind, inner *value) *value {
	if inner == nil {
		return nil
	}
	wrapped := &value{kind: k, inner: r.newCell(inner)}
	r.declare(at, wrapped.inner, inner)
	return wrapped
}

func (r *typeReader) namedValue(at site, u *unit, t ts.Type, depth int) *value {
	name, rest, dotted := strings.Cut(t.Name, ".")
	var found symbol
	if s := (search{linker: r.linker}); t.From != "" {
		found = s.follow(u, ts.Origin{From: t.From, Name: name})
	} else {
		found = s.local(u, name)
	}
	if dotted && found.Name == "*" {
		found.Name = rest
	} else if dotted {
		return nil
	}
	switch {
	case isContextType(found.Origin):
		return r.context
	case isHarness(found.From):
		module := r.start(at, Module, found.From)
		module.implied = true
		return r.step(at, nil, r.step(at, nil, module, Ref{Op: Member, Name: found.Name, implied: true}).ref, Ref{Op: Instance})
	case found.unit != nil:
		return r.ownValue(at, found, depth+1)
	case len(t.Args) == 2 && (name == "Map" || name == "ReadonlyMap" || name == "WeakMap"):
		return r.wrap(at, mapKind, r.typeValue(at, u, t.Args[1], depth+1))
	case len(t.Args) == 2 && (name == "Pick" || name == "Omit"), len(t.Args) == 1 && name == "Partial":
		whole := r.typeValue(at, u, t.Args[0], depth+1)
		if whole.is(refKind) {
			// Some of its members are not required, so no literal is checked against it.
			whole.ref.partial = true
		}
		return whole
	}
	return nil
}

// typeOn parses the text of a type, and puts the members in it on the line of the declaration
// of u that it comes from. Many files may ask, so callers must not change the result.
func (u *unit) typeOn(line int, text string) ts.Type {
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return ts.Type{Kind: ts.NamedType, Name: text, Text: text}
	}
	parsed, key := u.index().parsed, textOnLine{line, text}
	t, known := parsed[key]
	if !known {
		t = ts.ParseType(text)
		moveTo(line, &t)
		parsed[key] = t
	}
	return t
}

func moveTo(line int, t *ts.Type) {
	for i := range t.Members {
		t.Members[i].Line = line
	}
	for i := range t.Args {
		moveTo(line, &t.Args[i])
	}
}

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

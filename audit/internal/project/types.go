package project

import (
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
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

func isContextType(o origin) bool {
	return (isHarness(o.from) || o.from == "cordis") && (o.name == "Context" || o.name == "ClientContext")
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
		found = s.follow(u, origin{t.From, name})
	} else {
		found = s.local(u, name)
	}
	if dotted && found.name == "*" {
		found.name = rest
	} else if dotted {
		return nil
	}
	switch {
	case isContextType(found.origin):
		return r.context
	case isHarness(found.from):
		module := r.start(at, Module, found.from)
		module.implied = true
		return r.step(at, nil, r.step(at, nil, module, Ref{Op: Member, Name: found.name, implied: true}).ref, Ref{Op: Instance})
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

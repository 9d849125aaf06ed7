package types

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// keyed returns the object type t, which has a member for each of some keys.
func (sc scope) keyed(t ts.Type, keys *Type, member func(key *Type) Member) *Type {
	if keys.Flags&Inexact != 0 || slices.ContainsFunc(keys.Parts(), func(key *Type) bool { return key.Kind != String && key.Kind != Number }) {
		return sc.needsChecker(t)
	}
	return sc.object(func(m *Members) {
		m.Open = keys.Flags&Open != 0
		for _, key := range keys.Parts() {
			made := member(key)
			if made.Name = key.Value; made.Decls == nil {
				made.Decls = []Decl{sc.in.Member(&sc.inline(ts.Decl{Kind: ts.Property, Name: key.Value, Type: t.Args[1].Text})[0])}
			}
			if key.Literal {
				m.set(&made)
			} else {
				m.Index = &made
			}
		}
	})
}

// mapped is "{ [K in A]: B }". Over "keyof T", a key is optional where it is in T, and a type parameter T is mapped part by part.
func (sc scope) mapped(t ts.Type) *Type {
	over := func(sc scope, source *Members) *Type {
		return sc.keyed(t, sc.eval(t.Args[0]), func(key *Type) Member {
			was := source.Get(key.Value)
			made := Member{Optional: t.Optional || !t.Required && was != nil && was.Optional}
			made.typ = sc.later(func() *Type {
				return sc.filter(sc.with(t.Name, key).eval(t.Args[1]), func(part *Type) Answer { return answer(!t.Required || part.Kind != Undefined) })
			})
			return made
		})
	}
	if len(t.Args) > 2 {
		return sc.opaque("it renames keys, which needs a type checker")
	} else if t.Args[0].Kind != ts.KeyofType {
		return over(sc, nil)
	}
	source := t.Args[0].Args[0]
	if sc.param(source) == nil {
		return over(sc, sc.eval(source).members.get())
	}
	return sc.distribute(sc.param(source), func(part *Type) *Type {
		if part.isPrimitive() {
			return part
		}
		return over(sc.with(source.Name, part), part.members.get())
	})
}

// rearranged returns an object type with what change makes of each member of another, where nil is nothing.
func (u *Universe) rearranged(t *Type, complete bool, change func(Member) *Member) *Type {
	return u.object(func(m *Members) {
		old := t.members.get()
		if m.Open, m.Types = old.Open, old.Types; !complete {
			m.Incomplete, m.Index, m.erased = old.Incomplete, old.Index, old.Index != nil
		}
		for _, member := range old.List {
			if changed := change(*member); changed != nil {
				m.set(changed)
			}
		}
	})
}

// withOptional is "Partial<t>", or else "Required<t>".
func (u *Universe) withOptional(t *Type, optional bool) *Type {
	switch {
	case t.isPrimitive() || t.Kind <= NonPrimitive:
		return t
	case t.Kind != Object:
		return u.opaque("it changes the members of a type of the language")
	}
	return u.rearranged(t, false, func(m Member) *Member {
		held := m.typ
		if m.Optional && !optional {
			m.typ = u.later(func() *Type {
				return u.filter(held.get(), func(part *Type) Answer { return answer(part.Kind != Undefined) })
			})
		}
		m.Optional = optional
		return &m
	})
}

// pick returns the type t, which is "Pick<of, keys>", or else "Omit<of, keys>".
func (u *Universe) pick(t ts.Type, of, keys *Type, keep bool) *Type {
	if len(of.Parts()) != 1 || !of.Has(Object) || keys.Flags&Inexact != 0 || slices.ContainsFunc(keys.Parts(), func(key *Type) bool { return !key.Literal }) {
		return u.needsChecker(t)
	}
	return u.distribute(of, func(object *Type) *Type {
		m := object.members.get()
		complete := keep && !slices.ContainsFunc(keys.Parts(), func(key *Type) bool { return m.Get(key.Value) == nil })
		return u.rearranged(object, complete, func(m Member) *Member {
			if m.Name == "" || m.Has(ts.Private|ts.Protected) || slices.ContainsFunc(keys.Parts(), func(key *Type) bool { return key.Value == m.Name }) != keep {
				return nil
			}
			return &m
		})
	})
}

package types

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/lists"
)

// distribute returns the union of do(part) for each part of t, which keeps t's flags.
func (u *Universe) distribute(t *Type, do func(part *Type) *Type) *Type {
	return u.union(t.Flags, lists.Map(t.Parts(), do)...)
}

// partOf returns a part of t with what t's flags say of it. A literal has no subtypes.
func (u *Universe) partOf(t, part *Type) *Type {
	if part.Literal || part.isNullish() {
		return part
	}
	return u.union(t.Flags&^Open, part)
}

// filter returns t without the parts to which keep says no. What loses nothing keeps its name.
func (u *Universe) filter(t *Type, keep func(part *Type) Answer) *Type {
	if t.Kind != Union {
		switch keep(t) {
		case No:
			return Never
		case Unknown:
			return u.union(Inexact, t)
		}
	}
	if kept := lists.Map(t.Operands, func(operand *Type) *Type { return u.filter(operand, keep) }); !slices.Equal(kept, t.Operands) {
		return u.union(t.Flags, kept...)
	}
	return t
}

// keysOf is "keyof t".
func (u *Universe) keysOf(t *Type) *Type {
	flags := t.Flags & Inexact
	if len(t.Parts()) != 1 {
		flags = Inexact // only the keys that all parts share are left
	}
	var keys []*Type
	for _, part := range t.Parts() {
		m := part.members.get()
		if m == nil || m.Incomplete != "" || t.Flags&Subtype != 0 {
			keys = append(keys, u.opaque("%s", cmp.Or(part.Reason, "it takes keys that are not all known")))
		}
		if m == nil {
			continue
		}
		if m.Index != nil {
			keys = append(keys, keywords["string"])
			continue
		}
		if m.Open {
			flags |= Open
		}
		for _, member := range m.List() {
			if member.Name != "" && !member.Has(ts.Computed|ts.Private|ts.Protected) {
				keys = append(keys, u.literal(String, member.Name))
			}
		}
	}
	return u.union(flags, keys...)
}

// indexed is "A[B]". A mapped type whose keys are not known still says what each of them holds.
func (sc scope) indexed(t ts.Type) *Type {
	of := t.Args[0]
	owner, keys := sc.eval(of), sc.eval(t.Args[1])
	if of.Kind == ts.MappedType && len(of.Args) == 2 && owner.Kind == Opaque {
		return sc.union(Inexact|keys.Flags&^Subtype, lists.Map(keys.Parts(), func(key *Type) *Type { return sc.with(of.Name, sc.partOf(keys, key)).eval(of.Args[1]) })...)
	}
	return sc.index(owner, keys)
}

func (u *Universe) index(t, keys *Type) *Type {
	return u.distribute(t, func(part *Type) *Type {
		m := part.members.get()
		return u.union(keys.Flags&^Subtype, lists.Map(keys.Parts(), func(key *Type) *Type {
			member := m.Get(key.Value)
			if i := slices.IndexFunc(part.Places, func(place *Member) bool { return place.Name == key.Value }); i >= 0 {
				member = part.Places[i]
			}
			switch {
			case key.Literal && member != nil && member.Optional:
				return u.union(0, member.typ.get(), Nothing)
			case key.Literal && member != nil:
				return member.typ.get()
			case m != nil && m.Index != nil && key.Kind != Opaque:
				return m.Index.typ.get()
			case part.Kind == Array && key.Kind == Number:
				return part.elem.get()
			}
			return u.opaque("%s", cmp.Or(part.Reason, key.Reason, "it takes the key "+ts.Quote(key.Value)+", which is not declared"))
		})...)
	})
}

// intersect is "a & b".
func (u *Universe) intersect(a, b *Type) *Type {
	// The order of the kinds puts first what says less about a value.
	low, high := a, b
	if a.Kind > b.Kind {
		low, high = b, a
	}
	switch u.steps++; {
	case u.steps > maxSteps:
		return tooLarge
	case a == b || low.Kind == Top:
		return high
	case a.Kind == Union && b.Kind == Union && a.Has(Object) && len(a.parts)*len(b.parts) > maxProduct:
		return u.opaque("it intersects two unions into more than %d types", maxProduct)
	case a.Kind == Union:
		return u.distribute(a, func(part *Type) *Type { return u.intersect(part, b) })
	case b.Kind == Union:
		return u.distribute(b, func(part *Type) *Type { return u.intersect(a, part) })
	case low.Kind == Any || low.Kind == Opaque && high.Kind <= NonPrimitive:
		return low
	case high.Kind == Object && (low.Kind == Object || low.Kind == Opaque):
		return u.intern(key{op: "intersection"}, []*Type{a, b}, func() *Type { return u.intersectObjects(a, b) })
	case low.Kind == Opaque:
		return u.union(Inexact, high)
	case low.Kind == NonPrimitive && !high.isPrimitive():
		return high
	case low.Kind == NonPrimitive || low.isNullish() && low.Kind != high.Kind:
		return Never
	case low.isPrimitive() && high.Kind == Object:
		return u.brand(low, high)
	case !high.isPrimitive():
		return u.union(Inexact, low)
	case a.Kind != b.Kind || a.Literal && b.Literal && a.Value != b.Value:
		return Never
	case b.Literal || a.Name == "" && !a.Literal:
		return b
	}
	return a
}

func (u *Universe) intersectObjects(a, b *Type) *Type {
	left, right := cmp.Or(a.members.get(), &Members{}), cmp.Or(b.members.get(), &Members{})
	var shared []*Member
	for _, x := range left.List() {
		y := right.Get(x.Name)
		if y == nil || x == y {
			continue
		}
		both := &Member{Symbol: Symbol{Name: x.Name, Decls: slices.Concat(x.Decls, y.Decls)}, Optional: x.Optional && y.Optional, Signatures: slices.Concat(x.Signatures, y.Signatures)}
		both.typ = u.later(func() *Type { return u.intersect(x.typ.get(), y.typ.get()) })
		// Two objects whose tags differ have no value in common.
		if shared = append(shared, both); !both.Optional && both.Signatures == nil && both.typ.get() == Never {
			return Never
		}
	}
	return u.object(func(m *Members) {
		m.include(a, false)
		m.include(b, false)
		m.Types, m.Open, m.Class = slices.Concat(left.Types, right.Types), left.Open || right.Open, left.Class || right.Class
		for _, member := range shared {
			m.set(member)
		}
	})
}

// brand is a primitive & an object, whose keys exist only for the compiler. A literal under a symbol names the brand.
func (u *Universe) brand(value, mark *Type) *Type {
	branded := *value
	for _, member := range mark.members.get().List() {
		if branded.branded = true; member.Has(ts.Computed) && member.typ.get().Kind == String && member.typ.get().Literal {
			branded.Name, branded.Args, branded.universe = member.typ.get().Value, nil, u
		}
	}
	return &branded
}

// extends is [Assignable] for a caller that holds the lock.
func (u *Universe) extends(from, to *Type) Answer {
	if from.Has(Any) {
		return Unknown // a conditional type then takes both branches
	}
	return (&relation{locked: true}).related(from, to)
}

// conditional is "A extends B ? C : D". Where A is a type parameter, each of its parts is tested apart.
func (sc scope) conditional(t ts.Type) *Type {
	choose := func(sc scope) *Type {
		switch sc.extends(sc.eval(t.Args[0]), sc.eval(t.Args[1])) {
		case Yes:
			return sc.eval(t.Args[2])
		case No:
			return sc.eval(t.Args[3])
		}
		sc.undecided = true
		return sc.union(Inexact, sc.eval(t.Args[2]), sc.eval(t.Args[3]))
	}
	param := sc.param(t.Args[0])
	if param == nil {
		return choose(sc)
	}
	return sc.union(param.Flags&^Subtype, lists.Map(param.Parts(), func(part *Type) *Type { return choose(sc.with(t.Args[0].Name, sc.partOf(param, part))) })...)
}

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
		for _, member := range old.List() {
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

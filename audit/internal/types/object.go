package types

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/memo"
)

// Members are the members of an object type.
type Members struct {
	// Index is the index signature, or nil.
	Index *Member
	// Incomplete says why there may be more.
	Incomplete string
	// Types names the classes and interfaces whose members these are, without their bases.
	Types []string
	// Open is set for an interface, to which plugins can add, and Class for an instance of a class.
	Open, Class bool

	slots  []*slot
	byName map[string]int
	// erased says that the compiler may see only the index signature, which is all that Omit leaves beside one.
	erased bool
}

// A Member is a property, or a method with all its overloads.
type Member struct {
	Symbol
	Optional bool
	// Signatures are those of the declarations that can be called.
	Signatures []*Signature

	typ *lazy[*Type]
}

// A slot holds a member. One that is declared is made when it is first asked for, as a project uses few of a service's.
type slot struct {
	name string
	made atomic.Pointer[Member]
	// syntax is the declaration, which is written in a scope and merges with those of the earlier slot, if there is one.
	syntax  *ts.Decl
	in      *scope
	earlier *slot
}

// member returns the member. The nil slot has none.
func (s *slot) member() *Member {
	if s == nil {
		return nil
	}
	if s.made.Load() == nil {
		s.made.CompareAndSwap(nil, s.in.member(s.earlier.member(), s.in.in.Member(s.syntax)))
	}
	return s.made.Load()
}

// Type returns what the member holds where it is present.
func (m *Member) Type() *Type { return m.typ.force() }

// Has reports whether the member's first declaration has any of the flags.
func (m *Member) Has(flags ts.Flags) bool { return len(m.Decls) > 0 && m.Decls[0].Syntax().Has(flags) }

// List returns the members in the order of the source, with what is inherited first. Call signatures
// are the member with the empty name, and construct signatures the member "constructor".
func (m *Members) List() []*Member { return lists.Map(m.slots, (*slot).member) }

// Len returns the number of members.
func (m *Members) Len() int { return len(m.slots) }

// Get returns the member with a name, or nil. The nil *Members has none.
func (m *Members) Get(name string) *Member { return m.slot(name).member() }

func (m *Members) slot(name string) *slot {
	if m == nil || m.byName[name] == 0 {
		return nil
	}
	return m.slots[m.byName[name]-1]
}

// set adds a member, in place of the one with its name.
func (m *Members) set(member *Member) {
	s := &slot{name: member.Name}
	s.made.Store(member)
	m.put(s)
}

func (m *Members) put(s *slot) {
	if at := m.byName[s.name]; at > 0 {
		m.slots[at-1] = s
	} else {
		m.slots = append(m.slots, s)
		m.byName[s.name] = len(m.slots)
	}
}

func (m *Members) doubt(reason string) { m.Incomplete = cmp.Or(m.Incomplete, reason) }

// include adds the members of an object type. They take the place of those with their names only if override is set.
func (m *Members) include(t *Type, override bool) {
	other := t.members.get()
	if other == nil {
		m.doubt(cmp.Or(t.Reason, "it is made from a type that is no plain object"))
		return
	}
	if m.slots == nil && other.slots != nil {
		m.slots, m.byName = slices.Clone(other.slots), maps.Clone(other.byName)
	} else {
		for _, s := range other.slots {
			if override || m.slot(s.name) == nil {
				m.put(s)
			}
		}
	}
	m.Index, m.erased = cmp.Or(other.Index, m.Index), m.erased || other.erased
	m.doubt(other.Incomplete)
}

// object returns an object type whose members fill lists when they are first needed.
func (u *Universe) object(fill func(*Members)) *Type {
	return &Type{Kind: Object, members: &lazy[*Members]{universe: u, value: &Members{Incomplete: circular.Reason}, compute: func() *Members {
		m := &Members{byName: map[string]int{}}
		fill(m)
		return m
	}}}
}

// inline returns members that have no place but that of the scope's declaration.
func (sc scope) inline(members ...ts.Decl) []ts.Decl {
	members = slices.Clone(members)
	for i := range members {
		members[i].Line = sc.in.Syntax().Line
	}
	return members
}

func anyMember(*ts.Decl) bool { return true }

func isStatic(d *ts.Decl) bool { return d.Has(ts.Static) || d.Kind == ts.Constructor }

// declare adds those members of the scope's declaration that keep accepts. Members with one name merge.
func (sc scope) declare(m *Members, members []ts.Decl, keep func(*ts.Decl) bool) {
	for i := range members {
		switch d := &members[i]; {
		case !keep(d), d.Kind == ts.IndexSignature && strings.HasSuffix(d.Name, ": symbol]"): // only keys that are strings count
		case d.Kind == ts.IndexSignature:
			m.Index = sc.member(nil, sc.in.Member(d))
		default:
			m.put(&slot{name: d.Name, syntax: d, in: &sc, earlier: m.slot(d.Name)})
		}
	}
}

// member returns the member that d declares, merged with its earlier declarations, if there are any.
func (sc scope) member(earlier *Member, d Decl) *Member {
	m := &Member{Symbol: Symbol{Name: d.Syntax().Name}, Optional: d.Syntax().Has(ts.Optional)}
	if earlier != nil {
		*m = *earlier
	}
	held := m.typ
	if m.Decls, sc.in = append(slices.Clip(m.Decls), d), d; d.Syntax().Has(ts.Callable) {
		m.Signatures = append(slices.Clip(m.Signatures), sc.signature(nil))
	}
	m.typ = sc.later(func() *Type {
		if m.Signatures != nil {
			return sc.object(func(function *Members) {
				function.set(&Member{Symbol: Symbol{Decls: lists.Map(m.Signatures, (*Signature).Decl)}, Signatures: m.Signatures, typ: m.typ})
				// A function expression may be cast, or be given properties later.
				if d.Syntax().Type == "" && (d.Syntax().Kind == ts.Variable || d.Syntax().Kind == ts.Property) {
					function.doubt("the type of " + m.Name + " is inferred")
				}
			})
		}
		// The Host and the Client each give some members of Context a type of their own.
		return sc.union(0, held.get(), sc.held())
	})
	return m
}

// declareInstance lists the members of a class, an interface or an alias of one object type.
func (sc scope) declareInstance(m *Members, symbol Symbol, args []*Type, defaults bool) {
	symbol = sc.resolver.Merge(symbol)
	m.doubt(symbol.Doubt)
	own := sc.object(func(own *Members) {
		for _, decl := range slices.DeleteFunc(slices.Clone(symbol.Decls), func(d Decl) bool { return !declaresType(d) }) {
			d, inner := decl.Syntax(), sc.enter(decl, args, defaults)
			m.Types, m.Open, m.Class = append(m.Types, d.Name), m.Open || d.Kind == ts.Interface, m.Class || d.Kind == ts.Class
			inner.declare(own, d.Members, func(member *ts.Decl) bool { return d.Kind != ts.Class || !isStatic(member) })
			for _, text := range d.Bases {
				inner.inherit(m, text)
			}
		}
	})
	m.include(own, true)
}

// inherit adds the members of a base of the scope's declaration.
func (sc scope) inherit(m *Members, text string) {
	isClass := sc.in.Syntax().Kind == ts.Class
	for _, base := range sc.text(text).Parts() {
		if isClass && isErrorClass(base) {
			base = sc.eval(ts.Type{Kind: ts.ObjectType, Members: errorMembers})
		}
		if m.include(base, false); !isClass && base.Kind == Object && base.members.get().Len() == 0 && m.Index == nil {
			m.doubt("what a build generates adds to " + text)
		}
	}
}

// A Signature is one overload of a function.
type Signature struct {
	outer scope
	// types has the parameters' types, and then the result's.
	types *lazy[[]*lazy[*Type]]
	given memo.Map[string, *Signature] // see [Signature.Given]
}

// signature returns the signature that is the scope's declaration, given some of its type arguments.
func (sc scope) signature(args []*Type) *Signature {
	return &Signature{outer: sc, types: &lazy[[]*lazy[*Type]]{universe: sc.Universe, compute: func() []*lazy[*Type] {
		d, inner := sc.in.Syntax(), sc.enter(sc.in, args, false)
		params := lists.Map(d.Params, func(p ts.Param) *lazy[*Type] { return sc.later(func() *Type { return inner.text(p.Type) }) })
		return append(params, sc.later(func() *Type {
			if d.Returns == "" && d.Has(ts.Async) {
				return &Type{Kind: Promise, elem: sc.later(func() *Type { return Inferred })}
			}
			return inner.text(d.Returns)
		}))
	}}}
}

// Signature returns the signature of a declaration that can be called.
func (u *Universe) Signature(d Decl) *Signature { return scope{Universe: u, in: d}.signature(nil) }

// Decl returns the declaration.
func (s *Signature) Decl() Decl { return s.outer.in }

// Syntax returns the declaration as it is written.
func (s *Signature) Syntax() *ts.Decl { return s.outer.in.Syntax() }

// Param returns the type of the argument at a position. It is opaque for one that is not declared by itself.
func (s *Signature) Param(i int) *Type {
	if params := s.Syntax().Params; i >= len(params) || params[i].Rest {
		return Inferred
	}
	return s.types.force()[i].force()
}

// Result returns the type of what a call gives.
func (s *Signature) Result() *Type { return s.types.force()[len(s.Syntax().Params)].force() }

// Given returns the signature for a call whose arguments at some positions are known strings. A type
// parameter that is the whole type of such an argument stands for that string.
func (s *Signature) Given(arguments map[int]string) *Signature {
	d := s.Syntax()
	if d.TypeParams == "" || len(arguments) == 0 {
		return s
	}
	return s.given.Get(fmt.Sprintf("%#v", arguments), func() *Signature {
		defer s.outer.lock().Unlock()
		return s.outer.signature(lists.Map(ts.ParseTypeParams(d.TypeParams), func(p ts.TypeParam) *Type {
			if text, ok := arguments[slices.IndexFunc(d.Params, func(q ts.Param) bool { return q.Type == p.Name })]; ok {
				return s.outer.literal(String, text)
			}
			return nil
		}))
	})
}

package compat

import (
	"cmp"
	"strings"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/source"
)

// A release follows a project's chains through the declarations of one commit.
type release struct {
	*surface.Surface
	// name is the commit's version if it is tagged with it, and else its short id.
	name string
	// base is the release whose services settle which side a file is on.
	base     *release
	targets  map[*usage.Ref]*target
	contexts map[string]surface.Table
	types    map[string]tsread.Type
	rowFiles map[string]string
	rowsRead bool
}

func newRelease(s *surface.Surface) *release {
	r := &release{Surface: s, targets: map[*usage.Ref]*target{}, contexts: map[string]surface.Table{}, types: map[string]tsread.Type{}}
	tag, _ := catalog.ReleaseTag(s.Commit) // the id will do
	r.name, r.base = cmp.Or(strings.TrimPrefix(tag, source.ReleasePrefix), s.Commit.ID[:12]), r
	return r
}

// A target is what a ref leads to in one commit: a symbol or, for the result of
// a call and the like, a type. The nil *target is where the chain could not be
// followed so far.
type target struct {
	surface.Symbol
	// among is the table in which the symbol was looked up.
	among surface.Table
	// instance says that the symbol is a type, and the target a value of it.
	instance bool
	// typ is the target's type, if it has no symbol. The declaration in writes it.
	typ *tsread.Type
	in  surface.Decl
}

func (t *target) present() bool { return t != nil && t.Present() }
func (t *target) absent() bool  { return t != nil && t.Absent() }

func lookUp(table surface.Table, name string) *target {
	return &target{Symbol: table.Get(name), among: table}
}

func ofType(in surface.Decl, t tsread.Type) *target {
	if t.Text == "" {
		return nil
	}
	return &target{Symbol: surface.Symbol{Status: surface.Status{State: ledger.Present}}, typ: &t, in: in}
}

// resolve returns what ref leads to. The nil *release knows nothing.
func (r *release) resolve(ref *usage.Ref) *target {
	if r == nil {
		return nil
	}
	t, done := r.targets[ref]
	if !done {
		if ref.Of == nil {
			t = r.root(ref)
		} else if of := r.resolve(ref.Of); of.present() {
			t = r.step(ref, of)
		}
		r.targets[ref] = t
	}
	return t
}

func (r *release) root(ref *usage.Ref) *target {
	switch ref.Op {
	case usage.Module, usage.Row:
		return &target{Symbol: surface.Symbol{Status: r.Entry(ref.Name).Status, Name: ref.Name}}
	case usage.Dependency:
		_, status := r.Package(ref.Name)
		return &target{Symbol: surface.Symbol{Status: status, Name: ref.Name}}
	case usage.Inject, usage.Service, usage.Lookup:
		return lookUp(r.context(r.base.sideOf(ref)), ref.Name)
	case usage.Listen, usage.Emit:
		return lookUp(r.Events(""), ref.Name)
	case usage.Record:
		return lookUp(r.Records(), ref.Name)
	case usage.Slot:
		return lookUp(r.Slots(), ref.Name)
	}
	return nil
}

func (r *release) context(side string) surface.Table {
	table, ok := r.contexts[side]
	if !ok {
		table = r.Context(side)
		r.contexts[side] = table
	}
	return table
}

// sideOf returns the side on which to look for a service: that of its file,
// unless only the other side has it.
func (r *release) sideOf(service *usage.Ref) string {
	own, other := ledger.Host, ledger.Client
	if service.File.Side == usage.Client {
		own, other = other, own
	}
	if !r.context(own).Get(service.Name).Present() && r.context(other).Get(service.Name).Present() {
		return other
	}
	return own
}

func (r *release) step(ref *usage.Ref, of *target) *target {
	switch ref.Op {
	case usage.Member:
		if ref.IsImport() {
			return &target{Symbol: r.Export(ref.Of.Name, ref.Name)}
		}
		if table, ok := r.members(of); ok {
			return lookUp(table, ref.Name)
		}
		if r.unwrap(of, usage.Element) != nil {
			return &target{Symbol: surface.Symbol{Status: of.Status}} // a method of lists
		}
	case usage.Instance, usage.New:
		return &target{Symbol: of.Symbol, instance: true}
	case usage.Literal:
		return of
	case usage.Await:
		return cmp.Or(r.unwrap(of, usage.Await), of)
	case usage.Element:
		return r.unwrap(of, usage.Element)
	case usage.Call:
		return r.result(ref)
	case usage.Parameter:
		return r.parameter(ref, of)
	}
	return nil
}

func (r *release) parse(text string) tsread.Type {
	t, ok := r.types[text]
	if !ok {
		t = tsread.ParseType(text)
		r.types[text] = t
	}
	return t
}

// typeOf returns the type of a target and the declaration that writes it. It
// returns false where there is not exactly one.
func (r *release) typeOf(t *target) (surface.Decl, tsread.Type, bool) {
	switch {
	case t.typ != nil:
		return t.in, *t.typ, true
	case len(t.Decls) == 1 && t.Decls[0].Type != "" && t.instance == (t.Decls[0].Kind == tsread.Alias):
		return t.Decls[0], r.parse(t.Decls[0].Type), true
	}
	return surface.Decl{}, tsread.Type{}, false
}

// unwrap returns what a promise gives or a list holds, or nil if t is not one.
func (r *release) unwrap(t *target, op usage.Op) *target {
	if t == nil {
		return nil
	}
	if in, typ, ok := r.typeOf(t); ok {
		if wrapper, inner := usage.Peel(typ); wrapper == op {
			return ofType(in, inner)
		}
	}
	return nil
}

// members returns the members of a target, unless it is a promise or a list.
func (r *release) members(t *target) (surface.Table, bool) {
	in, typ, typed := r.typeOf(t)
	if wrapper, _ := usage.Peel(typ); typed && wrapper != 0 {
		return surface.Table{}, false
	}
	switch {
	case t.typ != nil:
		return r.MembersOf(in, typ), true
	case t.instance:
		return r.Members(t.Symbol), true
	}
	return r.Statics(t.Symbol), true
}

package judge

import (
	"cmp"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/git"
)

// A Release follows a project's chains through the declarations of one commit.
type Release struct {
	*harness.Surface
	// Name is the commit's version if it is tagged with it, and else its short id.
	Name string
	// base is the release whose services settle which side a file is on.
	base     *Release
	targets  map[*project.Ref]*target
	contexts map[string]harness.Table
	types    map[string]ts.Type
	rowFiles map[string]string
	rowsRead bool
	offers   offers
}

// NewRelease returns a release that remembers where each ref led. It is not safe for concurrent use.
func NewRelease(s *harness.Surface) *Release {
	r := &Release{Surface: s, targets: map[*project.Ref]*target{}, contexts: map[string]harness.Table{}, types: map[string]ts.Type{}}
	tag, _ := catalog.ReleaseTag(s.Commit) // the id will do
	r.Name, r.base = cmp.Or(strings.TrimPrefix(tag, git.ReleasePrefix), s.Commit.ID[:12]), r
	return r
}

// A target is what a ref leads to in one commit: a symbol or, for the result of
// a call and the like, a type. The nil *target is where the chain could not be
// followed so far.
type target struct {
	harness.Symbol
	// among is the table in which the symbol was looked up.
	among harness.Table
	// instance says that the symbol is a type, and the target a value of it.
	instance bool
	// typ is the target's type, if it has no symbol. The declaration in writes it.
	typ *ts.Type
	in  harness.Decl
}

func (t *target) decls() []harness.Decl {
	if t == nil {
		return nil
	}
	return t.Decls
}

func (t *target) present() bool { return t != nil && t.Present() }
func (t *target) absent() bool  { return t != nil && t.Absent() }

func lookUp(table harness.Table, name string) *target {
	return &target{Symbol: table.Get(name), among: table}
}

func ofType(in harness.Decl, t ts.Type) *target {
	if t.Text == "" {
		return nil
	}
	return &target{Symbol: harness.Symbol{Status: harness.Status{State: ledger.Present}}, typ: &t, in: in}
}

// resolve returns what ref leads to. The nil *Release knows nothing.
func (r *Release) resolve(ref *project.Ref) *target {
	if r == nil {
		return nil
	}
	t, done := r.targets[ref]
	if !done {
		switch t = r.offered(ref); {
		case t != nil:
		case ref.Of == nil:
			t = r.root(ref)
		case r.resolve(ref.Of).present():
			t = r.step(ref, r.resolve(ref.Of))
		}
		r.targets[ref] = t
	}
	return t
}

func (r *Release) root(ref *project.Ref) *target {
	switch ref.Op {
	case project.Module, project.Row:
		return &target{Symbol: harness.Symbol{Status: r.Entry(ref.Name).Status, Name: ref.Name}}
	case project.Dependency:
		_, status := r.Package(ref.Name)
		return &target{Symbol: harness.Symbol{Status: status, Name: ref.Name}}
	case project.Inject, project.Service, project.Lookup:
		return lookUp(r.context(r.base.sideOf(ref)), ref.Name)
	case project.Listen, project.Emit:
		return lookUp(r.Events(""), ref.Name)
	case project.Record:
		return lookUp(r.Records(), ref.Name)
	case project.Slot:
		return lookUp(r.Slots(), ref.Name)
	}
	return nil
}

func (r *Release) context(side string) harness.Table {
	table, ok := r.contexts[side]
	if !ok {
		table = r.Context(side)
		r.contexts[side] = table
	}
	return table
}

// sideOf returns the side on which to look for a service: that of its file,
// unless only the other side has it.
func (r *Release) sideOf(service *project.Ref) string {
	own, other := ledger.Host, ledger.Client
	if service.File.Side == project.Client {
		own, other = other, own
	}
	if !r.context(own).Get(service.Name).Present() && r.context(other).Get(service.Name).Present() {
		return other
	}
	return own
}

func (r *Release) step(ref *project.Ref, of *target) *target {
	switch ref.Op {
	case project.Member:
		if ref.IsImport() {
			return &target{Symbol: r.Export(ref.Of.Name, ref.Name)}
		}
		if table, ok := r.members(of); ok {
			return lookUp(table, ref.Name)
		}
		if r.unwrap(of, project.Element) != nil {
			return &target{Symbol: harness.Symbol{Status: of.Status}} // a method of lists
		}
	case project.Instance, project.New:
		return &target{Symbol: of.Symbol, instance: true}
	case project.Literal:
		return of
	case project.Await:
		return cmp.Or(r.unwrap(of, project.Await), of)
	case project.Element:
		return r.unwrap(of, project.Element)
	case project.Call:
		return r.result(ref)
	case project.Parameter:
		return r.parameter(ref, of)
	}
	return nil
}

func (r *Release) parse(text string) ts.Type {
	t, ok := r.types[text]
	if !ok {
		t = ts.ParseType(text)
		r.types[text] = t
	}
	return t
}

// typeOf returns the type of a target and the declaration that writes it. It
// returns false where there is not exactly one.
func (r *Release) typeOf(t *target) (harness.Decl, ts.Type, bool) {
	switch {
	case t.typ != nil:
		return t.in, *t.typ, true
	case len(t.Decls) == 1 && t.Decls[0].Type != "" && t.instance == (t.Decls[0].Kind == ts.Alias):
		return t.Decls[0], r.parse(t.Decls[0].Type), true
	}
	return harness.Decl{}, ts.Type{}, false
}

// unwrap returns what a promise gives or a list holds, or nil if t is not one.
func (r *Release) unwrap(t *target, op project.Op) *target {
	if t == nil {
		return nil
	}
	if in, typ, ok := r.typeOf(t); ok {
		if wrapper, inner := project.Peel(typ); wrapper == op {
			return ofType(in, inner)
		}
	}
	return nil
}

// members returns the members of a target, unless it is a promise or a list.
func (r *Release) members(t *target) (harness.Table, bool) {
	in, typ, typed := r.typeOf(t)
	if wrapper, _ := project.Peel(typ); typed && wrapper != 0 {
		return harness.Table{}, false
	}
	switch {
	case t.typ != nil:
		return r.MembersOf(in, typ), true
	case t.instance:
		return r.Members(t.Symbol), true
	}
	return r.Statics(t.Symbol), true
}

// Unreadable says why some of the commit's sources are unknown, or is empty.
func (r *Release) Unreadable() report.Text {
	if _, reason := r.Sources(); reason != "" {
		return report.Textf("not all of %s could be read: %s", r.Name, reason)
	}
	return report.Text{}
}

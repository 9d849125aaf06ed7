package resolve

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
)

// A Target is what a ref leads to in one commit: a symbol or, for the result of
// a call and the like, a value with no name. The nil *Target is where the chain
// could not be followed so far.
type Target struct {
	harness.Symbol
	// Among is the table in which the symbol was looked up.
	Among harness.Table
	// value is what the target may be. For a symbol, [Release.ValueOf] works it out when it is needed.
	value []variant
	// owners are the variants of which the symbol is a member.
	owners []variant
}

// Declarations returns those of the symbol, or nil.
func (t *Target) Declarations() []harness.Decl {
	if t == nil {
		return nil
	}
	return t.Decls
}

// Found reports whether the commit is known to have the target.
func (t *Target) Found() bool { return t != nil && t.Present() }

// Missing reports whether the commit is known to lack the target.
func (t *Target) Missing() bool { return t != nil && t.Absent() }

// LookUp returns the target that a table has under a name.
func LookUp(table harness.Table, name string) *Target {
	return &Target{Symbol: table.Get(name), Among: table}
}

// nameless returns the target that may be any of the variants.
func nameless(value []variant) *Target {
	if value == nil {
		value = anything
	}
	return &Target{Symbol: harness.Symbol{Status: harness.Status{State: ledger.Present}}, value: value}
}

// ValueOf returns what a target may be.
func (r *Release) ValueOf(t *Target) []variant {
	switch {
	case !t.Found():
		return anything
	case t.value != nil:
	case t.owners != nil:
		t.value = r.property(t.owners, t.Name)
	default:
		t.value = r.held(t.Symbol, nil)
	}
	return t.value
}

func (r *Release) step(ref *project.Ref, of *Target) *Target {
	switch ref.Op {
	case project.Member:
		if ref.IsImport() {
			return &Target{Symbol: r.Export(ref.Of.Name, ref.Name)}
		}
		return r.member(of, ref.Name)
	case project.Instance, project.New:
		if slices.ContainsFunc(of.Decls, func(d harness.Decl) bool { return d.Kind == ts.Property }) {
			return nil
		}
		return &Target{Symbol: of.Symbol, value: r.instances(of.Symbol, nil)}
	case project.Literal:
		return of
	case project.Compare:
		compared := nameless(r.ValueOf(of))
		compared.owners = of.owners
		return compared
	case project.Narrow:
		return r.narrowed(ref, of)
	case project.Await:
		return r.Awaited(of)
	case project.Element:
		return r.element(of)
	case project.Call:
		return r.result(ref)
	case project.Parameter:
		return r.parameter(ref, of)
	}
	return nil
}

func (r *Release) member(of *Target, name string) *Target {
	if table, ok := r.members(of); ok {
		t := LookUp(table, name)
		t.owners = r.ValueOf(of)
		return t
	}
	if r.element(of) != nil {
		return nameless(nil) // a method of lists
	}
	return nil
}

// narrowed returns the variants of a target that pass a test.
func (r *Release) narrowed(ref *project.Ref, of *Target) *Target {
	if ref.Of.Op == project.Record {
		data := harness.Symbol{Status: of.Status, Name: "data", Decls: of.Decls}
		return nameless([]variant{objectWith(harness.Table{Symbols: []harness.Symbol{data}, Incomplete: "only a record's data is known"}, nil)})
	}
	if left := r.narrow(r.ValueOf(of), ref.Field, ref.Name); len(left) > 0 {
		return nameless(left)
	}
	return nil // the comparison is what fails
}

func (r *Release) Awaited(of *Target) *Target {
	value := r.ValueOf(of)
	if !slices.ContainsFunc(value, func(v variant) bool { return v.form == project.PromiseForm }) {
		return of
	}
	promised := r.inside(value, project.PromiseForm)
	return nameless(append(promised, slices.DeleteFunc(slices.Clone(value), func(v variant) bool { return v.form == project.PromiseForm })...))
}

// element returns what a list holds, or nil if t is not one.
func (r *Release) element(t *Target) *Target {
	if inner := r.inside(r.ValueOf(t), project.ListForm); inner != nil {
		return nameless(inner)
	}
	return nil
}

// members returns the members of a target, unless it is a promise or a list.
func (r *Release) members(t *Target) (harness.Table, bool) {
	value := r.ValueOf(t)
	if !slices.ContainsFunc(value, variant.hasMembers) && slices.ContainsFunc(value, func(v variant) bool { return v.inner.Text != "" }) {
		return harness.Table{}, false
	}
	return r.tableOf(value), true
}

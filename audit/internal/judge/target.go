package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
)

// A target is what a ref leads to in one commit: a symbol or, for the result of
// a call and the like, a value with no name. The nil *target is where the chain
// could not be followed so far.
type target struct {
	harness.Symbol
	// among is the table in which the symbol was looked up.
	among harness.Table
	// value is what the target may be. For a symbol, [Release.valueOf] works it out when it is needed.
	value []variant
	// owners are the variants of which the symbol is a member.
	owners []variant
}

func (t *target) decls() []harness.Decl {
	if t == nil {
		return nil
	}
	return t.Decls
}

func (t *target) present() bool { return t != nil && t.Present() }

func (t *target) absent() bool { return t != nil && t.Absent() }

func lookUp(table harness.Table, name string) *target {
	return &target{Symbol: table.Get(name), among: table}
}

// nameless returns the target that may be any of the variants.
func nameless(value []variant) *target {
	if value == nil {
		value = anything
	}
	return &target{Symbol: harness.Symbol{Status: harness.Status{State: ledger.Present}}, value: value}
}

// valueOf returns what a target may be.
func (r *Release) valueOf(t *target) []variant {
	switch {
	case !t.present():
		return anything
	case t.value != nil:
	case t.owners != nil:
		t.value = r.property(t.owners, t.Name)
	default:
		t.value = r.held(t.Symbol, nil)
	}
	return t.value
}

func (r *Release) step(ref *project.Ref, of *target) *target {
	switch ref.Op {
	case project.Member:
		if ref.IsImport() {
			return &target{Symbol: r.Export(ref.Of.Name, ref.Name)}
		}
		return r.member(of, ref.Name)
	case project.Instance, project.New:
		if slices.ContainsFunc(of.Decls, func(d harness.Decl) bool { return d.Kind == ts.Property }) {
			return nil
		}
		return &target{Symbol: of.Symbol, value: r.instances(of.Symbol, nil)}
	case project.Literal:
		return of
	case project.Compare:
		compared := nameless(r.valueOf(of))
		compared.owners = of.owners
		return compared
	case project.Narrow:
		return r.narrowed(ref, of)
	case project.Await:
		return r.awaited(of)
	case project.Element:
		return r.element(of)
	case project.Call:
		return r.result(ref)
	case project.Parameter:
		return r.parameter(ref, of)
	}
	return nil
}

func (r *Release) member(of *target, name string) *target {
	if table, ok := r.members(of); ok {
		t := lookUp(table, name)
		t.owners = r.valueOf(of)
		return t
	}
	if r.element(of) != nil {
		return nameless(nil) // a method of lists
	}
	return nil
}

// narrowed returns the variants of a target that pass a test.
func (r *Release) narrowed(ref *project.Ref, of *target) *target {
	if ref.Of.Op == project.Record {
		data := harness.Symbol{Status: of.Status, Name: "data", Decls: of.Decls}
		return nameless([]variant{objectWith(harness.Table{Symbols: []harness.Symbol{data}, Incomplete: "only a record's data is known"}, nil)})
	}
	if left := r.narrow(r.valueOf(of), ref.Field, ref.Name); len(left) > 0 {
		return nameless(left)
	}
	return nil // the comparison is what fails
}

func (r *Release) awaited(of *target) *target {
	value := r.valueOf(of)
	if !slices.ContainsFunc(value, func(v variant) bool { return v.form == project.PromiseForm }) {
		return of
	}
	promised := r.inside(value, project.PromiseForm)
	return nameless(append(promised, slices.DeleteFunc(slices.Clone(value), func(v variant) bool { return v.form == project.PromiseForm })...))
}

// element returns what a list holds, or nil if t is not one.
func (r *Release) element(t *target) *target {
	if inner := r.inside(r.valueOf(t), project.ListForm); inner != nil {
		return nameless(inner)
	}
	return nil
}

// members returns the members of a target, unless it is a promise or a list.
func (r *Release) members(t *target) (harness.Table, bool) {
	value := r.valueOf(t)
	if !slices.ContainsFunc(value, variant.hasMembers) && slices.ContainsFunc(value, func(v variant) bool { return v.inner.Text != "" }) {
		return harness.Table{}, false
	}
	return r.tableOf(value), true
}

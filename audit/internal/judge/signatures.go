package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
)

// signatures returns the overloads of what a Call or a New calls.
func (r *Release) signatures(call *project.Ref) []harness.Decl {
	if r == nil {
		return nil
	}
	if call.Op == project.New {
		return r.overloads(r.resolve(call.Of), "constructor")
	}
	return r.overloads(r.resolve(call.Of), "")
}

// overloads returns the signatures of a function, or else those of its member with that name.
func (r *Release) overloads(t *target, member string) []harness.Decl {
	if !t.present() {
		return nil
	}
	callable := slices.DeleteFunc(slices.Clone(t.Decls), func(d harness.Decl) bool { return !d.Has(ts.Callable) })
	if len(callable) > 0 && member == "" {
		return callable
	}
	table, _ := r.members(t)
	return table.Get(member).Decls
}

// fitting returns the overloads that take as many arguments as call has.
func (r *Release) fitting(call *project.Ref) []harness.Decl {
	return slices.DeleteFunc(slices.Clone(r.signatures(call)), func(d harness.Decl) bool {
		least, most := d.Arity()
		return len(call.Args) < least && !call.Spread || most >= 0 && len(call.Args) > most
	})
}

// list returns the list on which call calls a method, or nil.
func (r *Release) list(call *project.Ref) *target {
	if call.Op == project.Call && call.Of.Op == project.Member {
		if list := r.resolve(call.Of.Of); r.unwrap(list, project.Element) != nil {
			return list
		}
	}
	return nil
}

func (r *Release) result(call *project.Ref) *target {
	if list := r.list(call); list != nil {
		switch call.Of.Name {
		case "find", "findLast", "at":
			return r.unwrap(list, project.Element)
		case "filter", "slice", "toReversed", "toSorted":
			return list
		}
		return &target{Symbol: harness.Symbol{Status: list.Status}}
	}
	fit := r.fitting(call)
	if len(fit) == 0 {
		return nil
	}
	if fit[0].Returns == "" || slices.ContainsFunc(fit, func(d harness.Decl) bool { return d.Returns != fit[0].Returns }) {
		return &target{Symbol: harness.Symbol{Status: harness.Status{State: ledger.Present}}}
	}
	return ofType(fit[0], r.parse(fit[0].Returns))
}

// parameter returns a parameter of a listener or a callback.
func (r *Release) parameter(ref *project.Ref, of *target) *target {
	if ref.Of.Op == project.Listen {
		return r.parameterOf(r.overloads(of, ""), ref.Index)
	}
	if list := r.list(ref.Of); list != nil && ref.Index == 0 && project.VisitsElements(ref.Of.Of.Name) {
		return r.unwrap(list, project.Element)
	}
	callback := of
	if ref.Of.Op != project.Literal {
		callback = r.parameterOf(r.fitting(ref.Of), ref.Argument)
	}
	if callback != nil && ref.Name != "" {
		table, _ := r.members(callback)
		callback = lookUp(table, ref.Name)
	}
	return r.parameterOf(r.overloads(callback, ""), ref.Index)
}

// parameterOf returns a parameter of a function that has one signature.
func (r *Release) parameterOf(overloads []harness.Decl, index int) *target {
	if len(overloads) != 1 || index >= len(overloads[0].Params) || overloads[0].Params[index].Rest {
		return nil
	}
	return ofType(overloads[0], r.parse(overloads[0].Params[index].Type))
}

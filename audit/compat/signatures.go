package compat

import (
	"slices"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/audit/usage"
)

// signatures returns the overloads of what a Call or a New calls.
func (r *release) signatures(call *usage.Ref) []surface.Decl {
	if call.Op == usage.New {
		return r.overloads(r.resolve(call.Of), "constructor")
	}
	return r.overloads(r.resolve(call.Of), "")
}

// overloads returns the signatures of a function, or else those of its member with that name.
func (r *release) overloads(t *target, member string) []surface.Decl {
	if !t.present() {
		return nil
	}
	callable := slices.DeleteFunc(slices.Clone(t.Decls), func(d surface.Decl) bool { return !d.Has(tsread.Callable) })
	if len(callable) > 0 && member == "" {
		return callable
	}
	table, _ := r.members(t)
	return table.Get(member).Decls
}

// fitting returns the overloads that take as many arguments as call has.
func (r *release) fitting(call *usage.Ref) []surface.Decl {
	return slices.DeleteFunc(slices.Clone(r.signatures(call)), func(d surface.Decl) bool {
		least, most := d.Arity()
		return len(call.Args) < least && !call.Spread || most >= 0 && len(call.Args) > most
	})
}

// list returns the list on which call calls a method, or nil.
func (r *release) list(call *usage.Ref) *target {
	if call.Op == usage.Call && call.Of.Op == usage.Member {
		if list := r.resolve(call.Of.Of); r.unwrap(list, usage.Element) != nil {
			return list
		}
	}
	return nil
}

func (r *release) result(call *usage.Ref) *target {
	if list := r.list(call); list != nil {
		switch call.Of.Name {
		case "find", "findLast", "at":
			return r.unwrap(list, usage.Element)
		case "filter", "slice", "toReversed", "toSorted":
			return list
		}
		return &target{Symbol: surface.Symbol{Status: list.Status}}
	}
	fit := r.fitting(call)
	if len(fit) == 0 {
		return nil
	}
	if fit[0].Returns == "" || slices.ContainsFunc(fit, func(d surface.Decl) bool { return d.Returns != fit[0].Returns }) {
		return &target{Symbol: surface.Symbol{Status: surface.Status{State: ledger.Present}}}
	}
	return ofType(fit[0], r.parse(fit[0].Returns))
}

// parameter returns a parameter of a listener or a callback.
func (r *release) parameter(ref *usage.Ref, of *target) *target {
	if ref.Of.Op == usage.Listen {
		return r.parameterOf(r.overloads(of, ""), ref.Index)
	}
	if list := r.list(ref.Of); list != nil && ref.Index == 0 && usage.VisitsElements(ref.Of.Of.Name) {
		return r.unwrap(list, usage.Element)
	}
	callback := r.parameterOf(r.fitting(ref.Of), ref.Argument)
	if callback != nil && ref.Name != "" {
		table, _ := r.members(callback)
		callback = lookUp(table, ref.Name)
	}
	return r.parameterOf(r.overloads(callback, ""), ref.Index)
}

// parameterOf returns a parameter of a function that has one signature.
func (r *release) parameterOf(overloads []surface.Decl, index int) *target {
	if len(overloads) != 1 || index >= len(overloads[0].Params) || overloads[0].Params[index].Rest {
		return nil
	}
	return ofType(overloads[0], r.parse(overloads[0].Params[index].Type))
}

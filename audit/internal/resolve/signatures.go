package resolve

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// Signatures returns the overloads of what a Call or a New calls.
func (r *Release) Signatures(call *project.Ref) []harness.Decl {
	if r == nil {
		return nil
	}
	if call.Op == project.New {
		return r.overloads(r.Resolve(call.Of), "constructor")
	}
	return r.overloads(r.Resolve(call.Of), "")
}

// overloads returns the signatures of a function, or else those of its member with that name.
func (r *Release) overloads(t *Target, member string) []harness.Decl {
	if !t.Found() {
		return nil
	}
	table, _ := r.members(t)
	return table.Get(member).Decls
}

// boundOf returns what the type parameters in a function's signatures stand for.
func boundOf(function []variant) *bindings {
	var bound *bindings
	for _, v := range function {
		if v.form == project.FunctionForm && bound != nil && v.bound != bound {
			return nil
		} else if v.form == project.FunctionForm {
			bound = v.bound
		}
	}
	return bound
}

// boundIn returns what type parameters stand for in one call. One that is the whole type of an
// argument other than except stands for that argument, if it is a known string.
func (r *Release) boundIn(call *project.Ref, d harness.Decl, except int) *bindings {
	given := map[typeParam]typed{}
	for i, arg := range call.Args[:min(len(call.Args), len(d.Params))] {
		if name := d.Params[i].Type; i != except && len(arg.Texts) == 1 && !arg.Doubtful && d.HasTypeParam(name) {
			given[typeParam{d.Decl, name}] = literalType(arg.Texts[0])
		}
	}
	return boundOf(r.ValueOf(r.Resolve(call.Of))).with(given)
}

// Fitting returns the overloads that take as many arguments as call has.
func (r *Release) Fitting(call *project.Ref) []harness.Decl {
	return slices.DeleteFunc(slices.Clone(r.Signatures(call)), func(d harness.Decl) bool {
		least, most := d.Arity()
		return len(call.Args) < least && !call.Spread || most >= 0 && len(call.Args) > most
	})
}

// list returns the list on which call calls a method, or nil.
func (r *Release) list(call *project.Ref) *Target {
	if call.Op == project.Call && call.Of.Op == project.Member {
		if list := r.Resolve(call.Of.Of); r.element(list) != nil {
			return list
		}
	}
	return nil
}

func (r *Release) result(call *project.Ref) *Target {
	if list := r.list(call); list != nil {
		switch call.Of.Name {
		case "find", "findLast", "at":
			return r.element(list)
		case "filter", "slice", "toReversed", "toSorted":
			return list
		}
		return nameless(nil)
	}
	fit := r.Fitting(call)
	if len(fit) == 0 {
		return nil
	}
	var results []variant
	for _, d := range fit {
		results = append(results, r.variants(typed{r.parse(d.Returns), d, r.boundIn(call, d, -1)})...)
	}
	return nameless(results)
}

// parameter returns a parameter of a listener or a callback.
func (r *Release) parameter(ref *project.Ref, of *Target) *Target {
	if list := r.list(ref.Of); list != nil && ref.Index == 0 && project.VisitsElements(ref.Of.Of.Name) {
		return r.element(list)
	}
	callback := r.ValueOf(of)
	if IsCall(ref.Of) {
		fit := r.Fitting(ref.Of)
		if len(fit) != 1 {
			return nil
		}
		callback = r.parameterOf(fit[0], r.boundIn(ref.Of, fit[0], -1), ref.Argument)
	}
	for name := range strings.FieldsFuncSeq(ref.Name, func(r rune) bool { return r == '.' }) {
		callback = r.property(callback, name)
	}
	signature, ok := r.onlySignature(callback)
	if !ok || ref.Index >= len(signature.Params) {
		return nil
	}
	return nameless(r.parameterOf(signature, boundOf(callback), ref.Index))
}

// parameterOf returns what a function takes at a position.
func (r *Release) parameterOf(d harness.Decl, bound *bindings, index int) []variant {
	if index >= len(d.Params) || slices.ContainsFunc(d.Params[:index+1], func(p ts.Param) bool { return p.Rest }) {
		return anything
	}
	return r.variants(typed{r.parse(d.Params[index].Type), d, bound})
}

// onlySignature returns the signature of a function that has no other.
func (r *Release) onlySignature(function []variant) (harness.Decl, bool) {
	signatures := r.tableOf(function).Get("").Decls
	if len(signatures) != 1 || slices.ContainsFunc(function, isUnknown) {
		return harness.Decl{}, false
	}
	return signatures[0], true
}

// Expected returns, for each overload, the members of the type of an argument, or of a Literal.
func (r *Release) Expected(ref *project.Ref, argument int) (all []harness.Table) {
	if !IsCall(ref) {
		return []harness.Table{r.tableOf(r.ValueOf(r.Resolve(ref)))}
	}
	for _, d := range r.Fitting(ref) {
		all = append(all, r.tableOf(r.parameterOf(d, r.boundIn(ref, d, argument), argument)))
	}
	return all
}

package resolve

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/types"
)

// Signatures returns the overloads of what a Call or a New calls.
func (r *Release) Signatures(call *project.Ref) []harness.Decl {
	if r == nil {
		return nil
	}
	members := r.MembersOf(r.ValueOf(r.Resolve(call.Of)))
	if call.Op == project.New {
		return members.Get("constructor").Decls
	}
	return members.Get("").Decls
}

// instantiate returns the overload d as a call has it, given the strings that it passes anywhere but at except.
func instantiate(call *project.Ref, d harness.Decl, except int) *types.Signature {
	given := map[int]string{}
	for i, arg := range call.Args {
		if i != except && len(arg.Texts) == 1 && arg.Doubt == project.Proved {
			given[i] = arg.Texts[0]
		}
	}
	return d.Overload().Given(given)
}

// ArgumentType returns what the overload d takes as one of a call's arguments.
func (r *Release) ArgumentType(call *project.Ref, d harness.Decl, index int) *types.Type {
	return instantiate(call, d, index).Param(index)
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
		if list := r.Resolve(call.Of.Of); r.element(r.ValueOf(list)) != nil {
			return list
		}
	}
	return nil
}

func (r *Release) result(call *project.Ref) *Target {
	if list := r.list(call); list != nil {
		switch call.Of.Name {
		case "find", "findLast", "at":
			return r.element(r.ValueOf(list))
		case "filter", "slice", "toReversed", "toSorted":
			return list
		}
		return nameless(nil)
	}
	fit := r.Fitting(call)
	if len(fit) == 0 {
		return nil
	}
	var results []*types.Type
	for _, d := range fit {
		results = append(results, instantiate(call, d, -1).Result())
	}
	return nameless(r.Types().Union(0, results...))
}

// parameter returns a parameter of a listener or a callback.
func (r *Release) parameter(ref *project.Ref, of *Target) *Target {
	if list := r.list(ref.Of); list != nil && ref.Index == 0 && project.VisitsElements(ref.Of.Of.Name) {
		return r.element(r.ValueOf(list))
	}
	callback := r.ValueOf(of)
	if IsCall(ref.Of) {
		fit := r.Fitting(ref.Of)
		if len(fit) != 1 {
			return nil
		}
		callback = instantiate(ref.Of, fit[0], -1).Param(ref.Argument)
	}
	for name := range strings.FieldsFuncSeq(ref.Name, func(r rune) bool { return r == '.' }) {
		callback = r.property(callback, name)
	}
	signature, ok := r.onlySignature(callback)
	if !ok || ref.Index >= len(signature.Params) {
		return nil
	}
	return nameless(signature.Overload().Param(ref.Index))
}

// onlySignature returns the signature of a function that has no other.
func (r *Release) onlySignature(function *types.Type) (harness.Decl, bool) {
	signatures := r.MembersOf(function).Get("").Decls
	if len(signatures) != 1 || slices.ContainsFunc(function.Parts(), hasAnyForm) {
		return harness.Decl{}, false
	}
	return signatures[0], true
}

// Expected returns, for each overload, the members of the type of an argument, or of a Literal.
func (r *Release) Expected(ref *project.Ref, argument int) (all []harness.Table) {
	if !IsCall(ref) {
		return []harness.Table{r.MembersOf(r.ValueOf(r.Resolve(ref)))}
	}
	for _, d := range r.Fitting(ref) {
		all = append(all, r.MembersOf(r.ArgumentType(ref, d, argument)))
	}
	return all
}

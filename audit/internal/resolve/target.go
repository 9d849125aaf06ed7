package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/lists"
)

// A Target is what a ref leads to in one commit: a symbol or, for the result of
// a call and the like, a value with no name. The nil *Target is where the chain
// could not be followed so far.
type Target struct {
	harness.Symbol
	// among gives the table in which the symbol was looked up, and may be nil.
	among func() harness.Table
	// value is the target's type. For a symbol, [Release.ValueOf] works it out when it is needed.
	value *types.Type
	// owner is the type of which the symbol is a member.
	owner *types.Type
}

// Among returns the table in which the symbol was looked up.
func (t *Target) Among() harness.Table {
	if t.among == nil {
		return harness.Table{}
	}
	return t.among()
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
	return &Target{Symbol: table.Get(name), among: func() harness.Table { return table }}
}

// nameless returns the target that has a type. A nil type is one that is not known.
func nameless(value *types.Type) *Target {
	return &Target{Symbol: harness.Symbol{Status: harness.Status{State: ledger.Present}}, value: cmp.Or(value, types.Inferred)}
}

// ValueOf returns the type of a target.
func (r *Release) ValueOf(t *Target) *types.Type {
	switch {
	case !t.Found():
		return types.Inferred
	case t.value != nil:
	case t.owner != nil:
		t.value = r.property(t.owner, t.Name)
	default:
		t.value = r.Surface.ValueOf(t.Symbol)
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
		return &Target{Symbol: of.Symbol, value: r.TypeOf(of.Symbol)}
	case project.Literal:
		return of
	case project.Compare:
		compared := nameless(r.ValueOf(of))
		compared.owner = of.owner
		return compared
	case project.Narrow:
		return r.narrowed(ref, of)
	case project.Await:
		return r.Awaited(of)
	case project.Element:
		return r.element(r.ValueOf(of))
	case project.Call:
		return r.result(ref)
	case project.Parameter:
		return r.parameter(ref, of)
	}
	return nil
}

func (r *Release) member(of *Target, name string) *Target {
	owner := r.ValueOf(of)
	// The methods of lists and promises are the language's.
	if owner.Has(types.Array, types.Promise) && !owner.Has(types.Object) && !slices.ContainsFunc(owner.Parts(), hasAnyForm) {
		if owner.Has(types.Array) {
			return nameless(nil)
		}
		return nil
	}
	return &Target{Symbol: r.MemberOf(owner, name), owner: owner, among: func() harness.Table { return r.MembersOf(owner) }}
}

// property returns the type of a property, over all the parts of a type that may have it.
func (r *Release) property(owner *types.Type, name string) *types.Type {
	var held []*types.Type
	for _, part := range owner.Parts() {
		if m := part.Members().Get(name); m != nil {
			held = append(held, m.Type())
		} else if owner.Flags&types.Subtype != 0 || !r.MemberOf(part, name).Absent() {
			held = append(held, types.Inferred)
		}
	}
	return r.Types().Union(0, held...)
}

// narrow returns the parts of a type whose property may be that string.
func (r *Release) narrow(t *types.Type, property, text string) *types.Type {
	return r.Types().Filter(t, func(part *types.Type) bool { return Allows(r.property(part, property), text) })
}

// narrowed returns what a target is where it passes a test.
func (r *Release) narrowed(ref *project.Ref, of *Target) *Target {
	if ref.Of.Op == project.Record && len(of.Decls) > 0 {
		return nameless(r.Types().Holder("data", of.Decls[0], r.ValueOf(of)))
	}
	if left := r.narrow(r.ValueOf(of), ref.Field, ref.Name); len(left.Parts()) > 0 {
		return nameless(left)
	}
	return nil // the comparison is what fails
}

// Awaited returns what awaiting a target gives.
func (r *Release) Awaited(of *Target) *Target {
	if !r.ValueOf(of).Has(types.Promise) {
		return of
	}
	return nameless(r.ValueOf(of).Awaited())
}

// element returns what the lists among the parts of a type hold, or nil if there are none.
func (r *Release) element(t *types.Type) *Target {
	isList := func(part *types.Type) bool { return part.Kind != types.Promise && part.Elem() != nil }
	if !slices.ContainsFunc(t.Parts(), isList) {
		return nil
	}
	return nameless(r.Types().Map(t, func(part *types.Type) *types.Type {
		if isList(part) {
			return part.Elem()
		} else if hasAnyForm(part) {
			return types.Inferred
		}
		return nil
	}))
}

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
	results := lists.Map(fit, func(d harness.Decl) *types.Type { return instantiate(call, d, -1).Result() })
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
	signatures := r.MemberOf(function, "").Decls
	if len(signatures) != 1 || slices.ContainsFunc(function.Parts(), hasAnyForm) {
		return harness.Decl{}, false
	}
	return signatures[0], true
}

// Expected returns, for each overload, the members of the type of an argument, or of a Literal.
func (r *Release) Expected(ref *project.Ref, argument int) []harness.Table {
	if !IsCall(ref) {
		return []harness.Table{r.MembersOf(r.ValueOf(r.Resolve(ref)))}
	}
	return lists.Map(r.Fitting(ref), func(d harness.Decl) harness.Table { return r.MembersOf(r.ArgumentType(ref, d, argument)) })
}

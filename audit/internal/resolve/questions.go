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

// IsCall reports whether ref calls or constructs something.
func IsCall(ref *project.Ref) bool { return ref.Op == project.Call || ref.Op == project.New }

// NamesService reports whether ref injects or reads a service.
func NamesService(ref *project.Ref) bool {
	return ref.Op == project.Inject || ref.Op == project.Service || ref.Op == project.Lookup
}

// KeyOf returns a property of an object literal, or nil.
func KeyOf(object project.Arg, name string) *project.Key {
	for i, key := range slices.Backward(object.Keys) {
		if key.Name == name {
			return &object.Keys[i]
		}
	}
	return nil
}

// AlwaysAsync reports whether every overload gives a promise.
func AlwaysAsync(overloads []harness.Decl) bool { return allReturnPromise(overloads, types.Yes) }

// NeverAsync reports whether no overload can give a promise.
func NeverAsync(overloads []harness.Decl) bool { return allReturnPromise(overloads, types.No) }

// WasSync reports whether none of the old overloads was declared to give a promise. A type that could
// not be evaluated may be one, unless it is what a new overload's promise gives.
func WasSync(old, now []harness.Decl) bool {
	return len(old) > 0 && !slices.ContainsFunc(old, func(was harness.Decl) bool {
		result := was.Overload().Result()
		return result.Has(types.Promise) || result.Has(types.Opaque) && !slices.ContainsFunc(now, func(is harness.Decl) bool {
			promised := is.Overload().Result().Awaited()
			return promised.Has(types.Opaque) && types.Assignable(result, promised) == types.Yes
		})
	})
}

func allReturnPromise(overloads []harness.Decl, answer types.Answer) bool {
	return len(overloads) > 0 && !slices.ContainsFunc(overloads, func(d harness.Decl) bool { return d.ReturnsPromise() != answer })
}

// OmitsOnlyUndefined reports whether each parameter from the nth on takes undefined.
func OmitsOnlyUndefined(d harness.Decl, n int) bool {
	for i := n; i < len(d.Params); i++ {
		if p := d.Params[i]; !p.Optional && !p.Rest && types.Assignable(types.Nothing, d.Overload().Param(i)) != types.Yes {
			return false
		}
	}
	return true
}

// IsFunction reports whether ref leads to a function or a class.
func (r *Release) IsFunction(ref *project.Ref) bool {
	t := r.Resolve(ref)
	return r.MemberOf(r.ValueOf(t), "").Present() || ref.Op == project.Member && slices.ContainsFunc(t.Declarations(), func(d harness.Decl) bool { return d.Kind == ts.Class })
}

// IsPrivate reports whether a member is private.
func IsPrivate(decls []harness.Decl) bool { return len(decls) > 0 && decls[0].Has(ts.Private) }

// Allows reports whether a value of a type may be that string.
func Allows(t *types.Type, text string) bool {
	return types.Assignable(&types.Type{Kind: types.String, Literal: true, Value: text}, t) != types.No
}

// Literals returns, in order, the strings that a type lists. The nil type lists none.
func Literals(t *types.Type) (texts []string) {
	for _, part := range cmp.Or(t, types.Never).Parts() {
		if part.Kind == types.String && part.Literal {
			texts = append(texts, part.Value)
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// MayLack reports whether a member is optional, or may be undefined.
func (r *Release) MayLack(member *Target) bool {
	return r.MayOmit(member, false) || r.ValueOf(member).Has(types.Undefined, types.Null)
}

// MayOmit reports whether a member is optional, or else is on only some forms
// of an owner that may have any of them. In a branch, a test may have ruled some out.
func (r *Release) MayOmit(member *Target, anyForm bool) bool {
	return slices.ContainsFunc(member.Decls, func(d harness.Decl) bool { return d.Has(ts.Optional) }) ||
		anyForm && member.owner != nil && slices.ContainsFunc(member.owner.Parts(), func(part *types.Type) bool {
			return formOf(part) == project.ObjectForm && r.MemberOf(part, member.Name).Absent()
		})
}

// OnBothSides reports whether ref names a service that the Host and the Client each declare in their own way.
func (r *Release) OnBothSides(ref *project.Ref) bool {
	host, client := r.Context(ledger.Host).Get(ref.Name), r.Context(ledger.Client).Get(ref.Name)
	return NamesService(ref) && host.Present() && client.Present() && host.Decls[0].Decl != client.Decls[0].Decl
}

// OfClass reports whether a member was looked up in the instances of a class, which lists all that they have.
func (t *Target) OfClass() bool {
	return t.owner != nil && slices.ContainsFunc(t.owner.Parts(), func(part *types.Type) bool { return part.Members() != nil && part.Members().Class })
}

// MembersInside returns the members of what a property holds.
func (r *Release) MembersInside(property harness.Symbol) harness.Table {
	if !property.Present() {
		return harness.Table{}
	}
	return r.MembersOf(r.Surface.ValueOf(property))
}

// IsOpen reports whether plugins may add to the parts of a type.
func IsOpen(t *types.Type) bool { return t != nil && t.Flags&types.Open != 0 }

// IsOpenTarget reports whether plugins may add to what a target may be, or to what it is a member of.
func (r *Release) IsOpenTarget(t *Target) bool { return IsOpen(r.ValueOf(t)) || IsOpen(t.owner) }

var forms = map[types.Kind]project.Form{
	types.Undefined: project.NoForm, types.Null: project.NoForm, types.Boolean: project.BooleanForm, types.Number: project.NumberForm,
	types.String: project.StringForm, types.Array: project.ListForm, types.Promise: project.PromiseForm,
}

// formOf returns the form of the values of a type that is no union, or "" if they may have any.
func formOf(t *types.Type) project.Form {
	switch {
	case t.Kind == types.Native && strings.HasPrefix(t.Name, "A"):
		return project.Form("an " + t.Name)
	case t.Kind == types.Native:
		return project.Form("a " + t.Name)
	case t.IsFunction():
		return project.FunctionForm
	case t.Kind == types.Object && t.Members().Len() > 0: // an empty type takes a string as well as an object
		return project.ObjectForm
	}
	return forms[t.Kind]
}

func hasAnyForm(t *types.Type) bool { return formOf(t) == "" }

// FormsOf returns the forms that a type's values have, apart from nothing; or false if one is unknown.
func FormsOf(t *types.Type) (forms []project.Form, known bool) {
	for _, part := range t.Parts() {
		if form := formOf(part); form == "" {
			return nil, false
		} else if form != project.NoForm && !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	return forms, len(t.Parts()) > 0
}

// AnyOf lists some forms in words.
func AnyOf(forms []project.Form) string {
	texts := lists.Map(forms, func(form project.Form) string { return string(form) })
	return cmp.Or(strings.Join(texts, " or "), string(project.NoForm))
}

// ChangedForm says how a value's form changed, if nothing that it could be before is possible now.
func ChangedForm(old, now *types.Type) (was, is string, changed bool) {
	before, knownBefore := FormsOf(old)
	after, knownAfter := FormsOf(now)
	overlap := slices.ContainsFunc(before, func(form project.Form) bool { return slices.Contains(after, form) })
	return AnyOf(before), AnyOf(after), knownBefore && knownAfter && len(before) > 0 && !overlap
}

// A Direction says which way a value goes.
type Direction bool

// The directions.
const (
	Given Direction = true  // by the project to the Harness
	Taken Direction = false // by the project from the Harness
)

// Suits reports whether code that was written for a property, a variable, an alias or a function may
// still work with a later declaration of it. One with no type written says nothing.
func Suits(old, now harness.Decl, way Direction) bool {
	switch {
	case way == Taken && now.Has(ts.Optional) && !old.Has(ts.Optional):
		return false
	case ts.SameText(old.Decl, now.Decl):
		return true
	case !old.Has(ts.Callable) || !now.Has(ts.Callable):
		return old.Type == "" || now.Type == "" || suits(old.Held(), now.Held(), way, old.Has(ts.Optional) && now.Has(ts.Optional))
	}
	// The arguments go the other way than the function does.
	wasLeast, _ := old.Arity()
	least, _ := now.Arity()
	return (way == Given || least <= wasLeast) && parametersSuit(old, now, len(old.Params), !way) && suits(old.Overload().Result(), now.Overload().Result(), way, false)
}

// parametersSuit compares the first n parameters of two functions.
func parametersSuit(old, now harness.Decl, n int, way Direction) bool {
	for i, p := range old.Params[:n] {
		if i >= len(now.Params) || !suits(old.Overload().Param(i), now.Overload().Param(i), way, p.Optional && now.Params[i].Optional) {
			return false
		}
	}
	return true
}

// CallSuits reports whether the arguments that a call passes, and the result if it uses that, are as good as they were.
func CallSuits(call *project.Ref, old, now harness.Decl) bool {
	passed := len(old.Params)
	if !call.Spread {
		passed = min(passed, len(call.Args))
	}
	was, is := old.Overload().Result(), now.Overload().Result()
	if call.Fate == project.Awaited {
		was, is = was.Awaited(), is.Awaited()
	}
	return ts.SameText(old.Decl, now.Decl) || parametersSuit(old, now, passed, Given) && (call.Fate == project.Dropped || suits(was, is, Taken, false))
}

// SlotSuits is [Suits] for all that a slot declares but its kind.
func SlotSuits(from, to *Release, old, now harness.Decl) bool {
	return ts.SameText(old.Decl, now.Decl) || !slices.ContainsFunc(from.MembersOf(old.Held()).Symbols, func(was harness.Symbol) bool {
		is := to.MemberOf(now.Held(), was.Name)
		return was.Name != "kind" && (is.Absent() || is.Present() && !Suits(was.Decls[0], is.Decls[0], Taken))
	})
}

// SameParameter reports whether the ith parameter of one function and the jth of another have one name, and may have one type.
func SameParameter(old harness.Decl, i int, now harness.Decl, j int) bool {
	was, is := old.Overload().Param(i), now.Overload().Param(j)
	return old.Params[i].Name == now.Params[j].Name && types.Assignable(was, is) != types.No && types.Assignable(is, was) != types.No
}

// suits reports whether code that was written for one type may still work with another. If
// optional is set, both take undefined whether they say so or not.
func suits(old, now *types.Type, way Direction, optional bool) bool {
	from, to := old, now
	if way == Taken {
		from, to = now, old
	}
	if now == types.Never {
		return old == now // nothing is left to give or to take
	} else if optional {
		to = to.OrUndefined()
	}
	// A new alternative does no harm to code that reads the value, unless it may now get nothing.
	gained := way == Taken && now.Kind == types.Union && (old.Has(types.Undefined, types.Null) || !now.Has(types.Undefined, types.Null))
	return to == types.Void || types.Assignable(from, to) != types.No || gained && types.Assignable(old, now) != types.No
}

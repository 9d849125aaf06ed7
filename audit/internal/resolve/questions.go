package resolve

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
)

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
	return r.MembersOf(r.ValueOf(t)).Get("").Present() || ref.Op == project.Member && slices.ContainsFunc(t.Declarations(), func(d harness.Decl) bool { return d.Kind == ts.Class })
}

// IsPrivate reports whether a member is private.
func IsPrivate(decls []harness.Decl) bool {
	return len(decls) > 0 && decls[0].Has(ts.Private)
}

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
	return slices.ContainsFunc(member.Decls, func(d harness.Decl) bool { return d.Has(ts.Optional) }) ||
		r.ValueOf(member).Has(types.Undefined, types.Null)
}

// MayOmit reports whether a member is optional, or else is on only some forms
// of an owner that may have any of them. In a branch, a test may have ruled some out.
func (r *Release) MayOmit(member *Target, anyForm bool) bool {
	return slices.ContainsFunc(member.Decls, func(d harness.Decl) bool { return d.Has(ts.Optional) }) ||
		anyForm && member.owner != nil && slices.ContainsFunc(member.owner.Parts(), func(part *types.Type) bool {
			return formOf(part) == project.ObjectForm && r.MembersOf(part).Get(member.Name).Absent()
		})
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

package resolve

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// These are the questions that the rules ask about types.

func AlwaysAsync(overloads []harness.Decl) bool {
	return len(overloads) > 0 && !slices.ContainsFunc(overloads, func(d harness.Decl) bool { return !d.ReturnsPromise() })
}

// NeverAsync reports whether no overload says that it may give a promise. A
// function whose return type is inferred may.
func NeverAsync(overloads []harness.Decl) bool {
	return len(overloads) > 0 && !slices.ContainsFunc(overloads, func(d harness.Decl) bool {
		return d.ReturnsPromise() || d.Returns == "" || strings.Contains(d.Returns, "Promis") || strings.Contains(d.Returns, "Await")
	})
}

// OmitsOnlyUndefined reports whether each parameter from the nth on takes undefined.
func OmitsOnlyUndefined(d harness.Decl, n int) bool {
	return !slices.ContainsFunc(d.Params[min(n, len(d.Params)):], func(p ts.Param) bool {
		return !p.Optional && !p.Rest && p.Type != "unknown" && p.Type != "any" && !strings.HasSuffix(p.Type, "undefined") && !strings.HasSuffix(p.Type, "void")
	})
}

// IsFunction reports whether ref leads to a function or a class.
func (r *Release) IsFunction(ref *project.Ref) bool {
	t := r.Resolve(ref)
	return len(r.overloads(t, "")) > 0 || ref.Op == project.Member && slices.ContainsFunc(t.Declarations(), func(d harness.Decl) bool { return d.Kind == ts.Class })
}

func IsPrivate(decls []harness.Decl) bool {
	return len(decls) > 0 && decls[0].Has(ts.Private)
}

// Literals returns, in order, the strings that the variants are.
func Literals(variants []variant) (texts []string) {
	for _, v := range variants {
		if v.literal {
			texts = append(texts, v.text)
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func AnyOf(forms []project.Form) string {
	texts := make([]string, len(forms))
	for i, form := range forms {
		texts[i] = string(form)
	}
	if len(texts) == 0 {
		return string(project.NoForm)
	}
	return strings.Join(texts, " or ")
}

// ChangedForm says how a value's form changed, if nothing that it could be before is possible now.
func ChangedForm(old, now []variant) (was, is string, changed bool) {
	before, knownBefore := FormsOf(old)
	after, knownAfter := FormsOf(now)
	overlap := slices.ContainsFunc(before, func(form project.Form) bool { return slices.Contains(after, form) })
	return AnyOf(before), AnyOf(after), knownBefore && knownAfter && len(before) > 0 && !overlap
}

// MayLack reports whether a member is optional, or may be undefined.
func (r *Release) MayLack(member *Target) bool {
	return slices.ContainsFunc(member.Decls, func(d harness.Decl) bool { return d.Has(ts.Optional) }) ||
		slices.ContainsFunc(r.ValueOf(member), func(v variant) bool { return v.form == project.NoForm })
}

// MayOmit reports whether a member is optional, or else is on only some forms
// of an owner that may have any of them. In a branch, a test may have ruled some out.
func (r *Release) MayOmit(member *Target, anyForm bool) bool {
	return slices.ContainsFunc(member.Decls, func(d harness.Decl) bool { return d.Has(ts.Optional) }) ||
		anyForm && slices.ContainsFunc(member.owners, func(v variant) bool { return v.form == project.ObjectForm && v.members.Get(member.Name).Absent() })
}

// MembersInside returns the members of what a property holds.
func (r *Release) MembersInside(property harness.Symbol) harness.Table {
	if !property.Present() {
		return harness.Table{}
	}
	return r.tableOf(r.held(property, nil))
}

// IsOpen reports whether plugins may add to the variants.
func IsOpen(variants []variant) bool {
	return slices.ContainsFunc(variants, func(v variant) bool { return v.open })
}

// IsOpenTarget reports whether plugins may add to what a target may be, or to what it is a member of.
func (r *Release) IsOpenTarget(t *Target) bool { return IsOpen(r.ValueOf(t)) || IsOpen(t.owners) }

// ArgumentType returns what the overload d takes as one of a call's arguments.
func (r *Release) ArgumentType(call *project.Ref, d harness.Decl, index int) []variant {
	return r.parameterOf(d, r.boundIn(call, d, index), index)
}

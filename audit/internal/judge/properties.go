package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
)

var codePropertyRemoved = report.Declare(report.Kind{
	Code: "property-removed", Topic: report.Uses, Waivable: true,
	Summary: "An object literal that goes to the Harness sets a property that its type does not have.",
	Doc: "The Harness ignores the value. It is an error in TypeScript, which rejects the literal, and a warning in " +
		"JavaScript or where the literal sets the new properties too.",
})

var codePropertyRequired = report.Declare(report.Kind{
	Code: "property-required", Topic: report.Uses, Waivable: true,
	Summary: "An object literal that goes to the Harness lacks a property that its type requires.",
	Doc:     "Literals with a cast or with parts that are not known are not checked, nor those whose type is a union.",
})

// propertiesChanged checks the keys of the object literals that are given to
// the Harness. Where there are overloads, one that the literal suits is enough.
func propertiesChanged(t *trial, u use) (found []report.Finding) {
	if !isCall(u.Ref) && u.Op != project.Literal {
		return nil
	}
	for i, arg := range u.Args {
		if !arg.IsObject {
			continue
		}
		old := t.from.expected(u.Ref, i)
		var least []report.Finding
		for j, now := range t.to.expected(u.Ref, i) {
			if said := t.compareLiteral(u, arg, old, now); j == 0 || len(said) < len(least) {
				least = said
			}
		}
		found = append(found, least...)
	}
	return found
}

// An expectation is the type that an object must have.
type expectation struct {
	harness.Table
	// exact says that it is no union, so that each required member is needed.
	exact bool
}

// expected returns, for each overload, the type of an argument, or that of a Literal.
func (r *Release) expected(ref *project.Ref, argument int) (all []expectation) {
	types := []*target{r.resolve(ref)}
	if isCall(ref) {
		types = nil
		for _, d := range r.fitting(ref) {
			types = append(types, r.parameterOf([]harness.Decl{d}, argument))
		}
	}
	for _, t := range types {
		if !t.present() {
			return nil
		}
		table, _ := r.members(t)
		all = append(all, expectation{table, t.typ != nil && r.isExact(t.in, *t.typ, 0) || t.instance && r.areExact(t.Decls, 0)})
	}
	return all
}

// isExact reports whether a type is known to be no union.
func (r *Release) isExact(in harness.Decl, t ts.Type, depth int) bool {
	wrapper, t := project.Peel(t)
	switch {
	case wrapper != 0 || depth > 8:
		return false
	case t.Kind == ts.IntersectionType:
		return !slices.ContainsFunc(t.Args, func(part ts.Type) bool { return !r.isExact(in, part, depth+2) })
	case t.Kind == ts.NamedType && len(t.Args) == 2 && (t.Name == "Omit" || t.Name == "Pick"):
		return r.isExact(in, t.Args[0], depth+1)
	case t.Kind == ts.NamedType:
		return r.areExact(r.ResolveType(in, t).Decls, depth+1)
	}
	return t.Kind == ts.ObjectType
}

func (r *Release) areExact(decls []harness.Decl, depth int) bool {
	return len(decls) > 0 && !slices.ContainsFunc(decls, func(d harness.Decl) bool {
		return d.Kind == ts.Alias && !r.isExact(d, r.parse(d.Type), depth)
	})
}

// missing returns the required members that an object literal lacks.
func (e expectation) missing(arg project.Arg) (lacked []harness.Symbol) {
	for _, member := range e.Symbols {
		required := slices.ContainsFunc(member.Decls, func(d harness.Decl) bool { return !d.Has(ts.Optional | ts.Computed) })
		if e.exact && arg.Closed && required && !slices.ContainsFunc(arg.Keys, func(k project.Key) bool { return k.Name == member.Name }) {
			lacked = append(lacked, member)
		}
	}
	return lacked
}

// compareLiteral checks an object against the type that the commit expects.
// The earlier commit's overloads, if it fitted one, say what a property was.
func (t *trial) compareLiteral(u use, arg project.Arg, overloads []expectation, now expectation) (found []report.Finding) {
	var old expectation
	fitted := slices.IndexFunc(overloads, func(e expectation) bool { return len(e.missing(arg)) == 0 })
	if fitted >= 0 {
		old = overloads[fitted]
	}
	certain := u.certain() && !arg.Doubtful
	for _, member := range now.missing(arg) {
		f := codePropertyRequired.Errorf(u.At, "the object for %s lacks %s, which %s requires", u.Of, member.Name, t.to.Name).
			Quoting(t.wasAndNow(old.Get(member.Name).Decls, member.Decls)...).Fixf("add the property %s", member.Name)
		switch {
		case old.exact && old.Incomplete == "":
		case !certain:
			continue
		case !isCompiled(u.Ref) && !t.to.ReadsProperty(t.to.signatures(u.Ref), member.Name):
			f = soften(f, "the code that takes the object is not seen to read it")
		}
		found = append(found, f)
	}
	both := fitted >= 0 && slices.ContainsFunc(arg.Keys, func(k project.Key) bool { return old.Get(k.Name).Absent() && now.Get(k.Name).Present() })
	// The compiler rejects an extra property only in a literal that is written in place.
	rejected := isCompiled(u.Ref) && arg.Fresh
	for _, key := range arg.Keys {
		written := use{&project.Ref{File: u.File, Name: key.Name}, lookUp(old.Table, key.Name), lookUp(now.Table, key.Name)}
		if !written.lost() && (!written.after.absent() || !certain || !rejected || u.Markup || key.Spread || len(now.Symbols) == 0 || t.project.Own.AddsMember(key.Name)) {
			continue
		}
		f := codePropertyRemoved.Errorf(key.At, "the object for %s has no property %s in %s, so its value is ignored", u.Of, key.Name, t.to.Name).
			Quoting(t.from.quote("was", written.before.Decls)...)
		if both {
			f = soften(f, "the object has the new properties too")
		} else if !rejected {
			f = soften(f, "an extra property does no harm when the code runs")
		}
		found = append(found, t.replace(written, f, "remove it; the properties are now %s", report.Some(publicNames(now.Table), 12)))
	}
	return found
}

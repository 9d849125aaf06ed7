package compat

import (
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/textfile"
)

const (
	codePropertyRemoved  report.Code = "property-removed"
	codePropertyRequired report.Code = "property-required"
)

// propertiesChanged checks the keys of the object literals that are given to
// the Harness. Where there are overloads, one that the literal suits is enough.
func propertiesChanged(m *move, u use) (found []report.Finding) {
	for i, arg := range u.Args {
		old := m.from.expected(u.Ref, i)
		if len(arg.Keys) == 0 || len(old) == 0 {
			continue
		}
		var least []report.Finding
		for j, now := range m.to.expected(u.Ref, i) {
			if said := m.compareLiteral(u, arg, old, now); j == 0 || len(said) < len(least) {
				least = said
			}
		}
		found = append(found, least...)
	}
	return found
}

// An expectation is the type that an object must have.
type expectation struct {
	surface.Table
	// exact says that it is no union, so that each required member is needed.
	exact bool
}

// expected returns, for each overload, the type of an argument, or that of a Literal.
func (r *release) expected(ref *usage.Ref, argument int) (all []expectation) {
	types := []*target{r.resolve(ref)}
	if isCall(ref) {
		types = nil
		for _, d := range r.fitting(ref) {
			types = append(types, r.parameterOf([]surface.Decl{d}, argument))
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
func (r *release) isExact(in surface.Decl, t tsread.Type, depth int) bool {
	wrapper, t := usage.Peel(t)
	switch {
	case wrapper != 0 || depth > 8:
		return false
	case t.Kind == tsread.IntersectionType:
		return !slices.ContainsFunc(t.Args, func(part tsread.Type) bool { return !r.isExact(in, part, depth+2) })
	case t.Kind == tsread.NamedType && len(t.Args) == 2 && (t.Name == "Omit" || t.Name == "Pick"):
		return r.isExact(in, t.Args[0], depth+1)
	case t.Kind == tsread.NamedType:
		return r.areExact(r.ResolveType(in, t).Decls, depth+1)
	}
	return t.Kind == tsread.ObjectType
}

func (r *release) areExact(decls []surface.Decl, depth int) bool {
	return len(decls) > 0 && !slices.ContainsFunc(decls, func(d surface.Decl) bool {
		return d.Kind == tsread.Alias && !r.isExact(d, r.parse(d.Type), depth)
	})
}

// missing returns the required members that an object literal lacks.
func (e expectation) missing(arg usage.Arg) (lacked []surface.Symbol) {
	for _, member := range e.Symbols {
		required := slices.ContainsFunc(member.Decls, func(d surface.Decl) bool { return !d.Has(tsread.Optional | tsread.Computed) })
		if e.exact && arg.Closed && required && !slices.ContainsFunc(arg.Keys, func(k usage.Key) bool { return k.Name == member.Name }) {
			lacked = append(lacked, member)
		}
	}
	return lacked
}

func (m *move) compareLiteral(u use, arg usage.Arg, overloads []expectation, now expectation) (found []report.Finding) {
	fits := slices.IndexFunc(overloads, func(e expectation) bool { return len(e.missing(arg)) == 0 })
	if fits < 0 {
		return nil
	}
	old := overloads[fits]
	for _, member := range now.missing(arg) {
		if old.exact && old.Incomplete == "" {
			found = append(found, codePropertyRequired.Errorf(u.Place(), "the object for %s lacks %s, which %s requires", u.Of, member.Name, m.to.name).
				With(wasAndNow(old.Get(member.Name).Decls, member.Decls)...).Fixf("add the property %s", member.Name))
		}
	}
	both := slices.ContainsFunc(arg.Keys, func(k usage.Key) bool { return old.Get(k.Name).Absent() && now.Get(k.Name).Present() })
	for _, key := range arg.Keys {
		written := use{&usage.Ref{File: u.File, Name: key.Name}, lookUp(old.Table, key.Name), lookUp(now.Table, key.Name)}
		if !written.lost() {
			continue
		}
		f := codePropertyRemoved.Errorf(textfile.Place{File: u.File.Name, Line: key.Line}, "the object for %s has no property %s in %s, so its value is ignored", u.Of, key.Name, m.to.name).
			With(quote("was", written.before.Decls)...)
		if both {
			f = soften(f, "the object has the new properties too")
		} else if !tsread.IsTypeScript(u.File.Name) {
			f = soften(f, "JavaScript allows an extra property")
		}
		found = append(found, m.replace(written, f, "remove it; the properties are now %s", report.Some(publicNames(now.Table), 12)))
	}
	return found
}

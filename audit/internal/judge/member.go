package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
)

var codeMemberRemoved = report.Declare(report.Kind{
	Code: "member-removed", Topic: report.Uses, Waivable: true,
	Summary: "A property or method that the project uses is not in its class or interface, or is private.",
	Doc: "The line may be in an interface of your own: where a Harness value is cast to one, each member that it " +
		"declares counts as used. It is a warning where the project tests for the member or declares it optional.",
})

func memberRemoved(t *trial, u use) []report.Finding {
	if u.Op != project.Member {
		return nil
	}
	var f report.Finding
	switch held := u.before.Found(); {
	case u.lost():
		f = codeMemberRemoved.Errorf(u.At, "%s is gone in %s", u, t.to.Name).Quoting(t.from.Quote("was", u.before.Decls)...)
	case u.after.Found() && resolve.IsPrivate(u.after.Decls) && !resolve.IsPrivate(u.before.Declarations()) && (held || u.certain() && isCompiled(u.Ref)):
		f = codeMemberRemoved.Errorf(u.At, "%s is private in %s", u, t.to.Name).Quoting(t.wasAndNow(u.before.Declarations(), u.after.Decls)...)
		if !isCompiled(u.Ref) {
			f = soften(f, "it is still there when the code runs")
		}
	case u.fails() && !t.mayExist(u):
		f = codeMemberRemoved.Errorf(u.At, "%s has no member %s in %s", u.Of, u.Name, t.to.Name)
	default:
		return nil
	}
	if t.project.Own.Declares(u.Ref) {
		f = soften(f, "the project adds a member of that name to something of the Harness")
	}
	if t.knows(u, u.Of.String()+".") {
		f = soften(f, "this file tests for a member that only "+t.to.Name+" has")
	}
	return one(t.replace(u, f, "do without it; the members that are left are %s", report.Some(publicNames(u.after.Among), 12)))
}

// mayExist reports whether a member that its declared type lacks may be there
// all the same, or need not be: the project tests for it or adds it, every
// object has it, it is a service of some plugin, or the value may be of a narrower type that has it.
func (t *trial) mayExist(u use) bool {
	return u.Optional || t.isFallback(u) || t.project.Own.Declares(u.Ref) || project.IsObjectMember(u.Name) || slices.Contains(u.after.Among.Types, "Context") ||
		project.IsFunctionMember(u.Name) && t.to.IsFunction(u.Of) ||
		t.to.InSubtype(u.after.Among, u.Name)
}

// isFallback reports whether u's file tests for another member of the same thing,
// which the commit has, in a way that picks between the two.
func (t *trial) isFallback(u use) bool {
	return slices.ContainsFunc(t.siblings(u.Ref), func(other *project.Ref) bool {
		// There is no other reason to test for a method that is always there.
		decls := t.to.Resolve(other).Declarations()
		return other.Optional && len(decls) > 0 && (u.Conditional || decls[0].Has(ts.Callable) && !decls[0].Has(ts.Optional))
	})
}

// isCompiled reports whether the compiler sees ref with the Harness's own types.
func isCompiled(ref *project.Ref) bool { return ts.IsTypeScript(ref.File.Name) && !ref.Untyped() }

func publicNames(table harness.Table) (names []string) {
	for _, symbol := range table.Symbols {
		if symbol.Name != "" && !resolve.IsPrivate(symbol.Decls) && !strings.HasPrefix(symbol.Name, "[") {
			names = append(names, symbol.Name)
		}
	}
	if names == nil {
		return []string{"none"}
	}
	return names
}

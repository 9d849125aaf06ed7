package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

var codeModuleUnshared = report.Declare(report.Kind{
	Code: "module-unshared", Topic: report.Uses, Waivable: true,
	Summary: "Browser code needs a module that the shell does not share with every bundle.",
	Doc: "A bundle leaves the shared modules external and requires them as it loads: those of `PLATFORM_MODULES`, " +
		"and the packages with `dsh.client.immediately`. If one is missing, the whole Client half fails to " +
		"load. Bundle the module, import only its types, or request it in `dsh.client.external` if it has a " +
		"browser half of its own. Source files, which a build may still bundle, are told only of a module that " +
		"the earlier commit shared.",
})

func moduleUnshared(t *trial, u use) []report.Finding {
	if u.Op != project.Module || u.TypeOnly || u.File.Side != project.Client || u.File.Test {
		return nil
	}
	after := t.to.SharedModules()
	p, _ := t.to.Package(u.Name)
	loadable := p != nil && p.Browser && (u.Name == p.Name || u.Name == p.Name+resolve.ClientSubpath)
	if after.Get(u.Name).Present() || loadable && p.Immediate {
		return nil
	}
	var before harness.Symbol
	if t.from != nil {
		before = t.from.SharedModules().Get(u.Name)
	}
	// A commit that lacks the whole list, such as that of preloaded modules, loads them another way.
	lost := before.Present() && (before.Decls[0].Name == "PLATFORM_MODULES" ||
		slices.ContainsFunc(after.Symbols, func(s harness.Symbol) bool { return s.Decls[0].Name == before.Decls[0].Name }))
	if !lost && (!resolve.IsBundle(u.File) || u.Optional || p == nil && u.Conditional) {
		return nil
	}
	if (loadable || p == nil) && t.requests(u) {
		return nil
	}
	if after.Incomplete != "" {
		t.unknown = append(t.unknown, u.Place().String()+" ("+after.Incomplete+")")
		return nil
	}
	if lost {
		return one(codeModuleUnshared.Errorf(u.At, "the browser no longer shares %s in %s, so a bundle that requires it fails to load", u.Name, t.to.Name).
			With("was: listed in " + before.Decls[0].Name + " (" + before.Decls[0].Place().String() + ")").
			Fixf("bundle it, or stop importing its values"))
	}
	f := codeModuleUnshared.Errorf(u.At, "the browser does not share %s in %s, so this bundle fails where it requires it", u.Name, t.to.Name).
		Fixf("bundle it; the modules that can stay external are %s", report.Some(publicNames(after), 12))
	switch {
	case loadable:
		f = soften(f, "it is there if its own row happens to load first").Fixf(`list it in "dsh.client.external", which has the browser load it first`)
	case p == nil:
		f = soften(f, "it may be the browser half of another plugin")
	}
	return one(f)
}

// requests reports whether u's package asks the browser for the module, by either of its names.
func (t *trial) requests(u use) bool {
	name := strings.TrimSuffix(u.Name, resolve.ClientSubpath)
	return slices.ContainsFunc(slices.Concat(t.named(project.Dependency, name), t.named(project.Dependency, name+resolve.ClientSubpath)), func(ref *project.Ref) bool {
		return ref.Field == "dsh.client.external" && ref.File.Package == u.File.Package
	})
}

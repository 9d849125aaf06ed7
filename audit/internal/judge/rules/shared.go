package rules

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/internal/diag"
)

// CodeModuleUnshared is known to the fold of the compiler's errors.
var CodeModuleUnshared = diag.Uses.Declare("module-unshared",
	"Browser code needs a module that the shell does not share with every bundle.",
	"A bundle leaves the shared modules external and requires them as it loads: those of `PLATFORM_MODULES`,",
	"and the packages with `dsh.client.immediately`. If one is missing, the whole Client half fails to",
	"load. Bundle the module, import only its types, or request it in `dsh.client.external` if it has a",
	"browser half of its own. Source files, which a build may still bundle, are told only of a module that",
	"the earlier commit shared.")

func moduleUnshared(pass *analysis.Pass, u analysis.Use) {
	if u.TypeOnly || u.File.Side != project.Client || u.File.Test {
		return
	}
	shared, loadable := loader.Shares(pass.To, u.Name)
	if shared {
		return
	}
	after, before := pass.To.SharedModules(), harness.Symbol{}
	if pass.From != nil {
		before = pass.From.SharedModules().Get(u.Name)
	}
	// A commit that lacks the whole list, such as that of preloaded modules, loads them another way.
	lost := before.Present() && (before.Decls[0].Name == "PLATFORM_MODULES" ||
		slices.ContainsFunc(after.Symbols, func(s harness.Symbol) bool { return s.Decls[0].Name == before.Decls[0].Name }))
	p, _ := pass.To.Package(u.Name)
	if !lost && (!resolve.IsBundle(u.File) || u.Optional || p == nil && u.Conditional) || (loadable || p == nil) && requests(pass, u) {
		return
	}
	if after.Incomplete != "" {
		pass.Undecided(after.Incomplete)
		return
	}
	d := analysis.Diagnostic{Effect: analysis.Fails, Held: lost}
	d.Finding = analysis.Findingf(CodeModuleUnshared, u.At, "the browser does not share %s in %s, so this bundle fails where it requires it", u.Name, pass.To.Name).
		Fixf("bundle it; the modules that can stay external are %s", publicNames(after))
	switch {
	case lost:
		d.Finding = analysis.Findingf(CodeModuleUnshared, u.At, "the browser no longer shares %s in %s, so a bundle that requires it fails to load", u.Name, pass.To.Name).
			With("was: listed in " + before.Decls[0].Name + " (" + before.Decls[0].Place().String() + ")").
			Fixf("bundle it, or stop importing its values")
	case loadable:
		d.Unknown = "it is there if its own row happens to load first"
		d.Finding = d.Fixf(`list it in "dsh.client.external", which has the browser load it first`)
	case p == nil:
		d.Unknown = "it may be the browser half of another plugin"
	}
	pass.Report(d)
}

// requests reports whether u's package asks the browser for the module, by either of its names.
func requests(pass *analysis.Pass, u analysis.Use) bool {
	name := strings.TrimSuffix(u.Name, resolve.ClientSubpath)
	return slices.ContainsFunc(slices.Concat(pass.Named(project.Dependency, name), pass.Named(project.Dependency, name+resolve.ClientSubpath)), func(ref *project.Ref) bool {
		return ref.Field == "dsh.client.external" && ref.File.Package == u.File.Package
	})
}

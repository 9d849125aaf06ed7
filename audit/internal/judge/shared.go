package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
)

var codeModuleUnshared = report.Declare(report.Kind{
	Code: "module-unshared", Topic: report.Uses, Waivable: true,
	Summary: "Browser code imports values from a module that the shell no longer shares with every bundle.",
	Doc: "A bundle leaves the modules of `PLATFORM_MODULES` external and requires them as it loads. When one " +
		"leaves that list, the whole Client half fails to load. Bundle the module, import only its types, or " +
		"request it in `dsh.client.external` if it has a browser half of its own.",
})

func moduleUnshared(t *trial, u use) []report.Finding {
	if u.Op != project.Module || t.from == nil || u.TypeOnly || u.File.Side != project.Client || u.File.Test {
		return nil
	}
	before := t.from.SharedModules().Get(u.Name)
	after := t.to.SharedModules()
	if !before.Present() || !after.Get(u.Name).Absent() || t.requests(u) {
		return nil
	}
	// A commit that lacks the whole list, such as that of preloaded modules, loads them another way.
	if !slices.ContainsFunc(after.Symbols, func(s harness.Symbol) bool { return s.Decls[0].Name == before.Decls[0].Name }) && before.Decls[0].Name != "PLATFORM_MODULES" {
		return nil
	}
	return one(codeModuleUnshared.Errorf(u.At, "the browser no longer shares %s in %s, so a bundle that requires it fails to load", u.Name, t.to.Name).
		With("was: listed in " + before.Decls[0].Name + " (" + before.Decls[0].Place().String() + ")").
		Fixf("bundle it, or stop importing its values"))
}

// requests reports whether u's package asks the browser for the module by name.
func (t *trial) requests(u use) bool {
	return slices.ContainsFunc(t.project.Refs, func(ref *project.Ref) bool {
		return ref.Field == "dsh.client.external" && ref.Name == u.Name && ref.File.Package == u.File.Package
	})
}

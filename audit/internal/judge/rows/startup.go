package rows

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/internal/diag"
)

var (
	codeNotInjected = diag.Uses.Declare("service-not-injected", "A plugin's `apply` reads a service that its `inject` does not list, which throws.")
	codeBundleID    = diag.Uses.Declare("bundle-id", "A browser bundle registers itself under another id than its package's name, so the page does not load.")
)

func notInjected(pass *analysis.Pass, u analysis.Use) {
	if !slices.Contains(u.File.Startup, project.Root{At: u.At, Op: project.Service, Name: u.Name}) || len(pass.Named(project.Inject, u.Name)) > 0 {
		return
	}
	if providers := pass.To.Providers("")[u.Name]; providers != nil && !slices.ContainsFunc(providers, loader.IsLauncher) {
		f := analysis.Findingf(codeNotInjected, u.At, "the plugin does not inject '%s', so reading it throws", u.Name).Fixf("list it in inject, or call ctx.get('%s')", u.Name)
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Fails})
	}
}

func bundleID(pass *analysis.Pass, u analysis.Use) {
	// A row may load the package under an alias, and one file may register several bundles.
	isAlias := func(f *project.File) bool {
		return slices.ContainsFunc(f.Rows, func(row *project.CordisRow) bool { return row.Name == u.Name })
	}
	if u.File.Entry && u.Field != "" && u.Name != u.Field+resolve.ClientSubpath && !slices.ContainsFunc(pass.Project.Files, isAlias) &&
		!slices.ContainsFunc(pass.Named(project.Bundle, u.Field), func(other *project.Ref) bool { return other.File == u.File }) {
		f := analysis.Findingf(codeBundleID, u.At, "the browser asks for this bundle as '%s', and it registers '%s', so the page does not load", u.Field, u.Name).
			Fixf("build it with the package's name as its id")
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Fails})
	}
}

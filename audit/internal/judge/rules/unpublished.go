package rules

import (
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeSubpathUnpublished = diag.Uses.Declare("subpath-unpublished",
	"An import leads to a file that is in the Harness's repository, but not in the published package.",
	"Most packages export `./src/*` for the Harness's own use, and their `files` leave `src` out. It is an",
	"error where the project takes the package from a registry, and is not reported where it takes it from",
	"a path or a URL, or maps the import in the `paths` of a tsconfig.")

func subpathUnpublished(pass *analysis.Pass, u analysis.Use) {
	p, _ := pass.To.Package(u.Name)
	if !u.After.Found() || !p.LeavesOut(u.Name) || pass.Project.Own.Redirects(p.Name) || pass.Project.Maps(u.File, u.Name) {
		return
	}
	d := analysis.Diagnostic{Effect: analysis.Fails}
	d.Finding = analysis.Findingf(codeSubpathUnpublished, u.At, "%s is not in the published package of %s", u.Name, pass.To.Name).
		With(`the "files" of `+p.ManifestPath()+" leave it out").Fixf("use one of %s", diag.Some(p.Specifiers(), 8))
	if len(pass.Named(project.Dependency, p.Name)) == 0 {
		d.Unknown = "no package.json asks for the package, so it may come from a checkout of the Harness"
	}
	pass.Report(d)
}

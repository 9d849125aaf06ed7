package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
)

var codeSubpathUnpublished = report.Declare(report.Kind{
	Code: "subpath-unpublished", Topic: report.Uses, Waivable: true,
	Summary: "An import leads to a file that is in the Harness's repository, but not in the published package.",
	Doc: "Most packages export `./src/*` for the Harness's own use, and their `files` leave `src` out. It is an " +
		"error where the project takes the package from a registry, and is not reported where it takes it from " +
		"a path or a URL.",
})

func subpathUnpublished(t *trial, u use) []report.Finding {
	if u.Op != project.Module && u.Op != project.Row || !u.after.present() {
		return nil
	}
	p, _ := t.to.Package(u.Name)
	if !p.LeavesOut(u.Name) || t.project.Own.Redirects(p.Name) {
		return nil
	}
	f := codeSubpathUnpublished.Errorf(u.At, "%s is not in the published package of %s", u.Name, t.to.Name).
		With(`the "files" of `+p.ManifestPath()+" leave it out").
		Fixf("use one of %s", report.Some(p.Specifiers(), 8))
	if !slices.ContainsFunc(t.project.Refs, func(ref *project.Ref) bool { return ref.Op == project.Dependency && ref.Name == p.Name }) {
		f = soften(f, "no package.json asks for the package, so it may come from a checkout of the Harness")
	}
	return one(t.weighImport(u, f))
}

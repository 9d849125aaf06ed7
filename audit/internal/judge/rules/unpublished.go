package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
)

var codeSubpathUnpublished = diag.Declare(diag.Kind{
	Code: "subpath-unpublished", Topic: diag.Uses, Waivable: true,
	Summary: "An import leads to a file that is in the Harness's repository, but not in the published package.",
	Doc: "Most packages export `./src/*` for the Harness's own use, and their `files` leave `src` out. It is an " +
		"error where the project takes the package from a registry, and is not reported where it takes it from " +
		"a path or a URL, or maps the import in the `paths` of a tsconfig.",
})

func subpathUnpublished(pass *analysis.Pass, u analysis.Use) {
	p, _ := pass.To.Package(u.Name)
	if !u.After.Found() || !p.LeavesOut(u.Name) || pass.Project.Own.Redirects(p.Name) || isMapped(pass, u) {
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

// isMapped reports whether the "paths" of a tsconfig in a folder above u's file lead its import elsewhere.
func isMapped(pass *analysis.Pass, u analysis.Use) bool {
	var configs []string
	for _, folder := range tsconfig.Ancestors(u.File.Name) {
		for _, entry := range pass.Project.Dir.ReadDir(folder) {
			if isConfig, _ := path.Match("[tj]sconfig*.json", entry.Name()); isConfig {
				configs = append(configs, path.Join(folder, entry.Name()))
			}
		}
	}
	return slices.ContainsFunc(configs, func(name string) bool {
		config, err := tsconfig.Read(pass.Project.Dir, name)
		return err == nil && slices.ContainsFunc(config.Options["paths"].Members(), func(pattern *jsondoc.Value) bool {
			prefix, suffix, wild := strings.Cut(pattern.Key, "*")
			return pattern.Key == u.Name || wild && prefix != "" && strings.HasPrefix(u.Name, prefix) && strings.HasSuffix(u.Name, suffix)
		})
	})
}

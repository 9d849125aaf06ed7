package deps

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/npm"
)

const (
	codeMissing     report.Code = "dependency-missing"
	codeUnpublished report.Code = "dependency-unpublished"
)

// missing finds packages that the release does not have.
func missing(tree *npm.Tree, release Release) []report.Finding {
	var findings []report.Finding
	for _, request := range tree.Requests() {
		_, exists := release.Packages[request.Name]
		if release.Packages != nil && !exists && npm.IsDSH(request.Name) && request.Origin() == npm.Registry {
			findings = append(findings, codeMissing.Errorf(request.At, "%s has no package %s", release.Version, request.Name).
				Fixf("remove it, or use the package that took its place; `dshlock api --names` lists what there is"))
		}
	}
	return findings
}

// unpublished finds published packages that need one that the registry never gets.
func unpublished(tree *npm.Tree, release Release) []report.Finding {
	var findings []report.Finding
	for _, manifest := range tree.Manifests {
		for _, request := range manifest.Requests {
			if manifest.Doc.Get("private").True() || request.Section == npm.DevDependencies {
				continue
			}
			var kind string
			switch pkg, listed := release.Packages[request.Name]; {
			case pkg.Private, !listed && slices.Contains(release.Private, request.Name):
				kind = "private"
			case pkg.Experimental, !listed && strings.HasPrefix(request.Name, npm.CLI+"-experimental-"):
				kind = "experimental"
			default:
				continue
			}
			findings = append(findings, codeUnpublished.Errorf(request.At, "%s is %s in %s, so users of this package cannot count on installing it", request.Name, kind, release.Version).
				Fixf(`remove it from %q, or mark this package "private": true`, request.Section))
		}
	}
	return findings
}

package deps

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeMissing = diag.Dependencies.Declare("dependency-missing",
	"A manifest asks for a DSH package that the pinned commit does not have.",
	"The registry may still serve an older release of it, which then mixes two versions of DSH.")

var codeUnpublished = diag.Dependencies.Declare("dependency-unpublished",
	"A package that you publish needs a private package of the Harness.",
	"Those are not part of a release. Keep them under `devDependencies`, or do not publish.")

// unlisted returns the requests that need a DSH package that the release does not list.
func unlisted(tree *npm.Tree, release Release) []npm.Request {
	return slices.DeleteFunc(tree.Requests(), func(request npm.Request) bool {
		_, listed := release.Packages[request.Name]
		return listed || request.OptionalPeer || !npm.IsDSH(request.Name) || request.Origin() != npm.Registry
	})
}

// missing finds packages that the release does not have.
func missing(tree *npm.Tree, release Release) (findings []diag.Finding) {
	if !release.Whole {
		return nil
	}
	for _, request := range unlisted(tree, release) {
		findings = append(findings, diag.Errorf(codeMissing, request.At, "%s has no package %s", release.Version, request.Name).
			Fixf("remove it, or use the package that took its place; %s looks for one", report.SearchAPI.With(release.Version, strings.TrimPrefix(request.Name, npm.CLI+"-"))))
	}
	return findings
}

// unpublished finds published packages that need one that the registry never gets.
func unpublished(tree *npm.Tree, release Release) (findings []diag.Finding) {
	for _, manifest := range tree.Manifests {
		for _, request := range manifest.Requests {
			if manifest.Doc.Get("private").True() || request.Section == npm.DevDependencies || request.OptionalPeer {
				continue
			}
			if pkg, listed := release.Packages[request.Name]; !pkg.Private && (listed || !slices.Contains(release.Private, request.Name)) {
				continue
			}
			findings = append(findings, diag.Errorf(codeUnpublished, request.At, "%s is private in %s, so users of this package cannot count on installing it", request.Name, release.Version).
				Fixf(`remove it from %q, or mark this package "private": true`, request.Section))
		}
	}
	return findings
}

// Package deps checks the DSH packages that a project declares, locks and
// installs against one release.
package deps

import (
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
)

// A Release is what the checks need to know of a commit of the Harness.
type Release struct {
	// Version is the one that its DSH packages carry, or "" if that is not known.
	Version string
	// Packages are by name. It is nil where no catalog is at hand.
	Packages map[string]Package
	// Whole says that it has no other packages. A catalog looks only in some folders.
	Whole bool
	// Private names packages known to be private, for where Packages is nil.
	Private []string
	// Gate finds its boot gate. It is nil where the source is not at hand.
	Gate func() harness.BootGate
	// Files are the project's. Where they are given, findings carry the edits that move it to the release.
	Files *edit.Files
}

func (r Release) bootGate() harness.BootGate {
	if r.Gate == nil {
		return harness.BootGate{}
	}
	return r.Gate()
}

// A Package is one package of a release.
type Package struct {
	Private bool
	// Shared says that the Harness's own packages take it as a peer, so that
	// a process has one copy of it.
	Shared bool
	// Vendored is the version of a package such as Cordis, which the commit holds
	// under vendor/ and publishes at a version of its own. It is "" for any other.
	Vendored string
}

func vendoredVersion(folder, version string, private bool) string {
	if private || !strings.HasPrefix(folder, "vendor/") {
		return ""
	}
	return version
}

// Applies reports whether the project has anything to check.
func Applies(tree *npm.Tree) bool {
	return len(tree.Lockfiles)+len(tree.Overrides)+len(tree.Replaced) > 0 || slices.ContainsFunc(tree.Manifests, func(m *npm.Manifest) bool {
		return len(m.Requests) > 0 || m.Doc.Get("engines", "dsh") != nil
	})
}

// Pinned checks a project that says it is on the release.
func Pinned(tree *npm.Tree, release Release) []diag.Finding {
	copies := slices.Concat(lockedTwice(tree, release), secondCopies(tree, release))
	if release.Version == "" {
		return copies
	}
	return slices.Concat(otherVersions(tree, release), modified(tree), missing(tree, release), drifted(tree, release),
		rejectingRanges(tree, release, true), vendoredPeers(tree, release), copies, unpublished(tree, release))
}

// Loadable checks that the release could install and load the project,
// whichever release the project is developed on.
func Loadable(tree *npm.Tree, release Release) []diag.Finding {
	// A second copy is the same on every release, so no move breaks by it.
	copies := slices.Concat(lockedTwice(tree, release), diag.AsWarnings(secondCopies(tree, release)))
	return slices.Concat(rejectingRanges(tree, release, false), vendoredPeers(tree, release), copies, unpublished(tree, release), toMove(tree, release))
}

// Outdated checks only that the project's versions and ranges admit a version.
func Outdated(tree *npm.Tree, version string) []diag.Finding {
	release := Release{Version: version}
	return slices.Concat(otherVersions(tree, release), rejectingRanges(tree, release, true))
}

// ReleaseOf returns the release that a commit's workspace is. If some of its
// packages cannot be read, the text says why.
func ReleaseOf(version string, surface *harness.Surface) (Release, report.Text) {
	packages, incomplete := surface.Packages()
	gate := sync.OnceValue(surface.BootGate)
	if incomplete != "" {
		return Release{Version: version, Gate: gate}, report.Textf("package names are unchecked: %s", incomplete)
	}
	release, shared := Release{Version: version, Packages: map[string]Package{}, Whole: true, Gate: gate}, map[string]bool{}
	for _, p := range packages {
		for _, peer := range p.Peers {
			shared[peer] = true
		}
	}
	for _, p := range packages {
		release.Packages[p.Name] = Package{Private: p.Private, Shared: shared[p.Name], Vendored: vendoredVersion(p.Dir, p.Version, p.Private)}
	}
	return release, report.Text{}
}

// ReleaseOfCatalog returns what a stored catalog knows of its release.
func ReleaseOfCatalog(outline *catalog.Outline) Release {
	release := Release{Version: outline.Upstream.Version, Packages: map[string]Package{}}
	for _, p := range outline.Packages {
		release.Packages[p.Name] = Package{Private: p.Private, Shared: p.Peer, Vendored: vendoredVersion(p.Path, p.Version, p.Private)}
	}
	return release
}

// Unlisted reports whether the project asks for a package of which it is not known whether the release has it.
func Unlisted(tree *npm.Tree, release Release) bool {
	return !release.Whole && len(unlisted(tree, release)) > 0
}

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

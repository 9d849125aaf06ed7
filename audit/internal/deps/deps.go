// Package deps checks the DSH packages that a project declares, locks and
// installs against one release.
package deps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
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
	release := Release{Version: outline.Version, Packages: map[string]Package{}}
	for _, p := range outline.Packages {
		_, shared := outline.Peers[p.Name]
		release.Packages[p.Name] = Package{Private: p.Private, Shared: shared, Vendored: vendoredVersion(p.Path, p.Version, p.Private)}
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

var codeTwice = diag.Dependencies.Declare("dependency-twice",
	"A lockfile installs more than one copy of a DSH package.",
	"Copies have separate classes and symbols, so with two of `dsh-tools` every tool call fails. Two versions",
	"make two copies, and so does one version with two sets of peers. It is an error for a package of the host in a",
	"project that ships the Harness, or a profile. It is a warning where a copy may serve only development, as all in a plugin's",
	"lockfile do, and for one version in a workspace, whose packages may never share a process.")

var codeHost = diag.Dependencies.Declare("host-dependency",
	"A plugin lists a package of the host under `dependencies`, so installing it loads a second copy.",
	"Host packages are Cordis and those that the Harness's own packages take as peers; without a catalog,",
	"only the best known are checked. Move the row to `peerDependencies`. A package that itself depends on",
	"`@deepseek-ai/dsh`, `dsh-app-boot` or the Cordis loader is a host, and is not checked. In a comparison it is",
	"a warning, since it is the same on every release.")

// lockedTwice finds packages of which an install makes more than one copy.
func lockedTwice(tree *npm.Tree, release Release) []diag.Finding {
	var findings []diag.Finding
	for _, lockfile := range tree.Lockfiles {
		// Several links may lead to one folder.
		copies := slices.DeleteFunc(slices.Clone(lockfile.Copies), func(c npm.Copy) bool { return c.Origin == npm.Linked || c.Origin == npm.Aliased })
		for _, group := range lists.GroupBy(copies, func(c npm.Copy) string { return c.Name }) {
			if len(group) == 1 {
				continue
			}
			finding := diag.Errorf(codeTwice, group[1].At, "%s is locked %d times, and two copies in one process do not recognize each other's values", group[0].Name, len(group)).
				Fixf("give every package the same DSH version, then run your package manager's dedupe")
			for _, c := range group[:min(len(group), 5)] {
				finding = finding.With(fmt.Sprintf("line %d: %s", c.At.Line, cmp.Or(c.Version, string(c.Origin))))
			}
			if !release.shares(group[0].Name) || !shippedTogether(tree.Installing(lockfile), group) {
				finding = finding.As(report.Warning)
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// shippedTogether reports whether two of the copies, which a lockfile installs for those manifests, reach a running Harness.
func shippedTogether(manifests []*npm.Manifest, copies []npm.Copy) bool {
	asked := func(section string, c npm.Copy) bool {
		return slices.ContainsFunc(manifests, func(m *npm.Manifest) bool {
			return slices.ContainsFunc(m.Requests, func(r npm.Request) bool {
				admits, _ := npm.Admits(r.Spec, c.Version)
				return admits && r.Section == section
			})
		})
	}
	// A release that only "devDependencies" ask for is taken to come with them.
	copies = slices.DeleteFunc(slices.Clone(copies), func(c npm.Copy) bool { return asked(npm.DevDependencies, c) && !asked(npm.Dependencies, c) })
	// The packages of a workspace may each get a copy of one version, and never meet.
	if len(manifests) > 1 {
		copies = lists.FirstOfEach(copies, func(c npm.Copy) string { return c.Version })
	}
	return len(copies) > 1 && slices.ContainsFunc(manifests, func(m *npm.Manifest) bool { return isHost(m) || m.Doc.Get("dsh", "profile") != nil })
}

// alwaysShared are the packages that every release's host loads for its plugins.
var alwaysShared = []string{
	npm.Cordis, npm.CLI + "-agent", npm.CLI + "-llm", npm.CLI + "-session", npm.CLI + "-system-prompt", npm.CLI + "-tools",
}

// shares reports whether the host loads one copy of the package for all of its plugins.
func (r Release) shares(name string) bool {
	return slices.Contains(alwaysShared, name) || npm.IsDSH(name) && r.Packages[name].Shared
}

// secondCopies finds plugins that install a package that the host has already.
func secondCopies(tree *npm.Tree, release Release) []diag.Finding {
	var findings []diag.Finding
	for _, manifest := range tree.Manifests {
		if isHost(manifest) {
			continue
		}
		for _, request := range manifest.Requests {
			installs := request.Section == npm.Dependencies || request.Section == npm.OptionalDependencies
			if installs && release.shares(request.Name) && request.Origin() != npm.Workspace {
				findings = append(findings, diag.Errorf(codeHost, request.At, "%s under %q installs a second copy beside the host's", request.Name, request.Section).
					Fixf(`move it to "peerDependencies", and to "devDependencies" for your own build`))
			}
		}
	}
	return findings
}

// isHost reports whether the package starts the Harness, and so owns the one copy.
func isHost(manifest *npm.Manifest) bool {
	return slices.ContainsFunc([]string{npm.CLI, npm.CLI + "-app-boot", npm.Cordis + "-plugin-loader"}, func(name string) bool {
		return manifest.Asks(npm.Dependencies, name)
	})
}

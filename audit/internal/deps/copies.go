package deps

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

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

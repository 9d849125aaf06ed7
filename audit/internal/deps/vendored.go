package deps

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeDrift = diag.Dependencies.Declare("vendored-version",
	"Cordis, or another package that the commit vendors, is at another version than the commit's.",
	"The Harness asks for these by range, so a fresh install takes later ones, with which 0.1.0-rc.8 does not",
	"boot. That is an error for a project that ships the Harness. For a plugin, whose host brings its own, it",
	"is one warning. The finding gives the overrides that hold the commit's versions.")

// drifted finds the vendored packages that are not at the commit's own version.
func drifted(tree *npm.Tree, release Release) []diag.Finding {
	copies := slices.Concat(tree.Locked(), tree.AllInstalled(), tree.Forced())
	// A fork may call itself by the right version.
	isFork := func(c npm.Copy) bool {
		return slices.Contains([]npm.Origin{npm.Aliased, npm.Git, npm.Tarball}, c.Origin) && !tree.HasFile(c)
	}
	copies = slices.DeleteFunc(copies, func(c npm.Copy) bool {
		want := release.Packages[c.Name].Vendored
		return want == "" || !isFork(c) && (c.Version == "" || c.Version == want)
	})
	if len(copies) == 0 {
		return nil
	}
	group := firstOfEach(copies, func(c npm.Copy) string { return c.Name })
	c := group[0]
	what := "at " + c.Version
	if isFork(c) {
		what = c.Origin.Phrase()
	}
	f := diag.Errorf(codeDrift, c.At, "%s is %s, but %s was built with %s", c.Name, what, release.Version, release.Packages[c.Name].Vendored).
		With(alsoOf(group)...).Fixf("%s", holding(tree, release))
	if !slices.ContainsFunc(tree.Manifests, isHost) {
		f = f.As(report.Warning)
	}
	return []diag.Finding{f}
}

// holding says how to hold the commit's vendored packages, in the terms of the project's package manager.
func holding(tree *npm.Tree, release Release) string {
	var rows []string
	for _, name := range slices.Sorted(maps.Keys(release.Packages)) {
		if version := release.Packages[name].Vendored; version != "" {
			rows = append(rows, fmt.Sprintf("%q: %q", name, version))
		}
	}
	key, file := "overrides", npm.ManifestFile
	switch tree.Manager {
	case "pnpm":
		file = workspaceFile + ` (before pnpm 10.5, to the "pnpm" object of ` + file + ")"
	case "yarn":
		key = "resolutions"
	}
	return fmt.Sprintf("add this to %s, ask for the same versions where you list them, and install again: %q: {%s}", file, key, strings.Join(rows, ", "))
}

// Undecided says which packages an install may take at any release, or is empty.
func Undecided(tree *npm.Tree, release Release) report.Text {
	decided := map[string]bool{}
	for _, c := range slices.Concat(tree.Locked(), tree.Forced(), tree.Replaced) {
		decided[c.Name] = true
	}
	var open []string
	for _, request := range tree.Requests() {
		_, exact := npm.Exact(request.Spec)
		if npm.IsDSH(request.Name) && request.Section != npm.PeerDependencies && request.Origin() == npm.Registry && !exact && !decided[request.Name] {
			open = append(open, fmt.Sprintf("%s %s (%s)", request.Name, request.Spec, request.At))
		}
	}
	if len(open) > 0 {
		return report.Textf("no lockfile says which release is installed for %s; commit a lockfile, or ask for exact versions", diag.Some(open, 3))
	}
	if len(tree.Lockfiles) > 0 || len(tree.Links) > 0 || !slices.ContainsFunc(tree.Manifests, isHost) {
		return report.Text{}
	}
	for name, p := range release.Packages {
		if p.Vendored != "" && !decided[name] {
			return report.Textf("the project ships the Harness, and no lockfile says which Cordis it gets; %s", holding(tree, release))
		}
	}
	return report.Text{}
}

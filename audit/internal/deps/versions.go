package deps

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeVersion = diag.Dependencies.Declare("dependency-version",
	"A DSH package is asked for, locked or installed at another version than the pin.",
	"What you build and test is then not the audited commit. Move every DSH package to the pinned version and",
	"install again. Each direct dependency is reported at its own line; indirect ones of the same version",
	"share one finding.")

var codeModified = diag.Dependencies.Declare("dependency-modified",
	"A DSH package is aliased, or comes from git or from a tarball that the project does not hold.",
	"The pin names a commit, but this copy is other code, which the audit does not cover. A patch or a",
	"tarball inside the project can be covered by a review; these cannot.")

// otherVersions finds packages that are asked for, locked or installed at
// another version than the release's.
func otherVersions(tree *npm.Tree, release Release) []diag.Finding {
	var findings []diag.Finding
	direct := map[string]bool{}
	for _, request := range slices.Concat(tree.Requests(), tree.Overrides) {
		direct[request.Name] = true
		if !npm.IsDSH(request.Name) || request.Section == npm.PeerDependencies || !npm.IsRange(request.Spec) {
			continue
		}
		if admitted, _ := npm.Admits(request.Spec, release.Version); !admitted {
			findings = append(findings, diag.Errorf(codeVersion, request.At, "%s is asked for at %s, which excludes the pinned %s", request.Name, request.Spec, release.Version).
				Fixf("ask for %s, and install again", release.Version))
		}
	}
	for _, lockfile := range tree.Lockfiles {
		findings = append(findings, strays(lockfile.Copies, direct, release.Version, "locked", "update it to %s with your package manager, and commit the lockfile")...)
	}
	return append(findings, strays(tree.Installed(), direct, release.Version, "installed", "install again, so that node_modules holds %s")...)
}

// strays reports each direct dependency at its own line. A release has over
// two hundred packages, so the others of one version share a finding.
func strays(copies []npm.Copy, direct map[string]bool, version, how, fix string) []diag.Finding {
	var findings []diag.Finding
	copies = slices.DeleteFunc(slices.Clone(copies), func(c npm.Copy) bool { return !isStray(c, version) })
	for _, group := range lists.GroupBy(copies, func(c npm.Copy) string {
		if direct[c.Name] {
			return c.At.String()
		}
		return c.Version
	}) {
		c := group[0]
		findings = append(findings, diag.Errorf(codeVersion, c.At, "%s is %s at %s, not at the pinned %s", c.Name, how, c.Version, version).
			With(alsoOf(group)...).Fixf(fix, version))
	}
	return findings
}

// modified finds packages whose code is not the release's, whatever their version.
func modified(tree *npm.Tree) []diag.Finding {
	// A link is checked as a checkout, and a workspace package is the project's own.
	copies := slices.DeleteFunc(tree.Modified(), func(c npm.Copy) bool { return c.Origin == npm.Linked || c.Origin == npm.Workspace })
	copies = lists.FirstOfEach(copies, func(c npm.Copy) string { return c.Name })
	var findings []diag.Finding
	for _, group := range lists.GroupBy(copies, func(c npm.Copy) string { return string(c.Origin) }) {
		c := group[0]
		findings = append(findings, diag.Errorf(codeModified, c.At, "%s is %s, which the audit of the pinned commit does not cover", c.Name, c.Origin.Phrase()).
			With(alsoOf(group)...).Fixf("use the registry's release, or check the difference yourself and waive this"))
	}
	return findings
}

// OtherReleases returns a copy of each release, besides that one, that is locked, asked for or installed.
func OtherReleases(tree *npm.Tree, version string) []npm.Copy {
	copies := slices.DeleteFunc(slices.Concat(tree.Locked(), tree.Declared(), tree.Installed()), func(c npm.Copy) bool {
		return !npm.IsDSH(c.Name) || !isStray(c, version)
	})
	return lists.FirstOfEach(copies, func(c npm.Copy) string { return c.Version })
}

func isStray(c npm.Copy, version string) bool {
	return c.Version != "" && c.Version != version && c.Origin != npm.Aliased
}

// alsoOf names the copies of a group that follow its first, if there are any.
func alsoOf(group []npm.Copy) []string {
	names := lists.Map(group[1:], func(c npm.Copy) string { return fmt.Sprintf("%s (%s)", strings.TrimPrefix(c.Name, npm.Scope), c.At) })
	if names == nil {
		return nil
	}
	return []string{"likewise " + diag.Some(names, 5)}
}

// FoldVersions leaves one warning of other versions for each file. While a channel
// is tried out, every package is at another version, and that is one piece of news.
func FoldVersions(findings []diag.Finding) (folded []diag.Finding) {
	isNews := func(f diag.Finding) bool { return f.Code == codeVersion && f.Severity == report.Warning }
	for _, group := range lists.GroupBy(findings, func(f diag.Finding) string {
		if isNews(f) {
			return f.File
		}
		return ""
	}) {
		if len(group) > 1 && isNews(group[0]) {
			group = []diag.Finding{group[0].With("the same goes for " + diag.Counted(len(group)-1, "more line") + " of this file")}
		}
		folded = append(folded, group...)
	}
	return folded
}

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
	group := lists.FirstOfEach(copies, func(c npm.Copy) string { return c.Name })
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
		file = `pnpm-workspace.yaml (before pnpm 10.5, to the "pnpm" object of ` + file + ")"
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

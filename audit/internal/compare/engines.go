package compare

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeNodeRange = diag.Dependencies.Declare("node-range",
	"A package that installs the dsh program admits a version of Node that the Harness does not.",
	"Its users get no warning from their package manager, and the Harness fails when it starts. Narrow `engines.node`.")

// nodeRanges finds the shells whose engines.node is wider than the Harness's.
// A plugin is left alone: it runs in a Harness that its user has started already.
func nodeRanges(tree *npm.Tree, to *resolve.Release) (findings []diag.Finding) {
	for _, manifest := range tree.Manifests {
		own := manifest.Doc.Get("engines", "node")
		if !npm.IsRange(own.Str()) || !own.Is(jsondoc.String) || !manifest.Asks(npm.Dependencies, npm.CLI) && !manifest.Asks(npm.OptionalDependencies, npm.CLI) {
			continue
		}
		needed := nodeOf(to)
		if version := admittedOnlyBy(own.Text, needed); version != "" {
			findings = append(findings, diag.Warningf(codeNodeRange, own.Place, "engines.node %s admits Node %s, and %s needs %s", own.Text, version, to.Name, needed).
				Fixf("use %q, or a range within it", needed))
		}
	}
	return findings
}

// nodeOf returns the engines.node of the dsh program, or else of the workspace, or else "*".
func nodeOf(r *resolve.Release) string {
	names := []string{npm.ManifestFile}
	if cli, _ := r.Package(npm.CLI); cli != nil {
		names = slices.Insert(names, 0, cli.ManifestPath())
	}
	for _, name := range names {
		// A manifest that cannot be read has made the check incomplete already.
		if manifest, err := npm.ReadManifest(r.Commit, name); err == nil {
			if node := manifest.Doc.Get("engines", "node"); node.Is(jsondoc.String) && npm.IsRange(node.Text) {
				return node.Text
			}
		}
	}
	return "*"
}

// admittedOnlyBy returns the least version that one range admits and another does not,
// or "". If there is any, there is one at an end of an interval of either.
func admittedOnlyBy(spec, other string) string {
	var ends []string
	for _, match := range regexp.MustCompile(`(\d+)(?:\.(\d+))?(?:\.(\d+))?`).FindAllStringSubmatch(spec+" "+other+" 0", -1) {
		var n [3]int
		for i := range n {
			n[i], _ = strconv.Atoi(match[i+1]) // a part that is left out is 0
		}
		for _, end := range [][3]int{n, {n[0], n[1], n[2] + 1}, {n[0], n[1] + 1, 0}, {n[0] + 1, 0, 0}} {
			ends = append(ends, fmt.Sprintf("%d.%d.%d", end[0], end[1], end[2]))
		}
	}
	slices.SortFunc(ends, npm.CompareVersions)
	for _, version := range ends {
		here, _ := npm.Admits(spec, version)
		if there, _ := npm.Admits(other, version); here && !there {
			return version
		}
	}
	return ""
}

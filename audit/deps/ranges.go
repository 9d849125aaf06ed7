package deps

import (
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/npm"
)

const codeRange report.Code = "range-rejects"

// rejectingRanges finds the ranges that keep the release from installing or
// loading the project. npm reads the peers. The boot gate reads engines.dsh
// alone where it is set, and else the peers.
func rejectingRanges(tree *npm.Tree, release Release) []report.Finding {
	var findings []report.Finding
	for _, manifest := range tree.Manifests {
		engine := manifest.Doc.Get("engines", "dsh")
		hasEngine := engine.Is(jsondoc.String)
		if _, boots := npm.Admits(engine.Str(), release.Version); hasEngine && !boots {
			findings = append(findings, codeRange.Errorf(engine.Place, "engines.dsh %s rejects %s at DSH's boot gate", engine.Text, release.Version).
				Fixf("use %q", widened(engine.Text, release.Version)))
		}
		for _, request := range manifest.Requests {
			if request.Section != npm.PeerDependencies || !npm.IsDSH(request.Name) || !npm.IsRange(request.Spec) {
				continue
			}
			installs, boots := npm.Admits(request.Spec, release.Version)
			if installs {
				continue
			}
			finding := codeRange.Errorf(request.At, "the peer range %s of %s rejects %s", request.Spec, request.Name, release.Version).
				Fixf("use %q", widened(request.Spec, release.Version))
			if boots || hasEngine {
				finding.Message += " in npm"
			} else {
				finding.Message += " both in npm and at DSH's boot gate"
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// widened returns a range that admits version, and all that spec did.
func widened(spec, version string) string {
	if !npm.IsRange(spec) {
		return version
	}
	return spec + " || " + version
}

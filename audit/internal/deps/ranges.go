package deps

import (
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/files/jsondoc"
	"github.com/dshlock/dshlock/lock/npm"
)

var codeRange = report.Declare(report.Kind{
	Code: "range-rejects", Topic: report.Dependencies, Waivable: true,
	Summary: "A peer range or `engines.dsh` rejects the release.",
	Doc: "npm admits a pre-release only where the range names one with the same x.y.z, so `^0.1.0-rc.6` rejects " +
		"`0.1.1-rc.2`; `*` is the exception. The boot gate of later DSH releases admits pre-releases, and reads " +
		"`engines.dsh` alone where it is set, else every DSH peer range. The finding says which of them rejects, " +
		"and gives a range that both accept.",
})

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

// Admitting reports whether a package claims to support a release: it has DSH
// peer ranges or engines.dsh, and they all admit it. It returns the first of them.
func Admitting(manifest *npm.Manifest, version string) (claim npm.Request, admits bool) {
	var claims []npm.Request
	for _, request := range manifest.Requests {
		if request.Section == npm.PeerDependencies && npm.IsDSH(request.Name) && npm.IsRange(request.Spec) {
			if installs, _ := npm.Admits(request.Spec, version); !installs {
				return claim, false
			}
			claims = append(claims, request)
		}
	}
	if engine := manifest.Doc.Get("engines", "dsh"); engine.Is(jsondoc.String) {
		if _, boots := npm.Admits(engine.Text, version); !boots {
			return claim, false
		}
		claims = append(claims, npm.Request{Spec: engine.Text, At: engine.Place})
	}
	if len(claims) == 0 {
		return claim, false
	}
	return claims[0], true
}

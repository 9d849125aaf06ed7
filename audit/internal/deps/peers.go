package deps

import (
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
)

// vendoredPeers finds the peer ranges that reject the commit's own Cordis, or another package that it vendors.
// No boot gate reads them, so they are warnings.
func vendoredPeers(tree *npm.Tree, release Release) (findings []diag.Finding) {
	for _, request := range tree.Requests() {
		version := release.Packages[request.Name].Vendored
		if request.Section == npm.PeerDependencies && version != "" && claim(request).excludes(version) {
			findings = append(findings, diag.Warningf(CodeRange, request.At, "%s rejects %s, which %s has, so `npm install` fails beside it", claim(request), version, release.Version).
				Fixf("use %q; this package has versions of its own", "^"+version))
		}
	}
	return findings
}

package deps

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
)

// Refusal returns the one finding by which a release's boot gate refuses an installed package, or nil.
func Refusal(manifest *npm.Manifest, release Release) []diag.Finding {
	claims := claimsOf(manifest)
	for _, request := range manifest.Requests { // publishing would have replaced these
		if version, ok := strings.CutPrefix(request.Spec, "workspace:"); ok && request.Section == npm.PeerDependencies && npm.IsDSH(request.Name) && len(version) > 1 {
			claims = append(claims, claim(request))
		}
	}
	return release.refusal(claims)
}

// refusal returns the finding on those of a manifest's claims that the gate refuses, or nil.
func (r Release) refusal(claims []claim) []diag.Finding {
	gate := r.bootGate()
	refused := slices.DeleteFunc(readBy(gate, claims), func(c claim) bool { return !c.stoppedBy(gate, r.Version) })
	if len(refused) == 0 {
		return nil
	}
	first := refused[0]
	f := diag.Errorf(CodeRange, first.At, "%s rejects %s at DSH's boot gate, so the plugin is not loaded", first, r.Version).
		Fixf("use %q", widened(first.Spec, r.Version)).Editing(r.widening(refused...)...)
	f.Breaks = report.Run
	if f = likewise(f, refused[1:]).With("the gate is in " + gate.File); gate.Engines && !first.isEngine() {
		f = f.Fixf(`%s; or set "engines": {"dsh": %q}, which the gate reads in place of the peers`, f.Fix, widened(first.Spec, r.Version))
	}
	return []diag.Finding{f}
}

// NoteOnlyGate says so in the gate's finding if a report has no other error.
func NoteOnlyGate(r *report.Report) {
	if i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Code == CodeRange && f.Breaks == report.Run }); i >= 0 && report.Count(r.Findings, report.Error) == 1 {
		r.Findings[i].Details = append(r.Findings[i].Details, "nothing else was found to break, so the plugin may well work once the gate admits it")
	}
}

package verify

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
)

// checkFacts rechecks the audit's facts against the source.
func (g gate) checkFacts(src Source, p *project.Survey, hasContract bool) {
	switch {
	case g.verdict.Snapshot == nil:
	case src.Surface == nil:
		diag.Skipf(g.report, "capabilities", "%s", g.ofAudit(src.Missing))
	default:
		g.checkCapabilities(src, src.Surface.Facts(), p.Roots, hasContract)
	}
}

// checkCode judges the project's code: against the source where there is one, and
// else against the audit's facts.
func (g gate) checkCode(src Source, p *project.Survey) {
	judge.Reading(g.report, p)
	switch {
	case p.Uses == 0:
	case src.Surface != nil:
		release := resolve.NewRelease(src.Surface)
		if src.Commit != src.Base {
			release.Name = src.Outline.Upstream.Version // the commit that holds an overlay is dshlock's own
		}
		verdict := judge.Against(p, release, nil)
		verdict.AddRemoved(p, g.removed(src))
		first := len(g.report.Findings)
		verdict.AddTo(g.report)
		for i := first; i < len(g.report.Findings) && src.Commit != src.Base; i++ {
			g.report.Findings[i].Details = append(slices.Clip(g.report.Findings[i].Details), "this is "+release.Name+" with the project's own changes to it")
		}
	default:
		diag.Skipf(g.report, "imports", "%s", src.Missing)
		found := judge.AgainstLedger(p.Project(), g.verdict.Snapshot)
		diag.CheckOrSkip(g.report, "uses", src.Missing, append(found, diag.Unreported(found, judge.AgainstRemoved(p.Project(), g.verdict.Version(), g.removed(src)))...)...)
	}
	p.Waivers.Check(g.report)
}

// removed returns what went away, by the review of the code that the project runs.
func (g gate) removed(src Source) reviews.Removed {
	record := g.Reviews.Find(g.verdict.Commit, g.verdict.OverlayDigest)
	if src.Base != nil && src.Base.ID != g.verdict.Commit {
		record = g.Reviews.Find(src.Base.ID, "")
	} else if src.Base == nil && g.verdict.RuntimeVersion() != g.verdict.Version() {
		record = nil
	}
	if record == nil {
		return reviews.Removed{}
	}
	return record.Removed
}

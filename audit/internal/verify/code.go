package verify

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/waiver"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/lock"
)

// checkFacts rechecks the audit's facts against the source.
func (g gate) checkFacts(src Source, hasContract bool) {
	switch {
	case g.verdict.Snapshot == nil:
	case src.Surface == nil:
		g.report.Skipf("capabilities", "%s", g.ofAudit(src.Missing))
	default:
		g.checkCapabilities(src, src.Surface.Facts(), hasContract)
	}
}

// checkCode judges the project's code: against the source where there is one, and
// else against the audit's facts. The folders below are judged by their own pins.
func (g gate) checkCode(src Source, p *project.Project, below []string) {
	p.Refs = slices.DeleteFunc(p.Refs, func(ref *project.Ref) bool { return lock.Within(ref.File.Name, below...) })
	p.Files = slices.DeleteFunc(p.Files, func(f *project.File) bool { return lock.Within(f.Name, below...) })
	p.Waivers = slices.DeleteFunc(p.Waivers, func(w waiver.Waiver) bool { return lock.Within(w.At.File, below...) })
	judge.Reading(g.report, p)
	switch {
	case len(p.Refs) == 0:
	case src.Surface != nil:
		release := judge.NewRelease(src.Surface)
		if src.Commit != src.Base {
			release.Name = src.Outline.Upstream.Version // the commit that holds an overlay is dshlock's own
		}
		verdict := judge.Against(p, release, nil)
		verdict.AddRemoved(p, release, g.removed(src))
		first := len(g.report.Findings)
		verdict.AddTo(g.report)
		for i := first; i < len(g.report.Findings) && src.Commit != src.Base; i++ {
			g.report.Findings[i] = g.report.Findings[i].With("this is " + release.Name + " with the project's own changes to it")
		}
	default:
		g.report.Skipf("imports", "%s", src.Missing)
		found := judge.AgainstLedger(p, g.verdict.Snapshot)
		g.report.CheckOrSkip("uses", src.Missing, append(found, report.Unreported(found, judge.AgainstRemoved(p, g.verdict.Version(), g.removed(src)))...)...)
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

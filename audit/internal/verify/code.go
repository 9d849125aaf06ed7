package verify

import (
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/project"
)

// checkCode rechecks the audit's facts, and judges the project's code: against
// the source where there is one, and else against those facts.
func (g gate) checkCode(src Source, loaded func() (*project.Project, error)) error {
	surface, audited := src.Surface, g.verdict.Snapshot
	if audited != nil && surface == nil {
		g.report.Skipf("capabilities", "%s", src.Missing)
	} else if audited != nil {
		g.checkCapabilities(src, surface.Facts())
	}
	p, err := loaded()
	if err != nil {
		return err
	}
	judge.Reading(g.report, p)
	switch {
	case len(p.Refs) == 0:
	case surface != nil:
		judge.Against(p, judge.NewRelease(surface), nil).AddTo(g.report)
	default:
		g.report.Skipf("imports", "%s", src.Missing)
		g.report.CheckOrSkip("uses", src.Missing, judge.AgainstLedger(p, audited)...)
	}
	p.Waivers.Check(g.report)
	return nil
}

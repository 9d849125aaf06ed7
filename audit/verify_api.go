package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/compat"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/lock/textfile"
)

// checkAPI rechecks the audit's facts, and checks the project's code: against
// the source where there is one, and against the facts in any case.
func (v *verification) checkAPI(ctx context.Context, code *projectCode) error {
	var api *surface.Surface
	if v.patched != nil {
		var err error
		if api, err = v.openSurface(ctx, v.patched); err != nil {
			return err
		}
	}
	known := v.standing.snapshot
	if known != nil && api == nil {
		v.Skipf("capabilities", "%s", v.noSource)
	} else if known != nil {
		probed := api.Facts()
		v.checkCapabilities(probed)
		known = withFacts(known, probed)
	}
	if err := code.wait(); err != nil {
		return err
	}
	compat.CheckFiles(v.Report, code.uses)
	if len(code.uses.Refs) == 0 {
		return nil
	}
	if api == nil {
		v.Skipf("imports", "%s", v.noSource)
	} else {
		compat.Imports(v.Report, code.uses, api)
	}
	if known != nil {
		v.Check("uses", unreported(v.Findings, compat.AgainstLedger(code.uses, known))...)
	}
	return nil
}

// withFacts returns a snapshot in which what the source says wins.
func withFacts(s *ledger.Snapshot, probed map[string]ledger.Fact) *ledger.Snapshot {
	corrected := *s
	corrected.Facts = maps.Clone(probed)
	for id, fact := range s.Facts {
		if probed[id].State == ledger.Unknown {
			corrected.Facts[id] = fact
		}
	}
	return &corrected
}

// unreported drops the findings at lines for which earlier has an error already.
func unreported(earlier, findings []report.Finding) []report.Finding {
	reported := map[textfile.Place]bool{}
	for _, f := range earlier {
		reported[f.Place] = reported[f.Place] || f.Severity == report.Error
	}
	return slices.DeleteFunc(findings, func(f report.Finding) bool { return reported[f.Place] })
}

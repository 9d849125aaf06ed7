package verify

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/pinfiles"
	"github.com/dshlock/dshlock/lock"
)

// No fixture can have a built-in commit's id, so the probed facts are given here.
func TestADisprovedFactFailsAProjectWhoseContractCarriesIt(t *testing.T) {
	baseline := ledger.Baseline()
	probed := maps.Clone(baseline.Facts)
	probed["session-format-version"] = ledger.Fact{State: ledger.Present, Number: new(99)}
	for hasContract, want := range map[bool]report.Severity{false: report.Warning, true: report.Error} {
		s := &standing.Standing{Pins: &pinfiles.Project{}, Pin: &lock.Pin{}, Reviews: &reviews.File{}}
		g := gate{s, &standing.Verdict{Snapshot: baseline}, Checking, &report.Report{}}
		g.checkCapabilities(Source{}, probed, nil, hasContract)
		require.Len(t, g.report.Findings, 1)
		assert.Equal(t, want, g.report.Findings[0].Severity)
	}
}

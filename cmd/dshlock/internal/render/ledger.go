package render

import (
	"fmt"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
)

// audited words what the ledger says of a switch.
func (s *sections) audited(a *report.Audited) {
	if a == nil {
		return
	}
	s.add("From", fmt.Sprintf("%s %s (%s)", a.Left.Version, a.Left.Commit, a.Left.Standing))
	s.add("Capabilities gained", linesOf(a.Gained, ledger.Change.String)...)
	s.add("Capabilities lost", linesOf(a.Lost, ledger.Change.String)...)
	s.add("Capabilities changed", linesOf(a.Changed, ledger.Change.String)...)
	s.add("Capabilities unknown at one commit or both", linesOf(a.Unknown, ledger.Change.String)...)
	s.add("Stored data", a.Consequences...)
	s.add("Cautions", a.Cautions...)
	s.add("Inspect", a.Inspect...)
	s.add("Test", a.Test...)
}

package render

import (
	"fmt"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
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
	s.add("Capabilities unknown on one side or both", linesOf(a.Unknown, ledger.Change.String)...)
	s.add("Stored data", a.Consequences...)
	s.add("Cautions", a.Cautions...)
	s.add("Inspect", a.Inspect...)
	s.add("Test", a.Test...)
}

// draft words what a review would record.
func (s *sections) draft(record *reviews.Record) {
	if record == nil {
		return
	}
	s.add("Capabilities, as probed at this commit", linesOf(ledger.Capabilities(), func(c ledger.Capability) string {
		return fmt.Sprintf("%s: %s", c.ID, record.Capabilities[c.ID])
	})...)
	s.add("Patches that this review covers, and that you should have read", linesOf(record.Patches, func(p reviews.Patch) string {
		return fmt.Sprintf("%s: %s (%.12s)", p.Package, p.File, p.Digest)
	})...)
	if record.CorrectsBuiltin() {
		return // it states no rule
	}
	s.add("Rules (state one that you have checked with --rule ID)", linesOf(ledger.Behaviours(), func(b ledger.Behaviour) string {
		basis := "unknown"
		if rule, holds := record.Rules[b.ID]; holds && rule.StatedBy != "" {
			basis = "stated by " + rule.StatedBy
		} else if holds {
			basis = "carried from " + rule.CarriedFrom
		}
		return fmt.Sprintf("%s: %s", b.ID, basis)
	})...)
}

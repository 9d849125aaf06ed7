package audit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
)

const (
	codeReviewEdited report.Code = "review-mismatch"
	codeProbe        report.Code = "probe-mismatch"
)

// edited returns the finding for a record that says what the source does not.
func (p *Project) edited(record *reviews.Record, cause string, keys ...string) report.Finding {
	return codeReviewEdited.Errorf(record.PlaceOf(keys...), "%s", cause).Fixf("restore %s from git, or run `%s`", reviews.FileName, p.reviewCommand(record.Commit, p.pin))
}

// checkCapabilities compares the audit's facts with those probed in the source.
// The source wins. A built-in fact may simply be wrong, but a review's was
// probed there, so one that differs was edited.
func (v *verification) checkCapabilities(probed map[string]ledger.Fact) {
	s := v.standing.snapshot
	record := v.reviews.Find(s.Commit, s.OverlayDigest)
	var findings []report.Finding
	for _, capability := range ledger.Capabilities() {
		said, actual := s.Facts[capability.ID], probed[capability.ID]
		cause := fmt.Sprintf("the audit has %s as %s, but the source has it as %s", capability.ID, said, actual)
		switch {
		case said.Equal(actual):
		case record != nil && record.Capabilities[capability.ID].State != ledger.Unknown:
			findings = append(findings, v.edited(record, cause, "capabilities", capability.ID))
		case actual.State == ledger.Unknown:
		case said.State == ledger.Unknown && record == nil:
			findings = append(findings, codeProbe.Notef(v.pin.At, "%s", cause).Fixf("record it with `%s`", v.reviewCommand(s.Commit, v.pin)))
		default:
			findings = append(findings, codeProbe.Warningf(v.pin.At, "%s", cause).Fixf("the source wins: record it with `%s`", v.reviewCommand(s.Commit, v.pin)))
		}
	}
	if record != nil {
		findings = append(findings, v.editedRules(record)...)
	}
	v.Check("capabilities", findings...)
}

// editedRules finds rules that are neither stated nor rest on the files that they name.
func (v *verification) editedRules(record *reviews.Record) []report.Finding {
	var findings []report.Finding
	for _, id := range slices.Sorted(maps.Keys(record.Rules)) {
		rule := record.Rules[id]
		if rule.StatedBy != "" {
			continue
		}
		actual := objectIDs(v.patched, slices.Collect(maps.Keys(rule.Evidence)))
		if actual == nil || !maps.Equal(actual, rule.Evidence) {
			findings = append(findings, v.edited(record, fmt.Sprintf("nobody stated the rule %s, and its evidence is not this commit's", id), "rules", string(id)))
		}
	}
	return findings
}

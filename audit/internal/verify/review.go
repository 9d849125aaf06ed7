package verify

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeReviewEdited = diag.Source.Declare("review-mismatch",
	"A record in dsh-reviews.json says what the source does not.",
	"A review reads those values from the source, so the record was edited, or an earlier dshlock read the",
	"source differently. Reviewing the commit again keeps its notes, budgets and stated rules.")

var codeProbe = diag.Source.Declare("probe-mismatch",
	"A capability's probe finds something else in the source than the audit says.",
	"The built-in facts are model-compiled and were not recomputed from their commits, so the source wins. A",
	"review records the correction, which contracts and audits then use. It is an error where a generated",
	"contract carries the disproved fact.")

// edited returns the finding for a record that says what the source does not.
func (g gate) edited(record *reviews.Record, cause string, keys ...string) diag.Finding {
	f := diag.Errorf(codeReviewEdited, record.PlaceOf(keys...), "%s", cause)
	if record.ImportedFrom != "" {
		f = f.With("the record was imported from " + record.ImportedFrom)
	}
	return f.Fixf("restore %s from git, or run %s", reviews.FileName, g.Reviewing(g.Pin, record.Commit))
}

// checkCapabilities compares the audit's facts with those probed in the source.
// The source wins. A built-in fact may simply be wrong, but a review's was
// probed there, so one that differs was edited.
func (g gate) checkCapabilities(src Source, probed map[string]ledger.Fact, roots []project.Root, hasContract bool) {
	s := g.verdict.Snapshot
	record := g.Reviews.Find(s.Commit, s.OverlayDigest)
	var findings []diag.Finding
	for _, capability := range ledger.Capabilities() {
		said, actual := s.Facts[capability.ID], probed[capability.ID]
		cause := fmt.Sprintf("the audit has %s as %s, but the source has it as %s", capability.ID, said, actual)
		switch {
		case said.Equal(actual):
		case record != nil && record.Capabilities[capability.ID].State != ledger.Unknown:
			findings = append(findings, g.edited(record, cause, "capabilities", capability.ID))
		case actual.State == ledger.Unknown:
		case said.State == ledger.Unknown && record == nil:
			findings = append(findings, diag.Notef(codeProbe, g.Pin.At, "%s", cause).Fixf("record it with %s", g.Reviewing(g.Pin, s.Commit)))
		case hasContract && said.State != ledger.Unknown:
			findings = append(findings, diag.Errorf(codeProbe, g.Pin.At, "%s, and the generated contract carries the audit's word", cause).
				Fixf("the source wins: record it with %s\ngenerate the contract again", g.Reviewing(g.Pin, s.Commit)))
		default:
			findings = append(findings, diag.Warningf(codeProbe, g.Pin.At, "%s", cause).Fixf("the source wins: record it with %s", g.Reviewing(g.Pin, s.Commit)))
		}
	}
	if record != nil {
		findings = slices.Concat(findings, g.editedRules(src, record), g.editedRemovals(src, record, roots))
	}
	diag.Check(g.report, "capabilities", findings...)
}

// editedRules finds rules that are neither stated nor rest on the files that they name.
func (g gate) editedRules(src Source, record *reviews.Record) []diag.Finding {
	var findings []diag.Finding
	for _, id := range slices.Sorted(maps.Keys(record.Rules)) {
		rule := record.Rules[id]
		if rule.StatedBy != "" {
			continue
		}
		actual := src.Commit.ObjectIDs(slices.Collect(maps.Keys(rule.Evidence)))
		if actual == nil || !maps.Equal(actual, rule.Evidence) {
			findings = append(findings, g.edited(record, fmt.Sprintf("nobody stated the rule %s, and its evidence is not this commit's", id), "rules", string(id)))
		}
	}
	return findings
}

// editedRemovals finds the names that a record says went away, and that the source has.
// Only a name that the project uses can matter, and to look for one takes reading the whole commit.
func (g gate) editedRemovals(src Source, record *reviews.Record, roots []project.Root) (findings []diag.Finding) {
	check := func(noun string, names map[string]string, table func(side string) harness.Table) {
		for _, name := range slices.Sorted(maps.Keys(names)) {
			if slices.ContainsFunc(roots, func(root project.Root) bool { return root.Name == name }) && table("").Get(name).Present() {
				findings = append(findings, g.edited(record, fmt.Sprintf("the audit says that the %s '%s' went away, but the source has it", noun, name), "removed", noun+"s", name))
			}
		}
	}
	check("service", record.Removed.Services, src.Surface.Context)
	check("event", record.Removed.Events, src.Surface.Events)
	return findings
}

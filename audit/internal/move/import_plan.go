package move

import (
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeImportConflict = diag.Pins.Declare("import-conflict",
	"A review to import contradicts one that the project has, or a built-in snapshot.",
	"They give one commit different facts, or one tag to different commits. Nothing is imported until that is",
	"settled. Your own review of the commit reads the source, and so shows which is right.")

var codeImportWithdrawn = diag.Pins.Declare("import-withdrawn",
	"A review that the project imported is no longer in the file that it came from.",
	"The copy stays, and still counts, until you delete it.")

// planImport decides what becomes of each record of a file.
func planImport(s *standing.Standing, from string, file *reviews.File) *Import {
	draft := &Import{Report: &report.Report{}, from: from, file: file}
	listed := &report.Imported{From: from}
	var findings []diag.Finding
	for _, theirs := range file.Records {
		record, outcome := theirs.Imported(from), report.ImportIndirect
		if theirs.ImportedFrom == "" {
			outcome = outcomeOf(record, s.Reviews.Find(record.Commit, record.OverlayDigest))
		}
		if outcome != report.ImportIndirect {
			if conflict, found := conflictOf(s, record, draft.Records); found {
				findings, outcome = append(findings, conflict), report.ImportRefused
			}
		}
		if outcome.Writes() {
			draft.Records = append(draft.Records, record)
		}
		listed.Reviews = append(listed.Reviews, report.ImportedReview{
			Outcome: outcome, Commit: record.Commit, Version: record.Version, OverlayDigest: record.OverlayDigest,
			ReviewedBy: record.ReviewedBy, ReviewedAt: record.ReviewedAt,
		})
	}
	for _, ours := range s.Reviews.Records {
		if ours.ImportedFrom == from && file.Find(ours.Commit, ours.OverlayDigest) == nil {
			findings = append(findings, diag.Warningf(codeImportWithdrawn, ours.PlaceOf("commit"), "%s no longer has %s's review of %s", from, ours.ReviewedBy, ours.Version).
				Fixf("ask why; then delete the record, or make the review your own: %s", s.Reviewing(s.Pin, ours.Commit)))
		}
	}
	draft.Report.Imported = listed
	diag.Check(draft.Report, "import", findings...)
	return draft
}

// outcomeOf returns what an import does with a record. The argument ours is the project's own
// record of that commit, or nil.
func outcomeOf(record, ours *reviews.Record) report.ImportOutcome {
	switch {
	case ours == nil:
		return report.ImportNew
	case ours.ImportedFrom == record.ImportedFrom && !ours.Equal(record):
		return report.ImportUpdated
	}
	return report.ImportKnown
}

// conflictOf returns the first contradiction between a record and the project's
// records, the built-in snapshots, or the records that are imported with it.
func conflictOf(s *standing.Standing, record *reviews.Record, with []*reviews.Record) (diag.Finding, bool) {
	const cause = "%s's review of %s contradicts %s: %s"
	review := s.Reviewing(s.Pin, record.Commit)
	same := s.Reviews.Find(record.Commit, record.OverlayDigest)
	for _, ours := range s.Reviews.Records {
		if ours == same && ours.ImportedFrom == record.ImportedFrom || !sameSubject(record, ours) {
			continue
		}
		if how := record.Contradicts(ours.Snapshot()); how != "" {
			return diag.Errorf(codeImportConflict, ours.PlaceOf("commit"), cause, record.ReviewedBy, record.Version, ours.ReviewedBy+"'s", how).
				Fixf("have theirs mended; or if yours is wrong, delete it, or run %s", review), true
		}
	}
	for _, builtin := range ledger.Builtin() {
		// The project's own review may have corrected it.
		if how := record.Contradicts(s.Snapshot(builtin.Commit, "")); how != "" {
			return diag.Errorf(codeImportConflict, s.Place(), cause, record.ReviewedBy, record.Version, "the built-in snapshot", how).
				Fixf("have theirs mended; only your own review corrects a built-in fact: %s", s.Reviewing(s.Pin, builtin.Commit)), true
		}
	}
	for _, other := range with {
		if !sameSubject(record, other) {
			continue
		}
		if how := record.Contradicts(other.Snapshot()); how != "" {
			return diag.Errorf(codeImportConflict, s.Place(), cause, record.ReviewedBy, record.Version, other.ReviewedBy+"'s in the same file", how).
				Fixf("have one of them mended"), true
		}
	}
	return diag.Finding{}, false
}

// sameSubject reports whether two records speak of one commit or of one release.
func sameSubject(a, b *reviews.Record) bool {
	return a.Commit == b.Commit || a.Tag != "" && a.Tag == b.Tag
}

package move

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dshlock/dshlock/audit/internal/origin"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/progress"
)

// maxImported limits the records in a file to import, because each is compared with every
// other.
const maxImported = 1000

// An Import is another project's reviews, which have been read and not yet copied.
type Import struct {
	// Report says what would happen to each record. If it has an error, none is copied.
	Report *report.Report
	// Records are those that would be copied.
	Records []*reviews.Record

	from string
	file *reviews.File
}

// DraftImport reads another project's reviews from a path, a folder or a URL,
// and says what copying them would do. It writes nothing.
func DraftImport(ctx context.Context, s *standing.Standing, source string) (*Import, error) {
	from, text, err := readSource(ctx, s, source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", from, err)
	}
	file, err := reviews.ParseNamed(from, text)
	if err != nil {
		return nil, err
	}
	if len(file.Records) > maxImported {
		return nil, fmt.Errorf("%s: it has %d reviews, which is past the limit of %d", from, len(file.Records), maxImported)
	}
	return planImport(s, from, file), nil
}

// readSource returns the name under which the project records a source, and its text.
func readSource(ctx context.Context, s *standing.Standing, source string) (from string, text []byte, err error) {
	if origin.IsURL(source) {
		from = git.Redact(source)
		progress.Stepf(ctx, "reading %s", from)
		text, err = origin.Download(ctx, source)
		return from, text, err
	}
	path := s.Sources.Path(source)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, reviews.FileName)
	}
	if text, err = origin.ReadFile(path); err != nil {
		return git.Redact(source), nil, err
	}
	// The name must be the same for each way to spell the path, and in each clone of the project.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return source, nil, err
	}
	if from, err = filepath.Rel(s.Dir.Path, path); err != nil {
		from = path // it is on another drive
	} else if from == reviews.FileName {
		return source, nil, errors.New("these are the project's own reviews")
	}
	return filepath.ToSlash(from), text, nil
}

// RecordImport copies a draft's records into dsh-reviews.json.
func RecordImport(ctx context.Context, s *standing.Standing, draft *Import) (*report.Report, error) {
	if draft.Report.Stops() {
		return draft.Report, nil
	}
	changes, err := update(ctx, s, func(s *standing.Standing) (txn.Files, error) {
		if draft = planImport(s, draft.from, draft.file); draft.Report.Stops() || len(draft.Records) == 0 {
			return nil, nil
		}
		return txn.Files{reviews.FileName: s.Reviews.With(draft.Records...)}, nil
	})
	if err != nil {
		return nil, err
	}
	r := draft.Report
	if r.Changes = diag.ChangesOf(changes); len(changes) > 0 && s.Pin != nil {
		r.Next = []report.Action{s.On(s.Pin, report.Verify.With())}
	}
	return r, nil
}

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
		replaced := ours == same && ours.ImportedFrom == record.ImportedFrom
		if how := contradiction(record, ours); how != "" && !replaced {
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
		if how := contradiction(record, other); how != "" {
			return diag.Errorf(codeImportConflict, s.Place(), cause, record.ReviewedBy, record.Version, other.ReviewedBy+"'s in the same file", how).
				Fixf("have one of them mended"), true
		}
	}
	return diag.Finding{}, false
}

// contradiction says how two records of one commit, or of one release, disagree, or returns "".
func contradiction(a, b *reviews.Record) string {
	if a.Commit != b.Commit && (a.Tag == "" || a.Tag != b.Tag) {
		return ""
	}
	return a.Contradicts(b.Snapshot())
}

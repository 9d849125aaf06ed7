package move

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dshlock/dshlock/audit/internal/origin"
	"github.com/dshlock/dshlock/audit/internal/standing"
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

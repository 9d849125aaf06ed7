package audit

import (
	"context"

	"github.com/dshlock/dshlock/audit/internal/move"
	"github.com/dshlock/dshlock/audit/report"
)

type (
	// ReviewOptions say what a reviewer records: the [CompatOptions] that choose the evidence, who it
	// is By, and their Notes, the Rules that they state to hold, and the Budgets that were agreed.
	ReviewOptions = move.ReviewOptions
	// A Draft is a review that has not been recorded.
	Draft = move.Draft
)

// DraftReview gathers the evidence on a commit, and probes every capability
// there. It writes nothing. The review also covers what the project changes of
// that commit: an overlay, a vendored tree, and patches of its packages.
func (p *Project) DraftReview(ctx context.Context, options ReviewOptions) (*Draft, error) {
	return move.DraftReview(ctx, p.standing, options)
}

// RecordReview adds a draft to dsh-reviews.json, which makes its commit audited.
func (p *Project) RecordReview(ctx context.Context, draft *Draft) (*report.Report, error) {
	return p.wrote(ctx)(move.RecordReview(ctx, p.standing, draft))
}

// An Import is another project's reviews, which have been read and not yet copied.
type Import = move.Import

// DraftImport reads another project's dsh-reviews.json from a path, its folder
// or a URL, and says what copying its records would do. It writes nothing.
func (p *Project) DraftImport(ctx context.Context, source string) (*Import, error) {
	return move.DraftImport(ctx, p.standing, source)
}

// RecordImport copies the new and the updated records into dsh-reviews.json,
// which makes their commits audited. If one record is refused, it copies none.
func (p *Project) RecordImport(ctx context.Context, draft *Import) (*report.Report, error) {
	return p.wrote(ctx)(move.RecordImport(ctx, p.standing, draft))
}

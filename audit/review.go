package audit

import (
	"context"

	"github.com/dshlock/dshlock/audit/internal/move"
	"github.com/dshlock/dshlock/audit/report"
)

// ReviewOptions say what a reviewer records.
type ReviewOptions struct {
	// CompatOptions choose the evidence. To is the commit under review.
	CompatOptions
	// By is the reviewer's name.
	By    string
	Notes []string
	// Rules are the ids of behaviours that the reviewer states to hold.
	Rules []string
	// Budgets are agreed acceptance budgets, by the id of their item.
	Budgets map[string]string
}

// A Draft is a review that has not been recorded.
type Draft = move.Draft

// DraftReview gathers the evidence on a commit, and probes every capability
// there. It writes nothing. The review also covers what the project changes of
// that commit: an overlay, a vendored tree, and patches of its packages.
func (p *Project) DraftReview(ctx context.Context, options ReviewOptions) (*Draft, error) {
	return move.DraftReview(ctx, p.standing, move.ReviewOptions{
		Options: options.CompatOptions, By: options.By, Notes: options.Notes, Rules: options.Rules, Budgets: options.Budgets,
	})
}

// RecordReview adds a draft to dsh-reviews.json, which makes its commit audited.
func (p *Project) RecordReview(ctx context.Context, draft *Draft) (*report.Report, error) {
	return p.wrote(ctx)(move.RecordReview(ctx, p.standing, draft))
}

package audit

import (
	"context"

	"github.com/dshlock/dshlock/audit/internal/move"
	"github.com/dshlock/dshlock/audit/report"
)

type (
	// SwitchOptions say where [Project.Switch] goes.
	SwitchOptions = move.SwitchOptions
	// RunOptions say what [Project.AttestRun] runs.
	RunOptions = move.RunOptions
)

// Init writes a lock whose channels stable and edge are both at ref. With no ref, it takes the
// project's present pin, or else the commit of the checkout that the project links to, or else
// an audited release. The report says which, and why. It never overwrites a lock.
func (p *Project) Init(ctx context.Context, ref string) (*report.Report, error) {
	r, err := move.Init(ctx, p.standing, ref)
	if err == nil && r.Changes != nil {
		p.standing, err = p.standing.Select("") // the new lock has channels of its own
	}
	return p.wrote(ctx)(r, err)
}

// Switch moves edge, or the lock's only pin, to an audited snapshot. It clears that channel's
// evidence, and names what is then out of date. In a lock with channels it never writes
// stable; [Project.Promote] does. For a pin that dshlock only reads, it gives the edits to
// make.
func (p *Project) Switch(ctx context.Context, options SwitchOptions) (*report.Report, error) {
	return p.wrote(ctx)(move.Switch(ctx, p.standing, p.options.Channel, options))
}

// AttestRegistry asks npm whether the registry has every package that a Tool needs on a
// channel, edge by default, and records ready or blocked. If registry is not empty, it
// overrides npm's configuration. If npm cannot be asked, nothing is recorded.
func (p *Project) AttestRegistry(ctx context.Context, registry string) (*report.Report, error) {
	return p.wrote(ctx)(move.AttestRegistry(ctx, p.standing, registry))
}

// AttestRun runs the project's tests on a channel, edge by default, and records
// that they passed, if they did and no input changed meanwhile. The project
// must first verify on that channel. The command runs in the project root, with
// the channel's variables and an empty temporary DSH_HOME.
func (p *Project) AttestRun(ctx context.Context, options RunOptions) (*report.Report, error) {
	return p.wrote(ctx)(move.AttestRun(ctx, p.standing, options))
}

// Promote copies edge to stable, if edge passes what [Project.Verify] asks of a release.
func (p *Project) Promote(ctx context.Context) (*report.Report, error) {
	return p.wrote(ctx)(move.Promote(ctx, p.standing))
}

// wrote returns a function that passes on the outcome of an operation, and
// first reads the pins and reviews again if the operation changed files.
func (p *Project) wrote(ctx context.Context) func(*report.Report, error) (*report.Report, error) {
	return func(r *report.Report, err error) (*report.Report, error) {
		if err != nil || r.Changes == nil {
			return r, err
		}
		now, err := p.standing.Reload(context.WithoutCancel(ctx))
		if err == nil {
			p.standing = now
		}
		return r, err
	}
}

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

// Package compare checks one project or several against commits that they are not pinned to:
// one commit, or every release. It works on any commit, audited or not, and its
// answer is evidence, not an audit.
//
// The findings are package judge's. An earlier commit adds the compiler's new
// errors, and what else changed between the two. Every check goes through
// a [batch], and one project is a batch of one.
package compare

import (
	"context"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
)

// Options say what to check a project against, and how.
type Options struct {
	// To and From are channels, audited snapshots or, except for an audit,
	// anything that the Harness repository resolves. From is the commit that the
	// project works with. It defaults to the selected channel, if there is one.
	// Either may also be "latest", the newest release tag at hand, which is the default of To.
	To, From string
	// NoTypes skips the TypeScript compiler. TSC is its path; without one, PATH
	// is searched, but never inside the project.
	NoTypes bool
	TSC     string
	// ListChanges lists the changes that the project does not touch.
	ListChanges bool
}

// Run reports what breaks in the project at options.To. It fails if the
// project's types are to be checked and there is no compiler.
func Run(ctx context.Context, here *standing.Standing, options Options) (*report.Report, error) {
	b, err := batchForMove(ctx, here, options)
	if err != nil {
		return nil, err
	}
	s, reports, err := b.checkHere(ctx, nil)
	if err != nil {
		return nil, err
	}
	r, to := b.describe(reports[0]), b.targets[0]
	addOrigins(r, here.Dir)
	s.keepSupported(ctx, r)
	// Only a project that keeps a lock or reviews is held to audited commits.
	audits := len(here.Reviews.Records) > 0 || here.Pin != nil && here.Pins.File.Kind != lock.Packages
	if s.needCompiler(r); audits && r.Standing == string(ledger.StandingUnaudited) && !r.Stops() {
		r.Next = []report.Action{here.Reviewing(to.Pin, to.Base.ID)}
	}
	return r, nil
}

// Evidence is [Run] for a reviewer, who may go on without a compiler. The tree from may be nil.
func Evidence(ctx context.Context, here *standing.Standing, from, to *standing.Tree, options Options) (*report.Report, error) {
	b := newBatch(here, options, to)
	_, reports, err := b.checkHere(ctx, from)
	if err != nil {
		return nil, err
	}
	return b.describe(reports[0]), nil
}

// Trees adds to r what a move between two trees does to a project that has been loaded.
// The caller applies the project's waivers.
func Trees(ctx context.Context, here *standing.Standing, r *report.Report, p *project.Survey, from, to *standing.Tree, options Options) error {
	s := &subject{batch: newBatch(here, options, to), standing: here, earlier: earlier{tree: from}, project: p}
	defer s.close()
	if err := s.load(ctx); err != nil {
		return err
	}
	s.mergeOwnChanges(ctx)
	return s.check(ctx, r, s.targets[0].Tree)
}

// checkHere checks the project of the working folder, and closes the batch. If from is nil, it chooses the earlier commit.
func (b *batch) checkHere(ctx context.Context, from *standing.Tree) (*subject, []*report.Report, error) {
	defer b.close()
	s := &subject{batch: b, standing: b.here, earlier: earlier{tree: from}}
	if from == nil {
		if err := s.chooseCommits(ctx, ""); err != nil {
			return nil, nil, err
		}
	}
	b.mergeOwnChanges(ctx)
	reports, err := s.checkTargets(ctx)
	return s, reports, err
}

// describe says in r how the batch's one target was named, and who has audited it.
func (b *batch) describe(r *report.Report) *report.Report {
	to := b.targets[0]
	r.Latest, r.Standing = b.latest, standing.Name(b.here.Snapshot(to.Base.ID, to.OverlayDigest))
	if b.latest != "" {
		r.Freshness = b.here.Freshness()
	}
	if b.here.Channel(b.options.To) != nil {
		r.Channel = b.options.To
	}
	return r
}

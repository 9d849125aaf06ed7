package compare

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dshlock/dshlock/audit/internal/gather"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/progress"
)

// maxAtOnce is the most projects that are in memory at one time. The files of each are read on every core.
const maxAtOnce = 4

// A batch checks several projects against the same commits.
type batch struct {
	// standing is that of the working folder, which says where the source is. It is used under mu.
	standing *standing.Standing
	mu       sync.Mutex

	options Options
	reader  *harness.Reader
	shelf   shelf
	targets []*standing.Tree
	// matrix says that the targets are the releases, whose versions are in versions.
	matrix   bool
	versions []string
}

// Several is [Run] for the folders, tarballs and profiles at some paths. One that
// cannot be read has a row that says so, and does not stop the rest.
func Several(ctx context.Context, s *standing.Standing, paths []string, options Options) (*report.Report, error) {
	to, latest, err := targetOf(ctx, s, options.To)
	if err != nil {
		return nil, err
	}
	b := &batch{standing: s, options: options, targets: []*standing.Tree{to}, versions: []string{versionOf(to)}}
	all, err := b.run(ctx, paths)
	if err != nil {
		return nil, err
	}
	r := b.summed(all, 0)
	r.Latest, r.Standing = latest, standing.Name(s.Snapshot(to.Base.ID, to.OverlayDigest))
	return r, nil
}

// SeveralMatrix is [Several] against every release tag at hand. It names the
// newest release in which none of the projects breaks, and fails if there is none.
func SeveralMatrix(ctx context.Context, s *standing.Standing, paths []string, options Options) (*report.Report, error) {
	releases, err := s.Releases(ctx)
	if err != nil {
		return nil, err
	}
	b := &batch{standing: s, options: options, matrix: true}
	for _, release := range releases {
		b.targets, b.versions = append(b.targets, treeOf(release)), append(b.versions, release.Version)
	}
	all, err := b.run(ctx, paths)
	if err != nil {
		return nil, err
	}
	matrix := &report.Matrix{}
	for i := range releases {
		addRow(matrix, b.summed(all, i))
	}
	last := matrix.Rows[len(releases)-1].Report
	for i, one := range all {
		own := &report.Matrix{}
		for _, r := range one.reports {
			addRow(own, r)
		}
		last.Several.Projects[i].Matrix = own
	}
	matrix.PeerRange = nil // a range is one package's
	r := &report.Report{Result: report.Result{Matrix: matrix, Several: last.Several, Read: last.Read}}
	checkMatrix(r)
	return r, nil
}

// run checks each project alone, and then composes each profile.
func (b *batch) run(ctx context.Context, paths []string) ([]*checked, error) {
	if len(paths) == 0 {
		return nil, errors.New("no folder, tarball or profile was given")
	}
	b.reader = harness.NewReader(b.standing.Sources.Cache)
	if b.options.From != "" { // a wrong name is the user's to mend, not a fault of each project
		if _, err := b.standing.Tree(ctx, b.options.From); err != nil {
			return nil, err
		}
	}
	items := gather.Find(b.standing.Sources.Here, paths)
	all := make([]*checked, len(items))
	quiet := progress.With(ctx, func(string) {})
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), maxAtOnce))
	for i, item := range items {
		if ctx.Err() != nil {
			break
		}
		workers.Go(func() error {
			progress.Stepf(ctx, "checking %s (%d of %d)", item.Name, i+1, len(items))
			all[i] = b.check(quiet, item)
			return nil
		})
	}
	if _ = workers.Wait(); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if !b.matrix {
		if _, err := b.shelf.open(ctx, b.reader, b.targets[0].Commit); err != nil {
			return nil, err
		}
	}
	b.compose(ctx, all)
	b.shelf.save()
	return all, ctx.Err()
}

// Package compare checks one project or several against commits that they are not pinned to:
// one commit, or every release. It works on any commit, audited or not, and its
// answer is evidence, not an audit.
//
// The findings are package judge's. An earlier commit adds the compiler's new
// errors, and what else changed between the two. Every check goes through
// a [batch], and one project is a batch of one.
package compare

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/memo"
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

// Prepare reads some commits into the cache, as far as every project asks the same of them.
// What cannot be read is left for a check to report.
func Prepare(ctx context.Context, here *standing.Standing, commits []report.Fetched) {
	b := newBatch(here, Options{})
	defer b.close()
	for _, fetched := range commits {
		tree, err := here.Tree(ctx, fetched.Commit)
		if err != nil {
			continue
		}
		if release, err := b.open(ctx, tree); err == nil {
			release.Facts()
			release.BootGate()
			release.API()
		}
		b.evict(tree) // the next shares most of its files
	}
}

// checkHere checks the project of the working folder, and closes the batch. If from is nil, it chooses the earlier commit.
func (b *batch) checkHere(ctx context.Context, from *standing.Tree) (*subject, []*report.Report, error) {
	defer b.close()
	s := &subject{batch: b, standing: b.here, alone: true, earlier: earlier{tree: from}}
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

// A batch checks one project or several against the same commits, and reads each commit once.
type batch struct {
	// here is the standing of the working folder, which says where the source is.
	here    *standing.Standing
	options Options
	targets []target
	// latest is the version that [standing.Latest] stood for, or "".
	latest string
	// matrix says that the targets are all the releases, and that no project is moving to one of them.
	matrix bool
	// several says that the projects were named by their paths. Otherwise the only one is that of the working folder.
	several bool

	// lookUps is held while a name is resolved to a commit, which opens repositories.
	lookUps    sync.Mutex
	reader     *harness.Reader
	surfaces   memo.Map[commitKey, *harness.Surface]
	moves      memo.Map[[2]commitKey, *move]
	prefetches sync.WaitGroup
}

// A target is a tree to check against. Its version is "" if that cannot be read, which the checks report.
type target struct {
	*standing.Tree
	version string
}

// A commitKey tells commits apart. One under an overlay has another tree.
type commitKey struct {
	id   string
	tree git.ID
}

func keyOf(commit *git.Commit) commitKey { return commitKey{commit.ID, commit.Tree} }

// newBatch returns a batch whose targets are those trees. The caller closes it.
func newBatch(here *standing.Standing, options Options, trees ...*standing.Tree) *batch {
	b := &batch{here: here, options: options, reader: harness.NewReader(here.Sources.Cache)}
	for _, tree := range trees {
		version, _ := catalog.Version(tree.Commit)
		b.targets = append(b.targets, target{tree, version})
	}
	return b
}

// batchForMove is [newBatch] for the tree that options.To names.
func batchForMove(ctx context.Context, here *standing.Standing, options Options) (*batch, error) {
	options.To = cmp.Or(options.To, standing.Latest)
	name, err := here.Unalias(ctx, options.To)
	if err != nil {
		return nil, err
	}
	tree, err := here.Tree(ctx, name)
	if err != nil {
		return nil, err
	}
	b := newBatch(here, options, tree)
	if name != options.To {
		b.latest = name
	}
	return b, nil
}

// batchForMatrix is [newBatch] for every release tag at hand, oldest first.
func batchForMatrix(ctx context.Context, here *standing.Standing, options Options) (*batch, error) {
	releases, err := here.Releases(ctx)
	b := newBatch(here, options)
	b.matrix = true
	for _, release := range releases {
		b.targets = append(b.targets, target{&standing.Tree{Base: release.Commit, Commit: release.Commit}, release.Version})
	}
	return b, err
}

// mergeOwnChanges lays the working project's overlay or vendored copy over each target. A
// channel that has no overlay is meant to run without one.
func (b *batch) mergeOwnChanges(ctx context.Context) {
	own := b.here.Patched(ctx)
	if own == nil || own.Vendored == "" && b.here.Channel(b.options.To) != nil {
		return
	}
	for i, t := range b.targets {
		b.targets[i].Tree = b.here.Merged(ctx, own, t.Tree)
	}
}

// open reads all of a tree's sources. The release is the caller's own, as it is not safe for concurrent use.
func (b *batch) open(ctx context.Context, tree *standing.Tree) (*resolve.Release, error) {
	surface, err := b.surfaces.Try(keyOf(tree.Commit), func() (*harness.Surface, error) { return b.reader.Open(ctx, tree.Commit) })
	if err != nil {
		return nil, err
	}
	surface.Sources()
	release := resolve.NewRelease(surface)
	if tree.Commit != tree.Base { // the commit that holds an overlay is dshlock's own
		release.Name = resolve.NameOf(tree.Base)
	}
	return release, nil
}

// prefetch begins to open a tree. Whoever then opens it gets the error.
func (b *batch) prefetch(ctx context.Context, tree *standing.Tree) {
	b.prefetches.Go(func() { _, _ = b.open(ctx, tree) })
}

// evict stores the open commits in the cache and frees them, except for those of some trees, which may be nil.
// No project may be under way.
func (b *batch) evict(except ...*standing.Tree) {
	b.prefetches.Wait()
	unwanted := func(key commitKey) bool {
		return !slices.ContainsFunc(except, func(tree *standing.Tree) bool { return tree != nil && keyOf(tree.Commit) == key })
	}
	var kept []*harness.Surface
	for key, surface := range b.surfaces.All() {
		if unwanted(key) {
			surface.Save()
		} else {
			kept = append(kept, surface)
		}
	}
	b.surfaces.DeleteFunc(unwanted)
	b.reader.Forget(kept...)
}

// close keeps what was read for the next run. Nothing reads a repository afterwards.
func (b *batch) close() { b.evict() }

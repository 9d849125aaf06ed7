package compare

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/memo"
)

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

package compare

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/fork"
	"github.com/dshlock/dshlock/audit/internal/guide"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/mention"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

// A move is what differs between two commits, whatever the project is.
type move struct {
	// mu is held while names are reported, which fills their tables.
	mu     sync.Mutex
	names  *mention.Move
	guides *guide.Set

	// The rest is left out where there are several projects, whose report has no room for it.
	changes []report.APIChange
	// catalog is nil if catalogErr is not.
	catalog    *report.CatalogChanges
	catalogErr error
}

// move compares two trees, for the first project that asks.
func (b *batch) move(ctx context.Context, from, to *standing.Tree) (*move, error) {
	return b.moves.Try([2]commitKey{keyOf(from.Commit), keyOf(to.Commit)}, func() (m *move, err error) {
		before, beforeErr := b.open(ctx, from)
		after, err := b.open(ctx, to)
		if err = cmp.Or(err, beforeErr); err != nil {
			return nil, err
		}
		store, m := b.here.Sources.Cache, &move{}
		var work sync.WaitGroup
		if !b.several {
			work.Go(func() { m.catalog, m.catalogErr = catalog.Compare(ctx, store, from.Commit, to.Commit) })
			work.Go(func() { m.changes, err = surfaceChanges(ctx, store, before, after) })
		}
		m.names, m.guides = mention.Between(ctx, store, before, after), guide.Between(ctx, store, from.Base, to.Base)
		work.Wait()
		return m, err
	})
}

// A search holds the places where a project spells the names of a move.
type search struct {
	*move
	found *spelled.Found
}

// search looks, in one pass over the project's text, for the names that changed and those of the guides.
func (s *subject) search(ctx context.Context, target *standing.Tree) (*search, error) {
	m, err := s.move(ctx, s.earlier.tree, target)
	if err != nil {
		return nil, err
	}
	found, err := spelled.Find(ctx, s.project, slices.Concat(m.names.Terms(), m.guides.Terms()))
	return &search{m, found}, err
}

// addSpelled adds the checks of the names that a search found, and returns the upgrade guides.
func (s *subject) addSpelled(ctx context.Context, r *report.Report, done *search) []report.Guide {
	done.mu.Lock()
	defer done.mu.Unlock()
	done.names.AddTo(ctx, r, s.project, done.found)
	guides := done.guides.AddTo(r, guide.Project{Survey: s.project, Manifests: s.packages.Manifests, Spelled: done.found, Surface: s.from.Surface})
	done.found.Waivers.Apply(r)
	return guides
}

// addUntouched fills in the report's comparison with the changes that gave no finding.
func (s *subject) addUntouched(ctx context.Context, r *report.Report, m *move, to *resolve.Release, verdict *judge.Verdict) {
	c, touched := r.Comparison, verdict.Touched()
	c.Untouched, c.Catalog, c.Reshaped = untouched(m.changes, touched, s.options.ListChanges), m.catalog, slices.Sorted(maps.Keys(m.names.Reshaped))
	c.ReshapedFields = m.names.Reshaped
	if m.catalogErr != nil {
		diag.Skipf(r, "catalog", "%s", report.Textf("the packages, toolchain and skills could not be compared: %v", m.catalogErr).Excused())
	}
	var err error
	if c.ReadingList, err = readingList(ctx, s.from, to, touched); err != nil {
		diag.Skipf(r, "reading-list", "%s", report.Textf("the changed files could not be listed: %v", err).Excused())
	}
}

// addOwnChanges adds what a move means for the project's own changes to the
// Harness: its patches, and its overlay or vendored tree.
func (s *subject) addOwnChanges(ctx context.Context, r *report.Report, target *standing.Tree, to *resolve.Release) ([]report.Patch, *report.Fork) {
	from, store := s.earlier.tree, s.standing.Sources.Cache
	if from.Base.Tree == target.Base.Tree {
		return nil, nil
	}
	patches := fork.Patches{Tree: s.packages, Files: s.standing.Dir, From: s.from, To: to, Version: r.Version, Cache: store}.AddTo(ctx, r)
	return patches, fork.Plan(ctx, store, r, target, to.Name)
}

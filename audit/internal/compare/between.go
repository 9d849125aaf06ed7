package compare

import (
	"cmp"
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/guide"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/mention"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/parallel"
)

// between is what differs between two commits, whatever the project is.
type between struct {
	from, target *standing.Tree
	to           *judge.Release
	changes      []report.APIChange
	names        *mention.Move
	guides       *guide.Set
	// catalog is nil if catalogErr is not.
	catalog    *report.CatalogChanges
	catalogErr error
}

// readBetween compares the session's earlier commit with the target, which is
// open as to. It may run while the project is read and judged.
func (s *session) readBetween(ctx context.Context, from, target *standing.Tree, to *judge.Release) (b *between, err error) {
	store, earlier := s.standing.Sources.Cache, s.from
	if from.Vendored != "" { // the names that the project adds to its copy move with it
		if earlier, err = s.open(ctx, from.Base); err != nil {
			return nil, err
		}
	}
	b = &between{from: from, target: target, to: to}
	catalogs := parallel.Start(func() (*report.CatalogChanges, error) { return catalog.Compare(ctx, store, from.Commit, target.Commit) })
	changes := parallel.Start(func() ([]report.APIChange, error) { return surfaceChanges(ctx, store, s.from, to) })
	b.names, b.guides = mention.Between(ctx, store, earlier, to), guide.Between(ctx, store, from.Base, target.Base)
	b.catalog, b.catalogErr = catalogs()
	b.changes, err = changes()
	return b, err
}

// search looks, in one pass over the project's text, for the names that changed and those of the guides.
func (s *session) search(ctx context.Context, b *between) (*spelled.Found, error) {
	return spelled.Find(ctx, s.project, slices.Concat(b.names.Terms(), b.guides.Terms()))
}

// addBetween adds the comparison and its checks to a report that has the judge's findings.
func (s *session) addBetween(ctx context.Context, r *report.Report, b *between, verdict *judge.Verdict, found *spelled.Found) (err error) {
	touched := verdict.Touched()
	c := &report.Comparison{Untouched: untouched(b.changes, touched, s.options.ListChanges), Catalog: b.catalog, Reshaped: b.names.Reshaped}
	r.From, r.Comparison = b.from.Commit.ID, c
	if b.catalogErr != nil {
		r.Skipf("catalog", "%s", report.Textf("the packages, toolchain and skills could not be compared: %v", b.catalogErr).Excused())
	}
	if c.ReadingList, err = readingList(ctx, s.from, b.to, touched); err != nil {
		r.Skipf("reading-list", "%s", report.Textf("the changed files could not be listed: %v", err).Excused())
	}
	if c.Guides, err = s.addSpelled(ctx, r, b, found); err == nil {
		c.Patches, c.Fork, err = s.addOwnChanges(ctx, r, b.from, b.target, b.to)
	}
	return cmp.Or(err, ctx.Err())
}

// addSpelled adds the checks of the names that the search found, and returns the upgrade guides.
func (s *session) addSpelled(ctx context.Context, r *report.Report, b *between, found *spelled.Found) ([]report.Guide, error) {
	packages, err := s.standing.Pins.Tree(ctx)
	if err != nil {
		return nil, err
	}
	b.names.AddTo(ctx, r, s.project, found)
	guides := b.guides.AddTo(r, guide.Project{Survey: s.project, Manifests: packages.Manifests, Spelled: found, Surface: s.from.Surface})
	found.Waivers.Apply(r)
	return guides, nil
}

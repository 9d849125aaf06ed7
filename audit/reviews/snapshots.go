package reviews

import (
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/ledger"
)

// Snapshots returns every audited snapshot: the built-in ones, as the reviews
// correct them, and then the reviewed ones.
func (f *File) Snapshots() []*ledger.Snapshot {
	snapshots := slices.Clone(ledger.Builtin())
	for _, r := range f.Records {
		switch i := slices.IndexFunc(ledger.Builtin(), func(s *ledger.Snapshot) bool { return s.Commit == r.Commit }); {
		case i < 0:
			snapshots = append(snapshots, r.Snapshot())
		case r.OverlayDigest == "":
			snapshots[i] = r.corrected(snapshots[i])
		default:
			patched := r.Snapshot()
			if snapshots[i].Standing == ledger.StandingHistorical {
				patched.Standing = ledger.StandingHistorical // no patch makes it current
			}
			snapshots = append(snapshots, patched)
		}
	}
	return snapshots
}

// Snapshot returns what the record alone says of its commit.
func (r *Record) Snapshot() *ledger.Snapshot {
	s := &ledger.Snapshot{
		Repository: r.Repository, Commit: r.Commit, Tree: r.Tree, OverlayDigest: r.OverlayDigest,
		Version: r.Version, Tag: r.Tag, Standing: ledger.StandingReviewed,
		DocsDigest: r.DocsDigest, CatalogDigest: r.CatalogDigest, Node: r.Node, PackageManager: r.PackageManager,
		PackageCount: r.PackageCount, SkillCount: r.SkillCount, ProductSkillCount: r.ProductSkillCount,
		Facts: r.Capabilities,
	}
	for _, id := range slices.Sorted(maps.Keys(r.Rules)) {
		s.Rules = append(s.Rules, ledger.Rule{ID: id, Evidence: slices.Sorted(maps.Keys(r.Rules[id].Evidence))})
	}
	r.annotate(s)
	return s
}

// corrected returns a built-in snapshot with the facts that the review read
// from its source. Its identity, its standing and its rules stay.
func (r *Record) corrected(builtin *ledger.Snapshot) *ledger.Snapshot {
	s := *builtin
	s.Tree, s.Facts = r.Tree, maps.Clone(builtin.Facts)
	for id, fact := range r.Capabilities {
		if fact.State != ledger.Unknown {
			s.Facts[id] = fact
		}
	}
	r.annotate(&s)
	return &s
}

// annotate adds the reviewer's notes and budgets.
func (r *Record) annotate(s *ledger.Snapshot) {
	if len(r.Notes) > 0 {
		s.Notes = append(slices.Clone(s.Notes), ledger.Note{Title: "Review by " + r.ReviewedBy, Cautions: r.Notes})
	}
	s.Acceptance = slices.Clone(s.Acceptance)
	for _, id := range slices.Sorted(maps.Keys(r.Budgets)) {
		i := slices.IndexFunc(s.Acceptance, func(a ledger.Acceptance) bool { return a.ID == id })
		if i < 0 {
			i, s.Acceptance = len(s.Acceptance), append(s.Acceptance, ledger.Acceptance{ID: id})
		}
		s.Acceptance[i].Budget = r.Budgets[id]
	}
}

// CorrectsBuiltin reports whether the record is of a built-in snapshot, whose facts it only corrects.
func (r *Record) CorrectsBuiltin() bool {
	return r.OverlayDigest == "" && slices.ContainsFunc(ledger.Builtin(), func(s *ledger.Snapshot) bool { return s.Commit == r.Commit })
}

package reviews

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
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
	s := &ledger.Snapshot{Upstream: r.Upstream, Tree: r.Tree, OverlayDigest: r.OverlayDigest, Standing: ledger.StandingReviewed, Facts: r.Capabilities}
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

// Imported returns the copy of r that a project keeps when it imports r from origin.
func (r *Record) Imported(origin string) *Record {
	copied := *r
	copied.ImportedFrom, copied.Repository, copied.doc = origin, git.Redact(r.Repository), nil
	return &copied
}

// Equal reports whether two records say the same, however their files spell it.
func (r *Record) Equal(other *Record) bool {
	return bytes.Equal(jsondoc.Stored(r), jsondoc.Stored(other))
}

// Contradicts says how r and an audited snapshot disagree, or returns "" if they do not. A
// fact that is unknown in either is no disagreement.
func (r *Record) Contradicts(s *ledger.Snapshot) string {
	if r.Commit != s.Commit {
		if r.Tag != "" && r.Tag == s.Tag {
			return fmt.Sprintf("it gives the tag %s to commit %.12s, not to %.12s", r.Tag, r.Commit, s.Commit)
		}
		return ""
	}
	type claim struct{ key, said, known string }
	claims := []claim{{"version", r.Version, s.Version}, {"tree", r.Tree, s.Tree}, {"docsDigest", r.DocsDigest, s.DocsDigest}}
	if r.Repository == s.Repository && r.Tag == s.Tag { // a catalog holds both
		claims = append(claims, claim{"catalogDigest", r.CatalogDigest, s.CatalogDigest})
	}
	for _, id := range slices.Sorted(maps.Keys(r.Capabilities)) {
		if said, known := r.Capabilities[id], s.Facts[id]; r.OverlayDigest == s.OverlayDigest && said.State != ledger.Unknown && known.State != ledger.Unknown {
			claims = append(claims, claim{id, said.String(), known.String()})
		}
	}
	for _, c := range claims {
		if c.known != "" && c.said != c.known {
			return fmt.Sprintf("it gives %s as %s, not as %s", c.key, c.said, c.known)
		}
	}
	return ""
}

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

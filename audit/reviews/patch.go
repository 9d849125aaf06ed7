package reviews

import (
	"slices"
	"strings"
)

// A Patch is a file that changes a package, or takes its place. It is identified by the
// package and the digest. File only says where it was at the time of the review.
type Patch struct {
	Package string `json:"package"`
	File    string `json:"file"`
	Digest  string `json:"sha256"`
}

// Covers reports whether the review is of that patch too.
func (r *Record) Covers(patch Patch) bool {
	return slices.ContainsFunc(r.Patches, func(p Patch) bool { return p.Package == patch.Package && strings.EqualFold(p.Digest, patch.Digest) })
}

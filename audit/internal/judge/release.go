package judge

import (
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/internal/git"
)

// A Release is a commit that projects are judged against.
type Release struct{ *resolve.Release }

// NewRelease returns the release of a surface. It is not safe for concurrent use.
func NewRelease(s *harness.Surface) *Release { return &Release{resolve.NewRelease(s)} }

// NameOf is [resolve.NameOf].
func NameOf(commit *git.Commit) string { return resolve.NameOf(commit) }

// remember returns the value that a map has for a key, having computed it if there is none.
func remember[K comparable, V any](known map[K]V, key K, compute func() V) V {
	value, ok := known[key]
	if !ok {
		value = compute()
		known[key] = value
	}
	return value
}

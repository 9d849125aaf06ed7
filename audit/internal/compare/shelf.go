package compare

import (
	"context"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/internal/git"
)

// A shelf keeps the commits that several projects are checked against, so that
// each is read once. It is safe for concurrent use.
type shelf struct {
	surfaces once[string, *harness.Surface]
	moves    once[string, *between]
	// naming is held while a move's names are reported, which fills tables of the move.
	naming sync.Mutex
}

// once computes the value for each key one time, however many ask at once.
type once[K comparable, V any] struct{ values sync.Map }

func (o *once[K, V]) get(key K, compute func() (V, error)) (V, error) {
	value, _ := o.values.LoadOrStore(key, sync.OnceValues(compute))
	return value.(func() (V, error))()
}

func (s *shelf) open(ctx context.Context, reader *harness.Reader, commit *git.Commit) (*harness.Surface, error) {
	if s == nil {
		return reader.Open(ctx, commit)
	}
	return s.surfaces.get(keyOf(commit), func() (*harness.Surface, error) { return reader.Open(ctx, commit) })
}

// keyOf tells commits apart. One under an overlay has another tree.
func keyOf(commit *git.Commit) string { return commit.ID + commit.Tree.String() }

// save keeps what was read for the next run. No check may be under way.
func (s *shelf) save() {
	for _, opened := range s.surfaces.values.Range {
		if surface, err := opened.(func() (*harness.Surface, error))(); err == nil {
			surface.Save()
		}
	}
}

package standing

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// Sources holds the repositories of the Harness that have been opened, and
// whatever else must stay open for as long as their commits are read.
type Sources struct {
	// Here is the absolute working folder.
	Here string
	// Root is the repository that the user named, or "".
	Root string
	// Declined says that the user asked for a run without the source.
	Declined bool
	// Cache may be nil.
	Cache *cache.Cache

	repos    map[string]*git.Repo
	surfaces map[surfaceKey]*harness.Surface
	closers  []func() error
}

type surfaceKey struct {
	repo   *git.Repo
	commit string
}

// Path returns the absolute form of a path that the user gave.
func (s *Sources) Path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(s.Here, name)
}

// Open opens the repository at path, once.
func (s *Sources) Open(path string) (*git.Repo, error) {
	return s.open(path, func() (*git.Repo, error) { return git.Open(path) })
}

func (s *Sources) open(key string, open func() (*git.Repo, error)) (*git.Repo, error) {
	if s.repos[key] == nil {
		repo, err := open()
		if err != nil {
			return nil, err
		}
		if s.repos == nil {
			s.repos = map[string]*git.Repo{}
		}
		s.repos[key], s.closers = repo, append(s.closers, repo.Close)
	}
	return s.repos[key], nil
}

// Surface opens the API of a commit, once. What is read of it goes to the cache on [Sources.Close].
func (s *Sources) Surface(ctx context.Context, commit *git.Commit) (*harness.Surface, error) {
	key := surfaceKey{commit.Repo, commit.ID}
	if surface := s.surfaces[key]; surface != nil && surface.Sound() {
		return surface, nil
	}
	surface, err := harness.NewReader(s.Cache).Open(ctx, commit)
	if err == nil {
		if s.surfaces == nil {
			s.surfaces = map[surfaceKey]*harness.Surface{}
		}
		s.surfaces[key] = surface
		s.closers = append(s.closers, func() error {
			surface.Save()
			return nil
		})
	}
	return surface, err
}

// Close releases everything that was opened.
func (s *Sources) Close() error {
	var err error
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

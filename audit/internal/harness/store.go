package harness

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/packed"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// The cache holds two kinds of entry. A segment has the blobs that one surface was the first to parse,
// so commits share what they have in common. An index has one commit's workspace, and for each file
// that was read its id and its segment. Neither holds anything that a missing object had a part in.

// An index is what earlier runs learned of a commit. It is empty if there were none.
type index struct {
	packages []*Package
	entries  map[string]string      // the source file of each present specifier
	files    map[string]indexedFile // by path
	sources  []sourceFile           // nil unless the whole workspace was read
}

type indexedFile struct {
	id      git.ID
	segment cache.Key
}

// indexKey includes the repository, so that a partial clone answers the same whatever other clones were read.
func (s *Surface) indexKey() cache.Key {
	return cache.NewKey("surface index", s.Commit.Repo.Path, s.Commit.Tree.String())
}

func (s *Surface) restore() bool {
	var saved index
	if !packed.Get(s.reader.cache, s.indexKey(), &saved) {
		return false
	}
	s.saved, s.packages = saved, saved.packages
	s.reader.mu.Lock()
	defer s.reader.mu.Unlock()
	for name, f := range saved.files {
		if key := keyFor(name, f.id); s.reader.stored[key] != f.segment {
			key.ext = strings.Clone(key.ext) // or it would keep this whole index in memory
			s.reader.stored[key] = f.segment
		}
	}
	return true
}

// restoreBlob returns a blob from its segment, or nil.
func (r *Reader) restoreBlob(key blobKey) *parsedFile {
	r.mu.Lock()
	segment, ok := r.stored[key]
	r.mu.Unlock()
	if !ok {
		return nil
	}
	blobs := r.segments.Get(segment, func() (blobs map[blobKey]string) {
		packed.Get(r.cache, segment, &blobs) // one that is gone holds no blob
		return blobs
	})
	if p := new(parsedFile); packed.Decode(blobs[key], p) {
		return p
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.stored, key)
	r.lost = true
	return nil
}

// Sound reports whether no answer so far rests on something that could not be read.
func (s *Surface) Sound() bool {
	return s.doubt == "" && !s.incomplete.Load() && s.ctx.Err() == nil
}

// Save puts what has been read so far in the cache, for later runs. No other call on s may be under way.
func (s *Surface) Save() {
	r := s.reader
	if r.cache == nil || !s.Sound() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := index{s.packages, map[string]string{}, map[string]indexedFile{}, slices.Concat(s.saved.sources, s.sources)}
	maps.Copy(now.entries, s.saved.entries)
	maps.Copy(now.files, s.saved.files)
	for specifier, entry := range s.entries.All() {
		if entry.Present() {
			now.entries[specifier] = entry.File
		}
	}
	fresh := map[blobKey]*parsedFile{}
	for name, f := range s.files.All() {
		if f.parsed != nil {
			if _, ok := r.stored[f.key]; !ok {
				fresh[f.key] = f.parsed
			}
			now.files[name] = indexedFile{id: f.key.id}
		}
	}
	if s.saved.packages != nil && !r.lost && s.sources == nil && len(fresh) == 0 && len(now.entries) == len(s.saved.entries) && len(now.files) == len(s.saved.files) {
		return
	}
	r.saveSegment(fresh)
	for name, f := range now.files {
		now.files[name] = indexedFile{f.id, r.stored[keyFor(name, f.id)]}
	}
	maps.DeleteFunc(now.files, func(_ string, f indexedFile) bool { return f.segment == cache.Key{} })
	packed.Put(r.cache, s.indexKey(), &now)
}

func (r *Reader) saveSegment(blobs map[blobKey]*parsedFile) {
	if len(blobs) == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(blobs), func(a, b blobKey) int { return slices.Compare(a.id[:], b.id[:]) })
	stored := map[blobKey]string{}
	var content []byte
	for _, key := range keys {
		stored[key], content = packed.Encode(blobs[key]), append(append(content, key.id[:]...), key.ext...)
	}
	segment := cache.NewKey("surface segment", string(content))
	packed.Put(r.cache, segment, &stored)
	for _, key := range keys {
		r.stored[key] = segment
	}
}

// Cached returns what compute derives from the commit, and calls it once for all who ask under that
// name. The name says what is derived, and from which arguments.
func Cached[T any](s *Surface, name string, compute func() T) T {
	return s.derived.Get(name, func() any { return compute() }).(T)
}

// CachedPair is [Cached] for two results.
func CachedPair[A, B any](s *Surface, name string, compute func() (A, B)) (A, B) {
	return Cached(s, name, func() func() (A, B) { return sync.OnceValues(compute) })()
}

// Remember returns what compute derives from the commit, from the cache if an earlier run put it
// there. The value must come back unchanged from JSON. One that compute is not sure of is not kept.
func Remember[T any](s *Surface, kind string, compute func() (value T, sure bool)) T {
	var fresh T
	stored, err := cache.Memo(s.reader.cache, cache.NewKey(kind, s.Commit.Repo.Path, s.Commit.Tree.String()), func() (T, error) {
		var sure bool
		if fresh, sure = compute(); !sure || s.incomplete.Load() || s.ctx.Err() != nil {
			return fresh, errors.New("the result is in doubt")
		}
		return fresh, nil
	})
	if err != nil {
		return fresh
	}
	return stored
}

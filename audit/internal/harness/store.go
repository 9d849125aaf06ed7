package harness

import (
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/packed"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// The cache holds two kinds of entry. A segment has the blobs that one surface was the first to parse,
// so commits share what they have in common. An index has one commit's workspace, and for each file
// that was read its id and its segment. Neither holds anything that a missing object had a part in.

// An index is what earlier runs learned of a commit.
type index struct {
	restored bool
	entries  map[string]string // the source file of each present specifier
	files    map[string]git.ID // by path
	sources  []sourceFile      // nil unless the whole workspace was read
}

type storedIndex struct {
	packages []*Package
	entries  []indexedEntry
	segments []cache.Key
	files    []indexedFile
	sources  []sourceFile
}

type storedBlob struct {
	key  blobKey
	data string
}

type indexedEntry struct{ specifier, file string }

type indexedFile struct {
	path    string
	id      git.ID
	segment int
}

// indexKey includes the repository, so that a partial clone answers the same whatever other clones were read.
func (s *Surface) indexKey() cache.Key {
	return cache.NewKey("surface index", s.Commit.Repo.Path, s.Commit.Tree.String())
}

func (s *Surface) restore() bool {
	var stored storedIndex
	if !packed.Get(s.reader.cache, s.indexKey(), &stored) {
		return false
	}
	s.packages = stored.packages
	s.saved = index{true, make(map[string]string, len(stored.entries)), make(map[string]git.ID, len(stored.files)), stored.sources}
	for _, entry := range stored.entries {
		s.saved.entries[entry.specifier] = entry.file
	}
	s.reader.mu.Lock()
	defer s.reader.mu.Unlock()
	for _, f := range stored.files {
		s.saved.files[f.path] = f.id
		if key := keyFor(f.path, f.id); s.reader.stored[key] != stored.segments[f.segment] {
			key.ext = strings.Clone(key.ext) // or it would keep this whole index in memory
			s.reader.stored[key] = stored.segments[f.segment]
		}
	}
	return true
}

// restoreBlob returns a blob from its segment, or nil.
func (r *Reader) restoreBlob(key blobKey) *parsed {
	r.mu.Lock()
	segment, ok := r.stored[key]
	r.mu.Unlock()
	if !ok {
		return nil
	}
	blobs := r.segments.Get(segment, func() map[blobKey]string {
		var stored []storedBlob
		if !packed.Get(r.cache, segment, &stored) {
			return nil
		}
		blobs := make(map[blobKey]string, len(stored))
		for _, b := range stored {
			blobs[b.key] = b.data
		}
		return blobs
	})
	if p := new(parsed); packed.Decode(blobs[key], p) {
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
	entries, files := map[string]string{}, map[string]git.ID{}
	maps.Copy(entries, s.saved.entries)
	maps.Copy(files, s.saved.files)
	for specifier, entry := range s.entries.All() {
		if entry.Present() {
			entries[specifier] = entry.File
		}
	}
	fresh := map[blobKey]*parsed{}
	for name, f := range s.files.All() {
		if f.parsed != nil {
			if _, ok := r.stored[f.key]; !ok {
				fresh[f.key] = f.parsed
			}
			files[name] = f.key.id
		}
	}
	if s.saved.restored && !r.lost && s.sources == nil && len(fresh) == 0 && len(entries) == len(s.saved.entries) && len(files) == len(s.saved.files) {
		return
	}
	r.saveSegment(fresh)
	stored := storedIndex{packages: s.packages, sources: slices.Concat(s.saved.sources, s.sources)}
	for specifier, file := range entries {
		stored.entries = append(stored.entries, indexedEntry{specifier, file})
	}
	for name, id := range files {
		if segment, ok := r.stored[keyFor(name, id)]; ok {
			if !slices.Contains(stored.segments, segment) {
				stored.segments = append(stored.segments, segment)
			}
			stored.files = append(stored.files, indexedFile{name, id, slices.Index(stored.segments, segment)})
		}
	}
	packed.Put(r.cache, s.indexKey(), &stored)
}

func (r *Reader) saveSegment(blobs map[blobKey]*parsed) {
	if len(blobs) == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(blobs), func(a, b blobKey) int { return slices.Compare(a.id[:], b.id[:]) })
	stored := inParallel(keys, func(key blobKey) storedBlob { return storedBlob{key, packed.Encode(blobs[key])} })
	var content []byte
	for _, key := range keys {
		content = append(append(content, key.id[:]...), key.ext...)
	}
	segment := cache.NewKey("surface segment", string(content))
	packed.Put(r.cache, segment, &stored)
	for _, key := range keys {
		r.stored[key] = segment
	}
}

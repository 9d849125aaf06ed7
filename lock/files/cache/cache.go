// Package cache keeps what is slow to work out or to fetch.
//
// A cache never changes an answer. A key names content that cannot change,
// such as a commit or a tree, never a tag or a file's path. The identity of the
// running program is added to it, so one build never reads what another wrote.
// What is damaged counts as absent, and what cannot be written is worked out
// again next time. Any number of processes may share a cache, and the nil
// [*Cache] is one that keeps nothing.
//
// Everything lies in one sub-folder, "dshlock-1", of the folder that is given:
//
//	entries/KEY        a SHA-256 of the key and the data, then the data
//	folders/KEY/       files that another program reads
//	locks/XX           held while a folder is in use
//	repositories/KEY/  a bare repository for each URL that was fetched from
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// DefaultLimit is the size to which a cache is kept.
const DefaultLimit = 512 << 20

// The parts of a cache.
const (
	entries      = "entries"
	folders      = "folders"
	locks        = "locks"
	repositories = "repositories"
)

// A Cache is a folder on disk. It is safe for concurrent use.
type Cache struct {
	// Dir is the folder that holds everything. It is made when first needed.
	Dir string
	// Limit bounds the bytes in entries and folders: past it, what was used
	// longest ago is dropped. Fetched repositories stay until [Cache.Clear].
	Limit int64
}

// Open returns the cache in the folder that DSHLOCK_CACHE names, or else in the
// user's cache folder. It returns nil if there is neither.
func Open() *Cache {
	if dir := os.Getenv("DSHLOCK_CACHE"); dir != "" {
		return At(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	return At(filepath.Join(dir, "dshlock"))
}

// At returns the cache in dir, which may hold other things too.
func At(dir string) *Cache {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	return &Cache{Dir: filepath.Join(dir, "dshlock-1"), Limit: DefaultLimit}
}

// A Key names an entry or a folder.
type Key [sha256.Size]byte

// NewKey returns the key of one kind of result for those inputs.
func NewKey(kind string, inputs ...string) Key {
	return sha256.Sum256(fmt.Appendf(program(), "%q%q", kind, inputs))
}

func (k Key) String() string { return hex.EncodeToString(k[:16]) }

// program identifies the running build. The start of a Go executable holds a
// hash of all its inputs; its path, size and time stand in where a packager has
// stripped that. A program that cannot read itself shares entries with no other.
var program = sync.OnceValue(func() []byte {
	hash := sha256.New()
	path, _ := os.Executable()
	file, err := os.Open("/proc/self/exe") // right even if the file was just replaced
	if err != nil {
		file, err = os.Open(path)
	}
	if err == nil {
		defer file.Close()
		var info os.FileInfo
		if info, err = file.Stat(); err == nil {
			fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano())
			_, err = io.CopyN(hash, file, 32<<10)
		}
	}
	if err != nil {
		fmt.Fprintln(hash, os.Getpid(), time.Now().UnixNano())
	}
	return slices.Clip(hash.Sum(nil))
})

// Get returns the data that was put under key.
func (c *Cache) Get(key Key) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	path := c.path(entries, key)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > c.Limit {
		return nil, false
	}
	stored, err := os.ReadFile(path)
	if err != nil || len(stored) < sha256.Size {
		return nil, false
	}
	sum, data := stored[:sha256.Size], stored[sha256.Size:]
	if !bytes.Equal(sum, checksum(key, data)) {
		return nil, false
	}
	if time.Since(info.ModTime()) > time.Hour {
		touch(path)
	}
	return data, true
}

// Put stores data under key, if it can.
func (c *Cache) Put(key Key, data []byte) {
	if c == nil || c.prepare(entries) != nil {
		return
	}
	file, err := os.CreateTemp(filepath.Join(c.Dir, entries), "new-")
	if err != nil {
		return
	}
	_, sumErr := file.Write(checksum(key, data))
	_, dataErr := file.Write(data)
	if errors.Join(sumErr, dataErr, file.Close()) != nil || os.Rename(file.Name(), c.path(entries, key)) != nil {
		os.Remove(file.Name())
		return
	}
	c.grew(onDisk(int64(sha256.Size + len(data))))
}

// Memo returns the value stored under key, or else computes and stores it. The
// value must come back unchanged from JSON. An error is never stored.
func Memo[T any](c *Cache, key Key, compute func() (T, error)) (T, error) {
	if data, ok := c.Get(key); ok {
		var value T
		if json.Unmarshal(data, &value) == nil {
			return value, nil
		}
	}
	value, err := compute()
	if err == nil && c != nil {
		if data, err := json.Marshal(value, json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true)); err == nil {
			c.Put(key, data)
		}
	}
	return value, err
}

// Repository returns the folder for what is fetched from the repository with
// that name. It need not exist, and is "" for the nil cache.
func (c *Cache) Repository(name string) string {
	if c == nil {
		return ""
	}
	return c.path(repositories, sha256.Sum256([]byte(name)))
}

func (c *Cache) path(part string, key Key) string { return filepath.Join(c.Dir, part, key.String()) }

// prepare makes the folder of a part, for this user alone: the cache may hold
// a private fork.
func (c *Cache) prepare(part string) error { return os.MkdirAll(filepath.Join(c.Dir, part), 0o700) }

func checksum(key Key, data []byte) []byte {
	hash := sha256.New()
	hash.Write(key[:])
	hash.Write(data)
	return hash.Sum(nil)
}

// touch marks something as just used.
func touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

const blockSize = 4096

// onDisk returns the room that a file of that size takes.
func onDisk(size int64) int64 { return max((size+blockSize-1)/blockSize, 1) * blockSize }

// grew records that size bytes were added. Measuring the cache is slow, so it
// is done each time that an eighth of the limit has been: the length of a
// shared file counts the blocks added since.
func (c *Cache) grew(size int64) {
	path := filepath.Join(c.Dir, "added")
	tally, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		c.trim()
		return
	}
	_, writeErr := tally.Write(make([]byte, size/blockSize))
	info, statErr := tally.Stat()
	if errors.Join(writeErr, statErr, tally.Close()) != nil || info.Size()*blockSize >= c.Limit/8 {
		os.Remove(path)
		c.trim()
	}
}

// An item is an entry, a folder, or what an interrupted run left of one.
type item struct {
	part string
	path string
	size int64
	used time.Time
}

// trim drops what was used longest ago, until there is room for the next
// eighth of the limit. A folder stays while it is in use.
func (c *Cache) trim() {
	stored, excess := append(c.items(entries), c.items(folders)...), c.Limit/8-c.Limit
	for _, it := range stored {
		excess += it.size
	}
	slices.SortFunc(stored, func(a, b item) int { return a.used.Compare(b.used) })
	for _, it := range stored {
		if excess <= 0 {
			return
		}
		if it.part == entries && os.RemoveAll(it.path) == nil || it.part == folders && c.removeUnused(it.path) {
			excess -= it.size
		}
	}
}

func (c *Cache) items(part string) []item {
	listed, _ := os.ReadDir(filepath.Join(c.Dir, part))
	items := make([]item, len(listed))
	for i, entry := range listed {
		it := &items[i]
		it.part, it.path = part, filepath.Join(c.Dir, part, entry.Name())
		_ = filepath.Walk(it.path, func(path string, info fs.FileInfo, _ error) error {
			if info != nil { // else it has just been removed
				it.size += onDisk(info.Size())
				if path == it.path {
					it.used = info.ModTime()
				}
			}
			return nil
		})
	}
	return items
}

// Size returns the bytes that results take on disk, which [Cache.Limit] bounds,
// and those that fetched repositories do.
func (c *Cache) Size() (results, fetched int64) {
	if c == nil {
		return 0, 0
	}
	total := func(part string) (size int64) {
		for _, it := range c.items(part) {
			size += it.size
		}
		return size
	}
	return total(entries) + total(folders), total(repositories)
}

// Clear removes everything in the cache, and nothing that lies beside it. It
// refuses while a [Folder] is in use.
func (c *Cache) Clear() error {
	if c == nil {
		return nil
	}
	for _, it := range c.items(folders) {
		if !c.removeUnused(it.path) {
			return fmt.Errorf("another dshlock is using the cache at %s; try again when it has finished", c.Dir)
		}
	}
	return os.RemoveAll(c.Dir)
}

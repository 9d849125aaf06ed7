package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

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

package cache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A Folder holds files for another program to read. They must not be changed,
// nor any added.
type Folder struct {
	// Dir is the folder's absolute path.
	Dir string

	release func() error
}

// Close ends the use of the folder. Until then, nothing removes it.
func (f *Folder) Close() error { return f.release() }

// Folder returns the folder stored under key, having checked every file in it.
// If there is none, fill writes the files into an empty folder, which may then
// be moved: they must not hold its path. Where the cache cannot be written,
// the folder is a temporary one.
func (c *Cache) Folder(ctx context.Context, key Key, fill func(dir string) error) (*Folder, error) {
	elsewhere := func() (*Folder, error) { return temporary(filepath.Join(os.TempDir(), "dshlock"), fill) }
	if c == nil || c.prepare(folders) != nil || c.prepare(locks) != nil {
		return elsewhere()
	}
	dir := c.path(folders, key)
	lock := c.lockOf(dir)
	if ok, _ := lock.TryRLock(); !ok {
		return elsewhere()
	}
	sealKey := NewKey("folder", key.String())
	if want, ok := c.Get(sealKey); ok {
		if got, _, err := survey(ctx, dir); err == nil && bytes.Equal(got, want) {
			touch(dir)
			return &Folder{Dir: dir, release: lock.Close}, nil
		}
	}
	fresh, err := temporary(dir, fill)
	if err != nil {
		lock.Close()
		return elsewhere() // the cache may be read-only or full
	}
	seal, size, err := survey(ctx, fresh.Dir)
	if err != nil {
		return nil, errors.Join(err, fresh.Close(), lock.Close())
	}
	if os.Rename(fresh.Dir, dir) != nil {
		// A damaged folder is in the way, or one that another process has just
		// made. Either may be in use, so it is only replaced if it is not.
		return &Folder{Dir: fresh.Dir, release: func() error {
			lock.Close()
			if alone, _ := lock.TryLock(); alone && os.RemoveAll(dir) == nil && os.Rename(fresh.Dir, dir) == nil {
				c.Put(sealKey, seal)
			}
			return errors.Join(fresh.Close(), lock.Close())
		}}, nil
	}
	c.Put(sealKey, seal)
	c.grew(size)
	return &Folder{Dir: dir, release: lock.Close}, nil
}

// removeUnused removes a folder, and reports whether it was not in use.
func (c *Cache) removeUnused(dir string) bool {
	lock := c.lockOf(dir)
	defer lock.Close()
	alone, err := lock.TryLock()
	if !alone && err == nil {
		return false
	}
	os.RemoveAll(dir)
	return true
}

// lockOf returns the lock that a folder's users share, and that removing it needs
// alone. A lock cannot be removed safely, so there are few: one for all names
// that start with the same two digits.
func (c *Cache) lockOf(dir string) *flock.Flock {
	return flock.New(filepath.Join(c.Dir, locks, fmt.Sprintf("%.2s", filepath.Base(dir))))
}

// temporary fills a new folder whose path starts with prefix. It lasts until it
// is closed.
func temporary(prefix string, fill func(dir string) error) (*Folder, error) {
	dir, err := os.MkdirTemp(filepath.Dir(prefix), filepath.Base(prefix)+"-")
	if err != nil {
		return nil, err
	}
	folder := &Folder{Dir: dir, release: func() error { return os.RemoveAll(dir) }}
	if err := fill(dir); err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

// survey returns a checksum of everything under dir, and its size on disk.
func survey(ctx context.Context, dir string) (sum []byte, size int64, err error) {
	hash := sha256.New()
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		switch {
		case err != nil:
		case entry.Type().IsRegular():
			data, err = os.ReadFile(path)
		case entry.Type() == fs.ModeSymlink:
			var target string
			target, err = os.Readlink(path)
			data = []byte(target)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(hash, "%q %d %d\n", path[len(dir):], entry.Type(), len(data))
		hash.Write(data)
		size += onDisk(int64(len(data)))
		return ctx.Err()
	})
	return hash.Sum(nil), size, err
}

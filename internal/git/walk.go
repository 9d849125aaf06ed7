package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
)

// MaxEntries is the most files and folders that one walk or diff goes through.
const MaxEntries = 500_000

var errTooManyEntries = fmt.Errorf("more than the limit of %d files and folders", MaxEntries)

// Walk calls visit with the path of everything under the folder dir, each
// folder before its entries, and those in byte order of name. If visit returns
// [fs.SkipDir] for a folder, it is not read; any other error ends the walk.
func (c *Commit) Walk(ctx context.Context, dir string, visit func(path string, entry Entry) error) error {
	entries, err := c.ReadDir(dir)
	if err != nil {
		return err
	}
	left := MaxEntries
	var walk func(dir string, entries []Entry) error
	walk = func(dir string, entries []Entry) error {
		if left -= len(entries); left < 0 {
			return c.pathError(dir, errTooManyEntries)
		}
		for _, entry := range entries {
			name := path.Join(dir, entry.Name)
			err := visit(name, entry)
			if err == nil && entry.Mode == Dir {
				var inner []Entry
				if inner, err = c.list(name, entry); err == nil {
					err = walk(name, inner)
				}
			}
			if err != nil && !errors.Is(err, fs.SkipDir) {
				return err
			}
		}
		return ctx.Err()
	}
	return walk(dir, entries)
}

package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync"
	"sync/atomic"
)

// MaxEntries is the most files and folders that one walk or diff goes through.
const MaxEntries = 2_000_000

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
			path := join(dir, entry.Name)
			err := visit(path, entry)
			if err == nil && entry.Mode == Dir {
				var inner []Entry
				if inner, err = c.list(path, entry); err == nil {
					err = walk(path, inner)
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

func join(dir, name string) string {
	if dir == "" || dir == "." {
		return name
	}
	return dir + "/" + name
}

// A Change is a path whose content or mode differs between two commits. From
// is zero if it was added, and To if it was removed. Neither is a folder.
type Change struct {
	Path     string
	From, To Entry
}

// Diff lists the changes under the folder dir, which either commit may lack, in
// the order of [Commit.Walk]. It reads no file, and no folder that the two
// commits share. They may be of different repositories.
func Diff(ctx context.Context, from, to *Commit, dir string) ([]Change, error) {
	d := differ{from: from, to: to, left: MaxEntries}
	before, err := from.Entry(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	after, err := to.Entry(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := d.compare(ctx, dir, before, after); err != nil {
		return nil, err
	}
	return d.changes, nil
}

type differ struct {
	from, to *Commit
	left     int
	changes  []Change
}

func (d *differ) compare(ctx context.Context, path string, from, to Entry) error {
	if from == to {
		return nil
	}
	if d.left--; d.left < 0 {
		return d.to.pathError(path, errTooManyEntries)
	}
	if change := (Change{path, unlessDir(from), unlessDir(to)}); change.From != change.To {
		d.changes = append(d.changes, change)
	}
	before, err := d.from.list(path, from)
	if err != nil {
		return err
	}
	after, err := d.to.list(path, to)
	for err == nil && len(before)+len(after) > 0 {
		var from, to Entry
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].Name < after[0].Name:
			from, before = before[0], before[1:]
		case len(before) == 0 || after[0].Name < before[0].Name:
			to, after = after[0], after[1:]
		default:
			from, to, before, after = before[0], after[0], before[1:], after[1:]
		}
		err = cmp.Or(ctx.Err(), d.compare(ctx, join(path, max(from.Name, to.Name)), from, to))
	}
	return err
}

func unlessDir(entry Entry) Entry {
	if entry.Mode == Dir {
		return Entry{}
	}
	return entry
}

// Map returns do(item) for each item, in order, using every core. Its error is
// that of the first item that fails, so it is the same on every run.
func Map[In, Out any](ctx context.Context, items []In, do func(In) (Out, error)) ([]Out, error) {
	var (
		results = make([]Out, len(items))
		errs    = make([]error, len(items))
		next    atomic.Int64
		failed  atomic.Bool
		workers sync.WaitGroup
	)
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for !failed.Load() && ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(items) {
					return
				}
				if results[i], errs[i] = do(items[i]); errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return results, nil
}

package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
)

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

func (d *differ) compare(ctx context.Context, name string, from, to Entry) error {
	if from == to {
		return nil
	}
	if d.left--; d.left < 0 {
		return d.to.pathError(name, errTooManyEntries)
	}
	if change := (Change{name, unlessDir(from), unlessDir(to)}); change.From != change.To {
		d.changes = append(d.changes, change)
	}
	before, err := d.from.list(name, from)
	if err != nil {
		return err
	}
	after, err := d.to.list(name, to)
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
		err = cmp.Or(ctx.Err(), d.compare(ctx, path.Join(name, max(from.Name, to.Name)), from, to))
	}
	return err
}

func unlessDir(entry Entry) Entry {
	if entry.Mode == Dir {
		return Entry{}
	}
	return entry
}

package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// A Mode says what kind of thing an [Entry] is.
type Mode uint8

// The modes.
const (
	File Mode = iota + 1
	Executable
	Symlink // its content is the link's target
	Dir
	Submodule // its id is a commit of another repository
)

// IsRegular reports whether m is [File] or [Executable].
func (m Mode) IsRegular() bool { return m == File || m == Executable }

// An Entry is one name in a folder. Name is never empty, ".", ".." or ".git",
// and holds no separator of the system that the program runs on, so joining it
// to a folder's path stays inside that folder.
type Entry struct {
	Name string
	Mode Mode
	ID   ID
}

// Tree returns the entries of a folder, in byte order of name. The caller must
// not change them. A folder with a name that git would refuse to check out is
// an error.
func (r *Repo) Tree(id ID) ([]Entry, error) {
	if entries, ok := r.trees.Load(id); ok {
		return entries.([]Entry), nil
	}
	data, err := r.read(id, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	entries, err := parseTree(data)
	if err != nil {
		return nil, fmt.Errorf("%s: tree %s: %w", r.Path, id, err)
	}
	r.trees.Store(id, entries)
	return entries, nil
}

// parseTree reads records of the form "MODE NAME\x00ID".
func parseTree(data []byte) ([]Entry, error) {
	entries := make([]Entry, 0, bytes.Count(data, []byte("0 "))+bytes.Count(data, []byte("4 ")))
	for rest := string(data); rest != ""; rest = rest[len(ID{}):] {
		var header string
		header, rest, _ = strings.Cut(rest, "\x00")
		mode, name, _ := strings.Cut(header, " ")
		entry := Entry{Name: name, Mode: parseMode(mode)}
		if copy(entry.ID[:], rest) < len(ID{}) || entry.Mode == 0 {
			return nil, errors.New("it is malformed")
		}
		if !isSafeName(name) {
			return nil, fmt.Errorf("it holds the unsafe name %q", name)
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(entries); i++ {
		if entries[i].Name == entries[i-1].Name {
			return nil, fmt.Errorf("it holds the name %q twice", entries[i].Name)
		}
	}
	return entries, nil
}

func parseMode(octal string) Mode {
	bits, _ := strconv.ParseUint(octal, 8, 32)
	switch bits >> 12 {
	case 0o04:
		return Dir
	case 0o10:
		if bits&0o100 != 0 {
			return Executable
		}
		return File
	case 0o12:
		return Symlink
	case 0o16:
		return Submodule
	}
	return 0
}

func isSafeName(name string) bool {
	if runtime.GOOS == "windows" {
		// There, trailing dots and spaces are dropped, and some names are devices.
		name = strings.TrimRight(name, ". ")
		if !filepath.IsLocal(name) || strings.ContainsAny(name, `\:`) || strings.EqualFold(name, "git~1") {
			return false
		}
	}
	return name != "" && name != "." && name != ".." && !strings.EqualFold(name, ".git") && !strings.Contains(name, "/")
}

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

package git

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// MaxDepth is how deep folders may nest.
const MaxDepth = 256

// A Commit is the files of one commit. Paths are slash-separated and relative
// to its root, which is "" or ".". Only [Commit.ReadLinked] follows symbolic links.
type Commit struct {
	// ID is the commit's full id, in lower case.
	ID string
	// Tree is the id of its root folder.
	Tree ID
	// Repo holds it.
	Repo *Repo
}

// Commit returns the commit that ref names; see [Repo.Resolve].
func (r *Repo) Commit(ref string) (*Commit, error) {
	name, err := r.Resolve(ref)
	if err != nil {
		return nil, err
	}
	id := plumbing.NewHash(name)
	data, err := r.read(id, plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	var commit object.Commit
	if err := commit.Decode(encoded(plumbing.CommitObject, data)); err != nil || commit.TreeHash.IsZero() {
		return nil, r.malformed(id)
	}
	return &Commit{ID: name, Tree: commit.TreeHash, Repo: r}, nil
}

// Entry returns what is at path.
func (c *Commit) Entry(path string) (Entry, error) {
	entry := Entry{Mode: Dir, ID: c.Tree}
	if path == "" || path == "." {
		return entry, nil
	}
	for start := 0; start <= len(path); start += len(entry.Name) + 1 {
		entries, err := c.list(path[:max(start-1, 0)], entry)
		if err != nil {
			return Entry{}, err
		}
		name, _, _ := strings.Cut(path[start:], "/")
		i, ok := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
		if !ok {
			return Entry{}, c.pathError(path, fs.ErrNotExist)
		}
		entry = entries[i]
	}
	return entry, nil
}

// ReadDir returns the entries of the folder at path; see [Repo.Tree]. If
// something else is there, the error matches [fs.ErrNotExist].
func (c *Commit) ReadDir(path string) ([]Entry, error) {
	entry, err := c.Entry(path)
	if err != nil {
		return nil, err
	}
	if entry.Mode != Dir {
		return nil, c.pathError(path, fmt.Errorf("not a folder: %w", fs.ErrNotExist))
	}
	return c.list(path, entry)
}

// ReadFile returns the content of the regular file at path, which the caller
// must not change. If something else is there, the error matches
// [fs.ErrNotExist].
func (c *Commit) ReadFile(path string) ([]byte, error) {
	entry, err := c.Entry(path)
	if err != nil {
		return nil, err
	}
	if !entry.Mode.IsRegular() {
		return nil, c.pathError(path, fmt.Errorf("not a regular file: %w", fs.ErrNotExist))
	}
	return c.ReadEntry(path, entry)
}

// ReadText is [Commit.ReadFile] followed by [textfile.Decode].
func (c *Commit) ReadText(path string) ([]byte, error) {
	data, err := c.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, c.pathError(path, err)
	}
	return data, nil
}

// Folders returns the names of the folders in dir, in byte order.
func (c *Commit) Folders(dir string) ([]string, error) {
	entries, err := c.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if entry.Mode == Dir {
			names = append(names, entry.Name)
		}
	}
	return names, err
}

// ReadEntry returns the content of a file or symbolic link that was found at
// path. It is [Repo.Blob] with errors that say where the blob belongs.
func (c *Commit) ReadEntry(path string, entry Entry) ([]byte, error) {
	data, err := c.Repo.Blob(entry.ID)
	return data, c.locate(path, err)
}

// list returns the entries of what was found at path: none, unless it is a folder.
func (c *Commit) list(path string, entry Entry) ([]Entry, error) {
	if entry.Mode != Dir {
		return nil, nil
	}
	if strings.Count(path, "/") >= MaxDepth {
		return nil, c.pathError(path, fmt.Errorf("nested deeper than the limit of %d folders", MaxDepth))
	}
	entries, err := c.Repo.Tree(entry.ID)
	return entries, c.locate(path, err)
}

// locate adds the path to an error from reading an object.
func (c *Commit) locate(path string, err error) error {
	if err == nil {
		return nil
	}
	path = cmp.Or(path, ".")
	if missing, ok := errors.AsType[*MissingError](err); ok {
		missing.Path, missing.Commit = path, c.ID
		return missing
	}
	return c.pathError(path, err)
}

func (c *Commit) pathError(path string, err error) error {
	return fmt.Errorf("%s at commit %.12s: %w", path, c.ID, err)
}

// ReadLinked is [Commit.ReadFile], but follows symbolic links. One that leads
// out of the commit, or to no file, is an error that does not match
// [fs.ErrNotExist].
func (c *Commit) ReadLinked(file string) ([]byte, error) {
	const mostLinks = 40
	at, links := ".", 0
	for rest := strings.Split(file, "/"); len(rest) > 0; {
		at, rest = path.Join(at, rest[0]), rest[1:]
		entry, err := c.Entry(at)
		if err != nil {
			break // and fail below
		} else if entry.Mode != Symlink {
			continue
		}
		target, err := c.ReadEntry(at, entry)
		if err != nil {
			return nil, err
		}
		if links++; links > mostLinks || path.IsAbs(string(target)) {
			break
		}
		at, rest = path.Dir(at), append(strings.Split(string(target), "/"), rest...)
	}
	data, err := c.ReadFile(at)
	if links > 0 && errors.Is(err, fs.ErrNotExist) {
		return nil, c.pathError(file, errors.New("the symbolic link leads to no file of the commit"))
	}
	return data, err
}

// ObjectIDs returns the id of what is at each path, or nil unless all are there.
func (c *Commit) ObjectIDs(paths []string) map[string]string {
	if len(paths) == 0 {
		return nil
	}
	ids := map[string]string{}
	for _, path := range paths {
		entry, err := c.Entry(strings.TrimSuffix(path, "/"))
		if err != nil {
			return nil
		}
		ids[path] = entry.ID.String()
	}
	return ids
}

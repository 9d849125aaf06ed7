package git

import (
	"bytes"
	"errors"
	"fmt"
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

// Package programs finds the programs that dshlock runs, and never one that a project could have put there.
//
// PATH often leads into the project: npm run puts node_modules/.bin first, and a relative entry means
// whatever folder a program starts in. Such entries are passed over. They are also kept from the
// program that is started, since git looks there for ssh, and npm and tsc for node.
package programs

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// An OwnError says that the only program of a name is the project's own. It matches [exec.ErrNotFound].
type OwnError struct{ Name, Path string }

func (e *OwnError) Error() string {
	return fmt.Sprintf("the only %s on PATH is %s, which the project could have put there; install one outside the project", e.Name, e.Path)
}

func (e *OwnError) Unwrap() error { return exec.ErrNotFound }

// A Search is PATH, as it applies to work on one folder.
type Search struct {
	own              folders
	trusted, skipped []string
}

// Outside returns the search that leaves out every project given to [Distrust], and the git
// repositories and node_modules folders around dir.
func Outside(dir string) *Search {
	s := &Search{own: append(around(dir), distrusted()...)}
	for _, entry := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(entry) && !s.own.hold(entry) {
			s.trusted = append(s.trusted, entry)
		} else {
			s.skipped = append(s.skipped, entry)
		}
	}
	return s
}

// Find returns the absolute path of the first program of that name. The error matches [exec.ErrNotFound].
func (s *Search) Find(name string) (string, error) {
	var own string
	for _, dir := range s.trusted {
		if found, err := Named(filepath.Join(dir, name)); err == nil && !s.own.hold(found) {
			return found, nil
		} else if err == nil {
			own = cmp.Or(own, found) // a link into the project
		}
	}
	for _, dir := range s.skipped {
		if found, err := Named(filepath.Join(dir, name)); err == nil {
			own = cmp.Or(own, found)
		}
	}
	if own != "" {
		return "", &OwnError{name, own}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// Named returns the absolute path of a program that is given by its path, with the extension that Windows needs.
func Named(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return exec.LookPath(path)
}

// Command prepares a program to run in dir, with this search as its PATH. The program is an absolute
// path, or a name for [Search.Find]. If there is none, running the command returns that error.
func (s *Search) Command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	var err error
	if !filepath.IsAbs(program) {
		program, err = s.Find(program)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Err = dir, cmp.Or(err, cmd.Err)
	// Windows looks in the working folder first, unless it is told not to.
	cmd.Env = append(cmd.Environ(), "PATH="+s.Path(), "NoDefaultCurrentDirectoryInExePath=1")
	return cmd
}

// Path returns the search as a value of PATH. It is never empty, which would mean the working folder.
func (s *Search) Path() string {
	return cmp.Or(strings.Join(s.trusted, string(filepath.ListSeparator)), os.DevNull)
}

// projects holds the roots given to [Distrust]. It belongs to the process, as PATH does: git also runs
// in the cache and in the Harness, where nothing says which project the work is for.
var projects struct {
	sync.Mutex
	roots []string
}

// Distrust keeps every later search out of the project at root, and out of the git repositories and
// node_modules folders around it.
func Distrust(root string) {
	root, _ = filepath.Abs(root) // without a working folder, there is nothing at a relative path
	projects.Lock()
	defer projects.Unlock()
	projects.roots = slices.DeleteFunc(projects.roots, func(known string) bool { return known == root || !exists(known) })
	projects.roots = append(projects.roots, root)
}

func distrusted() (own folders) {
	projects.Lock()
	defer projects.Unlock()
	for _, root := range projects.roots {
		own = append(own, around(root)...)
		if root != filepath.Dir(root) { // a container may have its project beside /usr
			own = own.with(root)
		}
	}
	return own
}

// folders are known by identity, not by name, which links and letter case would change.
type folders []fs.FileInfo

// around returns the git repositories and the node_modules folders at and above dir. A repository that
// holds the home folder is left out: it keeps the user's settings, and their own programs lie in it.
func around(dir string) (own folders) {
	home, _ := os.UserHomeDir()
	for folder := range atAndAbove(dir) {
		own = own.with(filepath.Join(folder, "node_modules"))
		if exists(filepath.Join(folder, ".git")) && (home == "" || !folders(nil).with(folder).hold(home)) {
			own = own.with(folder)
		}
	}
	return own
}

func (f folders) with(path string) folders {
	if info, err := os.Stat(path); err == nil {
		return append(f, info)
	}
	return f
}

// hold reports whether path lies in one of the folders, or leads into one.
func (f folders) hold(path string) bool {
	for folder := range atAndAbove(path) {
		if info, err := os.Stat(folder); err == nil && slices.ContainsFunc(f, func(own fs.FileInfo) bool { return os.SameFile(own, info) }) {
			return true
		}
	}
	return false
}

// atAndAbove yields path and the folders above it: as it is written, and then with its links resolved.
func atAndAbove(path string) iter.Seq[string] {
	path, _ = filepath.Abs(path)
	spellings := []string{path}
	if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path {
		spellings = append(spellings, resolved)
	}
	return func(yield func(string) bool) {
		for _, path := range spellings {
			for last := ""; path != last; last, path = path, filepath.Dir(path) {
				if !yield(path) {
					return
				}
			}
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

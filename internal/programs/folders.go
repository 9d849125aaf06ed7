package programs

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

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

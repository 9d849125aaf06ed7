package typecheck

import (
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// A project's imports reach a small part of the Harness, and only those packages
// are laid out. Every other specifier leads to this file, which has a type error.
// If the compiler reports it, something that dshlock does not read, such as an
// installed package, imports more, and the check is made again with all of the Harness.
const (
	unreachedFile = "unreached.ts"
	unreachedText = witnessText
)

// reachedPackages returns the folders of the packages that some specifiers lead to, directly or not.
func reachedPackages(s *harness.Surface, specifiers []string) folderSet {
	all, reached, seen := folderSet{}, folderSet{}, map[string]bool{"": true}
	packages, _ := s.Packages()
	for _, p := range packages {
		all[p.Dir] = true
	}
	var next []string
	follow := func(file string) {
		if !seen[file] {
			seen[file], reached[all.holding(file)], next = true, true, append(next, file)
		}
	}
	for _, specifier := range specifiers {
		follow(s.Entry(specifier).File)
	}
	for len(next) > 0 {
		files := next
		next = nil
		for i, module := range s.Modules(files) {
			if module == nil {
				return nil
			}
			for _, imported := range module.Imports {
				if !strings.HasPrefix(imported.From, ".") {
					follow(s.Entry(imported.From).File)
					continue
				}
				candidates := ts.Candidates(path.Join(path.Dir(files[i]), imported.From))
				if at := slices.IndexFunc(candidates, func(name string) bool { return ts.IsCode(name) && !s.FileID(name).IsZero() }); at >= 0 {
					follow(candidates[at])
				}
			}
		}
	}
	if reached[""] { // a file that belongs to no package
		return nil
	}
	return reached
}

// A folderSet holds folders of the Harness. The nil set stands for all of them.
type folderSet map[string]bool

func (set folderSet) has(file string) bool { return set == nil || set.holding(file) != "" }

// holding returns the innermost of the folders that holds a file, or "".
func (set folderSet) holding(file string) string {
	for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if set[dir] {
			return dir
		}
	}
	return ""
}

package harness

import (
	"path"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/npm"
)

// An Entry is what an import specifier leads to. It is absent if the workspace lacks the package, or
// the package the subpath.
type Entry struct {
	Status
	// File is the source of a present entry. It is empty, and Reason says why, for one that only a
	// build makes or that is not code.
	File string
	// Built says that the repository has no source for the entry, so that only a build could make it.
	Built bool
}

// Wildcards maps each wildcard specifier that a package exports, such as "a/src/*", to the paths of
// its source files, such as "packages/a/src/*". A pattern for files that are not code is left out.
func (s *Surface) Wildcards(p *Package) map[string]string {
	wildcards := map[string]string{}
	for _, r := range p.routes {
		if r.implied || !strings.HasPrefix(r.subpath, "./") || strings.Count(r.subpath, "*") != 1 || len(r.targets) == 0 || !mayBeCode(r.targets[0]) {
			continue
		}
		if sources := s.sourcesOf(p, r.targets[0]); len(sources) > 0 && strings.Count(sources[0], "*") == 1 {
			wildcards[p.Name+r.subpath[1:]] = sources[0]
		}
	}
	return wildcards
}

// Entry resolves an import specifier.
func (s *Surface) Entry(specifier string) Entry {
	return s.entries.Get(specifier, func() Entry {
		if file, ok := s.saved.entries[specifier]; ok {
			return presentEntry(specifier, file)
		}
		return s.findEntry(specifier)
	})
}

func presentEntry(specifier, file string) Entry {
	entry := Entry{Status: present, File: file, Built: file == ""}
	if file == "" {
		entry.Reason = specifier + " has no source code in the repository"
	}
	return entry
}

func (s *Surface) findEntry(specifier string) Entry {
	p, status := s.Package(specifier)
	if p == nil {
		return Entry{Status: status}
	}
	if p.twin != "" {
		return Entry{Status: unknownf("both %s and %s are named %s", p.Dir, p.twin, p.Name)}
	}
	_, subpath := npm.SplitSpecifier(specifier)
	r, star := p.match(subpath)
	// A listed subpath is there even with no source. One under a wildcard is there if its file is, and
	// gone if the package's folder that would hold it, such as src, is in the repository.
	missing := unknownf("only a build could make %s", specifier)
	switch {
	case len(r.targets) == 0:
		missing = absent
	case !strings.Contains(r.subpath, "*") && !r.implied:
		missing = presentEntry(specifier, "").Status
	}
	for _, target := range r.targets {
		for _, name := range s.sourcesOf(p, strings.ReplaceAll(target, "*", star)) {
			file, err := s.findFile(name)
			switch {
			case err != nil:
				s.lack(err)
				return Entry{Status: Status{Reason: err.Error()}}
			case file != "" && ts.IsCode(file):
				return presentEntry(specifier, file)
			case file != "":
				return presentEntry(specifier, "")
			}
			if top, _, ok := strings.Cut(strings.TrimPrefix(name, p.Dir+"/"), "/"); ok && !missing.Present() && !r.implied {
				if _, err := s.Commit.ReadDir(path.Join(p.Dir, top)); err == nil {
					missing = absent
				}
			}
		}
	}
	return Entry{Status: missing, Built: !missing.Absent()}
}

package compat

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/textfile"
)

// A Reading lists the files that changed in one package that the project uses.
// Paths are from the root of the Harness.
type Reading struct {
	Package string `json:"package"`
	// Declaring are the sources that declare something that the project uses.
	Declaring []string `json:"declaring,omitempty"`
	// Sources are the package's other sources.
	Sources []string `json:"sources,omitempty"`
	Tests   []string `json:"tests,omitempty"`
	// Docs are the package's own, and the pages under docs/ that have its folder's name.
	Docs []string `json:"docs,omitempty"`
}

// readingList returns what changed behind the places that the project touches.
func (m *move) readingList(ctx context.Context, touched map[textfile.Place]bool) ([]Reading, error) {
	packages, _ := m.from.Packages()
	byDir := map[string]*surface.Package{}
	for _, p := range packages {
		byDir[p.Dir] = p
	}
	used, declaring := map[string]bool{}, map[string]bool{}
	for place := range touched {
		declaring[place.File] = declaring[place.File] || place.Line > 0
		dir := path.Dir(place.File)
		for byDir[dir] == nil && dir != "." {
			dir = path.Dir(dir)
		}
		if byDir[dir] != nil {
			used[dir] = true
		}
	}
	pages, err := source.Diff(ctx, m.from.Commit, m.to.Commit, "docs")
	if err != nil {
		return nil, err
	}
	list, err := source.Map(ctx, slices.Sorted(maps.Keys(used)), func(dir string) (Reading, error) {
		reading := Reading{Package: byDir[dir].Name}
		changes, err := source.Diff(ctx, m.from.Commit, m.to.Commit, dir)
		for _, change := range changes {
			reading.add(change.Path, change.Path[len(dir):], declaring[change.Path])
		}
		for _, page := range pages {
			if path.Base(page.Path) == path.Base(dir)+".md" {
				reading.Docs = append(reading.Docs, page.Path)
			}
		}
		return reading, err
	})
	return slices.DeleteFunc(list, func(r Reading) bool { return len(r.Declaring)+len(r.Sources)+len(r.Tests)+len(r.Docs) == 0 }), err
}

// add files a changed path. Manifests, build settings and translations are left out.
func (r *Reading) add(name, inside string, declares bool) {
	switch base := path.Base(inside); {
	case declares:
		r.Declaring = append(r.Declaring, name)
	case strings.HasPrefix(inside, "/test") || strings.Contains(base, ".spec.") || strings.Contains(base, ".test."):
		r.Tests = append(r.Tests, name)
	case path.Ext(base) == ".md":
		if strings.Count(base, ".") == 1 {
			r.Docs = append(r.Docs, name)
		}
	case strings.HasPrefix(inside, "/src/") || strings.HasPrefix(base, "cordis."):
		r.Sources = append(r.Sources, name)
	}
}

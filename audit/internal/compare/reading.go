package compare

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/parallel"
)

// readingList returns what changed behind the places that the project touches.
func readingList(ctx context.Context, from, to *resolve.Release, touched map[textfile.Place]bool) ([]report.Reading, error) {
	packages, _ := from.Packages()
	byDir := map[string]*harness.Package{}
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
	pages, err := git.Diff(ctx, from.Commit, to.Commit, "docs")
	if err != nil {
		return nil, err
	}
	list, err := parallel.Map(ctx, slices.Sorted(maps.Keys(used)), func(dir string) (report.Reading, error) {
		reading := report.Reading{Package: byDir[dir].Name}
		changes, err := git.Diff(ctx, from.Commit, to.Commit, dir)
		for _, change := range changes {
			addToReading(&reading, change.Path, change.Path[len(dir):], declaring[change.Path])
		}
		for _, page := range pages {
			if path.Base(page.Path) == path.Base(dir)+".md" {
				reading.Docs = append(reading.Docs, page.Path)
			}
		}
		return reading, err
	})
	return slices.DeleteFunc(list, func(r report.Reading) bool { return len(r.Declaring)+len(r.Sources)+len(r.Tests)+len(r.Docs) == 0 }), err
}

// addToReading files a changed path. Manifests, build settings and translations are left out.
func addToReading(r *report.Reading, name, inside string, declares bool) {
	switch base := path.Base(inside); {
	case declares:
		r.Declaring = append(r.Declaring, name)
	case project.IsTest(inside):
		r.Tests = append(r.Tests, name)
	case path.Ext(base) == ".md":
		if strings.Count(base, ".") == 1 {
			r.Docs = append(r.Docs, name)
		}
	case strings.HasPrefix(inside, "/src/") || strings.HasPrefix(base, "cordis."):
		r.Sources = append(r.Sources, name)
	}
}

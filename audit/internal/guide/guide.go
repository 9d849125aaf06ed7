// Package guide reads the Harness's upgrade guides, which describe the changes
// of behaviour that no declaration shows, and finds the lines of a project that
// use what a guide names in backticks.
package guide

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// folder holds the guides, each as vRELEASE/ITEM/guide.md. The release is the one that is left.
const folder = "docs/upgrade-guide"

// A guide is a page, with the names that it has in backticks.
type guide struct {
	report.Guide
	Names []name
}

// A Set is the guides that lie between two commits.
type Set struct {
	guides []guide
	// doubt says why there may be more.
	doubt error
}

// Between reads the guides that the later of two commits has and the earlier
// lacks. What cannot be read makes the check incomplete.
func Between(ctx context.Context, store *cache.Cache, from, to *git.Commit) *Set {
	changes, err := git.Diff(ctx, from, to, folder)
	if len(changes) == 0 {
		return &Set{doubt: err}
	}
	key := cache.NewKey("upgrade guides", from.ID, from.Tree.String(), to.ID, to.Tree.String())
	guides, err := cache.Memo(store, key, func() ([]guide, error) { return read(ctx, from, to, changes) })
	return &Set{guides, err}
}

func read(ctx context.Context, from, to *git.Commit, changes []git.Change) ([]guide, error) {
	left, fromErr := catalog.Version(from)
	reached, toErr := catalog.Version(to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return path.Base(c.Path) != "guide.md" })
	backwards := npm.CompareVersions(left, reached) > 0
	if backwards {
		to, left = from, reached
		for i, c := range changes {
			changes[i].From, changes[i].To = c.To, c.From
		}
	}
	// A guide that the earlier commit has, in any release's folder, is news only
	// while its release is still being left. After that, an edit only tidies it.
	known := map[string]bool{}
	for _, c := range changes {
		if c.From.Mode.IsRegular() {
			known[path.Base(path.Dir(c.Path))] = npm.CompareVersions(releaseOf(c.Path), left) < 0
		}
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !c.To.Mode.IsRegular() || known[path.Base(path.Dir(c.Path))] })
	slices.SortStableFunc(changes, func(a, b git.Change) int { return npm.CompareVersions(releaseOf(a.Path), releaseOf(b.Path)) })
	return parallel.Map(ctx, changes, func(c git.Change) (guide, error) {
		text, err := to.ReadText(c.Path)
		g := parse(string(textfile.LF(text)))
		g.Title, g.Path, g.Commit, g.Undone = cmp.Or(g.Title, path.Base(path.Dir(c.Path))), c.Path, to.ID, backwards
		return g, err
	})
}

func releaseOf(file string) string {
	release, _, _ := strings.Cut(strings.TrimPrefix(file, folder+"/v"), "/")
	return release
}

var backticked = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`([^`]+)`") })

// parse reads a guide's description, title and names. Blocks of code are
// examples, which name much that did not change, and are left out. So are the
// flags of the commands that the migration's steps say to run.
func parse(text string) (g guide) {
	inMatter, inBlock, inSteps := false, false, false
	var matter strings.Builder
	for i, line := range strings.Split(text, "\n") {
		switch {
		case line == "---" && (i == 0 || inMatter):
			inMatter = !inMatter
		case inMatter:
			matter.WriteString(line + "\n")
		case strings.HasPrefix(strings.TrimSpace(line), "```"):
			inBlock = !inBlock
		case !inBlock:
			if title, ok := strings.CutPrefix(line, "# "); ok && g.Title == "" {
				g.Title = strings.TrimSpace(title)
			}
			inSteps = inSteps || strings.HasPrefix(line, "## Migration")
			for _, span := range backticked().FindAllStringSubmatch(line, -1) {
				for _, text := range namesIn(span[1]) {
					known := slices.ContainsFunc(g.Names, func(n name) bool { return n.Text == text })
					if !known && (!inSteps || !strings.HasPrefix(text, "--")) {
						g.Names = append(g.Names, name{text, i + 1, inSteps})
					}
				}
			}
		}
	}
	var front struct{ Description string }
	if yaml.Unmarshal([]byte(matter.String()), &front) == nil { // a guide is of use without it
		g.Description = strings.TrimSpace(front.Description)
	}
	return g
}

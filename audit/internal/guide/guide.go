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

	"go.yaml.in/yaml/v4"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/ts"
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

// A name is something that a guide has in backticks, with the first line that does.
type name struct {
	Text string
	// Row is the number of that line.
	Row int
	// InSteps says that the line is in the Migration section, which mostly names what is new.
	InSteps bool
}

var patterns = sync.OnceValue(func() (p struct{ leading, inner, compound, word *regexp.Regexp }) {
	p.leading = regexp.MustCompile(`^(?:await |new )?([\w$@./-]+)(?:$|[(<=:])`)
	p.inner = regexp.MustCompile(`(?:^| )(--[a-z][\w-]+)|['"]([a-z][\w-]*/[\w/-]+)['"]`)
	p.compound = regexp.MustCompile(`[a-z0-9][A-Z]|\w[_-]\w`)
	p.word = regexp.MustCompile(`^(?:DSH_\w+|__\w+__|--[a-z]+(?:-[a-z0-9]+){2,})$`)
	return p
})

// namesIn returns the names in one span of code: what it starts with, less any
// arguments or value, and the flags and event names inside it.
func namesIn(span string) (names []string) {
	if match := patterns().leading.FindStringSubmatch(span); match != nil {
		names = append(names, match[1])
	}
	for _, match := range patterns().inner.FindAllStringSubmatch(span, -1) {
		names = append(names, match[1]+match[2])
	}
	return names
}

// isCompound reports whether a name is of several words, and so unlikely to mean something else.
func isCompound(text string) bool { return patterns().compound.MatchString(text) }

// term returns how a program in any language would spell a name, if that is distinctive.
func term(text string) (spelled.Term, bool) {
	switch {
	case patterns().word.MatchString(text):
		return spelled.Term{Name: text, Form: spelled.Word}, true
	case strings.HasPrefix(text, "--"):
		return spelled.Term{Name: text, Form: spelled.Flag}, true
	case ts.IsTag(text):
		return spelled.Term{Name: text, Form: spelled.Endpoint}, true
	}
	// The name of a tool, such as job_output.
	return spelled.Term{Name: text, Form: spelled.String}, strings.Contains(text, "_") && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == ""
}

// key returns what a name is looked up by among the project's uses. For a chain
// such as ctx.agents.list, that is its last two steps. It is in lower case, so
// that Session.header finds agent.session.header.
func key(text string) string {
	if steps := strings.Split(text, "."); len(steps) > 1 && !strings.HasPrefix(text, npm.Scope) {
		return strings.ToLower(strings.Join(steps[len(steps)-2:], "."))
	}
	return text
}

// keys returns the keys for a name. A member of several words is known by itself, whatever holds it.
func keys(text string) []string {
	member := text[strings.LastIndexByte(text, '.')+1:]
	if isCompound(member) && !strings.HasPrefix(text, "ctx.") {
		return slices.Compact([]string{key(text), text, member})
	}
	return slices.Compact([]string{key(text), text})
}

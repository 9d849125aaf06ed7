package catalog

import (
	"bytes"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// Compare returns the changes between two commits, from the cache if they are
// there. It costs less than two scans, because the only files that it reads are manifests.
func Compare(ctx context.Context, store *cache.Cache, from, to *git.Commit) (*report.CatalogChanges, error) {
	return cache.Memo(store, cache.NewKey("catalog changes", from.Tree.String(), to.Tree.String()), func() (*report.CatalogChanges, error) {
		changes := &report.CatalogChanges{Fields: map[string][]string{}}
		if from.Tree == to.Tree {
			return changes, nil
		}
		both, err := parallel.Map(ctx, []*git.Commit{from, to}, func(commit *git.Commit) (inventory, error) { return readInventory(ctx, commit) })
		if err != nil {
			return nil, err
		}
		before, after := both[0], both[1]
		files, err := git.Diff(ctx, from, to, "")
		if err != nil {
			return nil, err
		}
		comparePackages(changes, before.packages, after.packages, files)
		changes.ToolClosure = delta(before.closure, after.closure)
		changes.ToolRequirements = settings(before.requirements, after.requirements)
		changes.Toolchain = settings(before.toolchain, after.toolchain)
		changes.Skills = delta(before.skills, after.skills)
		return changes, nil
	})
}

// An inventory holds the parts of one commit that Compare looks at.
type inventory struct {
	packages                map[string]*member
	closure                 map[string]bool
	requirements, toolchain map[string]string
	skills                  map[string]git.ID // the id of each one's folder
}

func readInventory(ctx context.Context, commit *git.Commit) (inventory, error) {
	root, err := readRoot(commit)
	if err != nil {
		return inventory{}, err
	}
	layout, err := npm.ReadLayout(commit, nil)
	if err != nil {
		return inventory{}, inCommit(commit, err)
	}
	folders, err := layout.Folders(commit.Folders) // those that the commit's own workspace file names
	if err != nil {
		return inventory{}, err
	}
	members, err := readMembers(ctx, commit, folders)
	if err != nil {
		return inventory{}, err
	}
	toolchain, tool := toolchainOf(root), toolOf(members)
	s := inventory{byName(members), map[string]bool{}, map[string]string{}, toolchain.Dependencies, map[string]git.ID{}}
	s.toolchain["packageManager"], s.toolchain["node"] = toolchain.PackageManager, root.Get("engines", "node").Str()
	for _, name := range tool.PublicationClosure {
		s.closure[name] = true
	}
	for _, needed := range tool.ExternalRequirements {
		s.requirements[needed.Name] = strings.Join(needed.Ranges, ", ")
	}
	return s, commit.Walk(ctx, "", func(file string, entry git.Entry) (err error) {
		if entry.Name == skillEntry && isFile(entry) {
			if file != skillEntry {
				entry, err = commit.Entry(path.Dir(file))
			}
			s.skills[file] = entry.ID
		}
		return err
	})
}

// notSource matches, from a package's folder, its manifest, its documents, its tests and its compiler's settings.
var notSource = regexp.MustCompile(`^([^/]*\.(md|i18n\.yaml)|tsconfig[^/]*|tests?/.*|(.*/)?package\.json)$`)

func comparePackages(c *report.CatalogChanges, before, after map[string]*member, files []git.Change) {
	edited := map[string]bool{} // the folders in which a source changed
	for _, file := range files {
		for dir := path.Dir(file.Path); dir != "."; dir = path.Dir(dir) {
			edited[dir] = edited[dir] || !notSource.MatchString(file.Path[len(dir)+1:])
		}
	}
	all := delta(before, after)
	c.Packages = report.Delta{Added: all.Added, Removed: all.Removed}
	for _, name := range all.Changed { // every package that both commits have, since delta compares pointers
		was, is := before[name], after[name]
		var fields []string
		for _, field := range slices.Concat(keptFields, dependencySections) {
			old, now := was.kept.Get(field), is.kept.Get(field)
			if slices.Contains(dependencySections, field) {
				old, now = unpinned(old, before), unpinned(now, after)
			}
			if field != "version" && !equal(old, now) {
				fields = append(fields, field)
			}
		}
		if was.Path != is.Path {
			fields = append(fields, "path")
		} else if edited[is.Path] {
			fields = append(fields, "source")
		}
		slices.Sort(fields)
		switch {
		case len(fields) > 0:
			c.Packages.Changed, c.Fields[name] = append(c.Packages.Changed, name), fields
		case was.Version != is.Version || !equal(was.kept, is.kept):
			c.Bumped = append(c.Bumped, name)
		}
	}
}

// unpinned returns a dependency section in which no range names the present
// version of a workspace package.
func unpinned(section *jsondoc.Value, workspace map[string]*member) *jsondoc.Value {
	section = section.Clone()
	for _, needed := range section.Members() {
		if m := workspace[needed.Key]; m != nil {
			if operator, ok := strings.CutSuffix(needed.Text, m.Version); ok {
				needed.Text = operator + "\x00"
			}
		}
	}
	return section
}

func equal(a, b *jsondoc.Value) bool {
	if a == nil || b == nil {
		return a == b
	}
	return isWrittenAlike(a, b) || bytes.Equal(jsondoc.Stored(a), jsondoc.Stored(b))
}

// isWrittenAlike reports whether two values are the same down to the order of their keys, as nearly all equal ones are.
func isWrittenAlike(a, b *jsondoc.Value) bool {
	return a.Kind == b.Kind && a.Key == b.Key && a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, isWrittenAlike)
}

func delta[V comparable](before, after map[string]V) (d report.Delta) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if now, ok := after[name]; !ok {
			d.Removed = append(d.Removed, name)
		} else if now != before[name] {
			d.Changed = append(d.Changed, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if _, ok := before[name]; !ok {
			d.Added = append(d.Added, name)
		}
	}
	return d
}

func settings(before, after map[string]string) []report.Setting {
	d := delta(before, after)
	names := lists.SortedSet(slices.Concat(d.Added, d.Removed, d.Changed))
	return lists.Map(names, func(name string) report.Setting {
		return report.Setting{Name: name, From: before[name], To: after[name]}
	})
}

package compare

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/fork"
	"github.com/dshlock/dshlock/audit/internal/guide"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/mention"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// A move is what differs between two commits, whatever the project is.
type move struct {
	names  *mention.Move
	guides *guide.Set

	// The rest is left out where there are several projects, whose report has no room for it.
	changes []report.APIChange
	// catalog is nil if catalogErr is not.
	catalog    *report.CatalogChanges
	catalogErr error
}

// move compares two trees, for the first project that asks.
func (b *batch) move(ctx context.Context, from, to *standing.Tree) (*move, error) {
	return b.moves.Try([2]commitKey{keyOf(from.Commit), keyOf(to.Commit)}, func() (m *move, err error) {
		before, beforeErr := b.open(ctx, from)
		after, err := b.open(ctx, to)
		if err = cmp.Or(err, beforeErr); err != nil {
			return nil, err
		}
		store, m := b.here.Sources.Cache, &move{}
		var work sync.WaitGroup
		if !b.several {
			work.Go(func() { m.catalog, m.catalogErr = catalog.Compare(ctx, store, from.Commit, to.Commit) })
			work.Go(func() { m.changes, err = surfaceChanges(ctx, store, before, after) })
		}
		m.names, m.guides = mention.Between(ctx, store, before, after), guide.Between(ctx, store, from.Base, to.Base)
		work.Wait()
		return m, err
	})
}

// A search holds the places where a project spells the names of a move.
type search struct {
	*move
	found *spelled.Found
}

// search looks, in one pass over the project's text, for the names that changed and those of the guides.
func (s *subject) search(ctx context.Context, target *standing.Tree) (*search, error) {
	m, err := s.move(ctx, s.earlier.tree, target)
	if err != nil {
		return nil, err
	}
	found, err := spelled.Find(ctx, s.project, slices.Concat(m.names.Terms(), m.guides.Terms()))
	return &search{m, found}, err
}

// addSpelled adds the checks of the names that a search found, and returns the upgrade guides.
func (s *subject) addSpelled(ctx context.Context, r *report.Report, done *search) []report.Guide {
	done.names.AddTo(ctx, r, s.project, done.found)
	guides := done.guides.AddTo(r, guide.Project{Survey: s.project, Manifests: s.packages.Manifests, Spelled: done.found, Surface: s.from.Surface})
	done.found.Waivers.Apply(r)
	return guides
}

// addUntouched fills in the report's comparison with the changes that gave no finding.
func (s *subject) addUntouched(ctx context.Context, r *report.Report, m *move, to *resolve.Release, verdict *judge.Verdict) {
	c, touched := r.Comparison, verdict.Touched()
	c.Untouched, c.Catalog, c.Reshaped = untouched(m.changes, touched, s.options.ListChanges), m.catalog, slices.Sorted(maps.Keys(m.names.Reshaped))
	c.ReshapedFields = m.names.Reshaped
	if m.catalogErr != nil {
		diag.Skipf(r, "catalog", "%s", report.Textf("the packages, toolchain and skills could not be compared: %v", m.catalogErr).Excused())
	}
	var err error
	if c.ReadingList, err = readingList(ctx, s.from, to, touched); err != nil {
		diag.Skipf(r, "reading-list", "%s", report.Textf("the changed files could not be listed: %v", err).Excused())
	}
}

// addOwnChanges adds what a move means for the project's own changes to the
// Harness: its patches, and its overlay or vendored tree.
func (s *subject) addOwnChanges(ctx context.Context, r *report.Report, target *standing.Tree, to *resolve.Release) ([]report.Patch, *report.Fork) {
	from, store := s.earlier.tree, s.standing.Sources.Cache
	if from.Base.Tree == target.Base.Tree {
		return nil, nil
	}
	patches := fork.Patches{Tree: s.packages, Files: s.standing.Dir, From: s.from, To: to, Version: r.Version, Cache: store}.AddTo(ctx, r)
	return patches, fork.Plan(ctx, store, r, target, to.Name)
}

// The ways in which something can differ.
const (
	added   = "added"
	removed = "removed"
	changed = "changed"
)

// surfaceChanges returns every difference between two surfaces. Only the answer
// of two commits that could be read whole is kept in the cache.
func surfaceChanges(ctx context.Context, store *cache.Cache, from, to *resolve.Release) ([]report.APIChange, error) {
	if from.Commit.Tree == to.Commit.Tree {
		return nil, nil
	}
	if !from.Unreadable().IsZero() || !to.Unreadable().IsZero() {
		store = nil
	}
	return cache.Memo(store, cache.NewKey("surface changes", from.Commit.Tree.String(), to.Commit.Tree.String()), func() ([]report.APIChange, error) {
		old, _ := from.Packages()
		now, _ := to.Packages()
		specifiers := slices.Concat(lists.Map(slices.Concat(old, now), (*harness.Package).Specifiers)...)
		changes, err := parallel.Map(ctx, lists.SortedSet(specifiers), func(specifier string) ([]report.APIChange, error) {
			return entryChanges(from, to, specifier), nil
		})
		changes = append(changes,
			tableChanges(report.APIChange{Kind: "Host service"}, from.Services(ledger.Host), to.Services(ledger.Host)),
			tableChanges(report.APIChange{Kind: "Client service"}, from.Services(ledger.Client), to.Services(ledger.Client)),
			tableChanges(report.APIChange{Kind: "event"}, from.Events(""), to.Events("")),
			tableChanges(report.APIChange{Kind: "record type"}, from.Records(), to.Records()),
			tableChanges(report.APIChange{Kind: "slot"}, from.Slots(), to.Slots()),
			slices.DeleteFunc(tableChanges(report.APIChange{Kind: "shared module"}, from.SharedModules(), to.SharedModules()), func(c report.APIChange) bool { return c.Change == changed }))
		return slices.Concat(changes...), errors.Join(err, ctx.Err())
	})
}

func entryChanges(from, to *resolve.Release, specifier string) []report.APIChange {
	switch old, now := from.Entry(specifier), to.Entry(specifier); {
	case from.SameExports(to.Surface, specifier):
		return nil
	case old.Present() && now.Absent():
		return []report.APIChange{{Change: removed, Kind: "entry point", Name: specifier, Place: textfile.Place{File: old.File}}}
	case old.Absent() && now.Present():
		return []report.APIChange{{Change: added, Kind: "entry point", Name: specifier, Place: textfile.Place{File: now.File}}}
	}
	return tableChanges(report.APIChange{Kind: "export", Specifier: specifier}, from.Exports(specifier), to.Exports(specifier))
}

// tableChanges compares two tables. Each change is like, with the rest filled in.
func tableChanges(like report.APIChange, old, now harness.Table) (changes []report.APIChange) {
	note := func(how string, symbol harness.Symbol) {
		c := like
		if c.Change, c.Name = how, like.Name+cmp.Or(symbol.Name, "()"); len(symbol.Decls) > 0 {
			c.Place = symbol.Decls[0].Place()
		}
		changes = append(changes, c)
	}
	for _, symbol := range old.Symbols {
		after := now.Get(symbol.Name)
		switch {
		case after.Absent():
			note(removed, symbol)
		case !after.Present() || slices.EqualFunc(symbol.Decls, after.Decls, func(a, b harness.Decl) bool { return a.Decl == b.Decl }):
		case !slices.EqualFunc(symbol.Decls, after.Decls, func(a, b harness.Decl) bool { return ts.SameText(a.Decl, b.Decl) }):
			note(changed, symbol)
			fallthrough
		default:
			if like.Kind == "export" {
				changes = append(changes, tableChanges(report.APIChange{Kind: "member", Specifier: like.Specifier, Name: symbol.Name + "."}, ownMembers(symbol), ownMembers(after))...)
			}
		}
	}
	for _, symbol := range now.Symbols {
		if old.Get(symbol.Name).Absent() {
			note(added, symbol)
		}
	}
	return changes
}

// ownMembers returns the public members that a symbol's declarations write. An
// inherited one is counted where it is written.
func ownMembers(symbol harness.Symbol) (table harness.Table) {
	byName := map[string][]harness.Decl{}
	for _, d := range symbol.Decls {
		for i := range d.Members {
			if member := &d.Members[i]; !member.Has(ts.Private) {
				byName[member.Name] = append(byName[member.Name], harness.Decl{Decl: member, File: d.File})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		table.Symbols = append(table.Symbols, harness.Symbol{Status: symbol.Status, Name: name, Decls: byName[name]})
	}
	return table
}

// untouched counts the changes that no line of the project uses, and lists them if asked to.
func untouched(changes []report.APIChange, touched map[textfile.Place]bool, list bool) (u report.Untouched) {
	counts := map[string]*int{added: &u.Added, removed: &u.Removed, changed: &u.Changed}
	for _, c := range changes {
		if c.Change != added && touched[c.Place] {
			continue
		}
		if *counts[c.Change]++; list {
			u.List = append(u.List, c)
		}
	}
	return u
}

// readingList returns what changed behind the places that the project touches.
func readingList(ctx context.Context, from, to *resolve.Release, touched map[textfile.Place]bool) ([]report.Reading, error) {
	used, declaring := map[string]*harness.Package{}, map[string]bool{}
	for place := range touched {
		declaring[place.File] = declaring[place.File] || place.Line > 0
		if p := from.PackageOf(place.File); p != nil {
			used[p.Dir] = p
		}
	}
	pages, err := git.Diff(ctx, from.Commit, to.Commit, "docs")
	if err != nil {
		return nil, err
	}
	list, err := parallel.Map(ctx, slices.Sorted(maps.Keys(used)), func(dir string) (report.Reading, error) {
		reading := report.Reading{Package: used[dir].Name}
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

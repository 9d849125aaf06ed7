package compat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/cache"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/textfile"
)

// A Change is one difference between the surfaces of two commits.
type Change struct {
	// Change is "added", "removed" or "changed".
	Change string `json:"change"`
	// Kind is "entry point", "export", "member", "Host service", "Client service",
	// "event", "record type", "slot" or "shared module".
	Kind string `json:"kind"`
	// Specifier is set for an export and a member.
	Specifier string `json:"specifier,omitempty"`
	// Name is "Type.member" for a member.
	Name string `json:"name"`
	// Place is the old declaration or, if there is none, the new one.
	textfile.Place
}

// The ways in which something can differ.
const (
	added   = "added"
	removed = "removed"
	changed = "changed"
)

func (c Change) String() string {
	if c.Specifier == "" {
		return fmt.Sprintf("%s %s %s", c.Change, c.Kind, c.Name)
	}
	return fmt.Sprintf("%s %s %s of %s", c.Change, c.Kind, c.Name, c.Specifier)
}

// surfaceChanges returns every difference between two surfaces. Only the answer
// of two commits that could be read whole is kept in the cache.
func surfaceChanges(ctx context.Context, store *cache.Cache, from, to *release) ([]Change, error) {
	if from == nil || from.Commit.Tree == to.Commit.Tree {
		return nil, nil
	}
	if from.unreadable() != "" || to.unreadable() != "" {
		store = nil
	}
	return cache.Memo(store, cache.NewKey("surface changes", from.Commit.Tree.String(), to.Commit.Tree.String()), func() ([]Change, error) {
		specifiers := map[string]bool{}
		for _, r := range []*release{from, to} {
			packages, _ := r.Packages()
			for _, p := range packages {
				for _, specifier := range p.Specifiers() {
					specifiers[specifier] = true
				}
			}
		}
		lists, err := source.Map(ctx, slices.Sorted(maps.Keys(specifiers)), func(specifier string) ([]Change, error) {
			return entryChanges(from, to, specifier), nil
		})
		lists = append(lists,
			tableChanges(Change{Kind: "Host service"}, from.Services(ledger.Host), to.Services(ledger.Host)),
			tableChanges(Change{Kind: "Client service"}, from.Services(ledger.Client), to.Services(ledger.Client)),
			tableChanges(Change{Kind: "event"}, from.Events(""), to.Events("")),
			tableChanges(Change{Kind: "record type"}, from.Records(), to.Records()),
			tableChanges(Change{Kind: "slot"}, from.Slots(), to.Slots()),
			slices.DeleteFunc(tableChanges(Change{Kind: "shared module"}, from.SharedModules(), to.SharedModules()), func(c Change) bool { return c.Change == changed }))
		return slices.Concat(lists...), errors.Join(err, ctx.Err())
	})
}

func entryChanges(from, to *release, specifier string) []Change {
	switch old, now := from.Entry(specifier), to.Entry(specifier); {
	case old.Present() && now.Absent():
		return []Change{{Change: removed, Kind: "entry point", Name: specifier, Place: textfile.Place{File: old.File}}}
	case old.Absent() && now.Present():
		return []Change{{Change: added, Kind: "entry point", Name: specifier, Place: textfile.Place{File: now.File}}}
	}
	return tableChanges(Change{Kind: "export", Specifier: specifier}, from.Exports(specifier), to.Exports(specifier))
}

// tableChanges compares two tables. Each change is like, with the rest filled in.
func tableChanges(like Change, old, now surface.Table) (changes []Change) {
	note := func(how string, symbol surface.Symbol) {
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
		case !after.Present() || slices.EqualFunc(symbol.Decls, after.Decls, func(a, b surface.Decl) bool { return a.Decl == b.Decl }):
		case !slices.EqualFunc(symbol.Decls, after.Decls, func(a, b surface.Decl) bool { return sameText(a.Decl, b.Decl) }):
			note(changed, symbol)
			fallthrough
		default:
			if like.Kind == "export" {
				changes = append(changes, tableChanges(Change{Kind: "member", Specifier: like.Specifier, Name: symbol.Name + "."}, ownMembers(symbol), ownMembers(after))...)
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
func ownMembers(symbol surface.Symbol) (table surface.Table) {
	byName := map[string][]surface.Decl{}
	for _, d := range symbol.Decls {
		for i := range d.Members {
			if member := &d.Members[i]; !member.Has(tsread.Private) {
				byName[member.Name] = append(byName[member.Name], surface.Decl{Decl: member, File: d.File})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		table.Symbols = append(table.Symbols, surface.Symbol{Status: symbol.Status, Name: name, Decls: byName[name]})
	}
	return table
}

// touched returns where the old commit declares what the project uses. For an
// entry point, that is its file with no line.
func (m *move) touched() map[textfile.Place]bool {
	places := map[textfile.Place]bool{}
	for _, ref := range m.uses.Refs {
		before := m.from.resolve(ref)
		if !before.present() || m.uses.Own.Covers(ref) {
			continue
		}
		for _, d := range before.Decls {
			places[d.Place()] = true
		}
		if ref.Op == usage.Module || ref.Op == usage.Row {
			places[textfile.Place{File: m.from.Entry(ref.Name).File}] = true
		}
	}
	return places
}

package harness

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// Export looks up one exported name, through every form of re-export. The name is absent if the
// specifier is.
func (s *Surface) Export(specifier, name string) Symbol {
	symbol := s.ownExport(specifier, name)
	if file := s.Entry(specifier).File; symbol.Absent() && file != "" {
		return (&search{Surface: s, added: s.whole().added}).export(&s.file(file).scope, name)
	}
	return symbol
}

// ownExport is Export without the names that augmentations add, which only the whole workspace shows.
func (s *Surface) ownExport(specifier, name string) Symbol {
	entry := s.Entry(specifier)
	if entry.File == "" {
		return Symbol{Status: absentUnless(entry.Reason), Name: name}
	}
	return s.newSearch().export(&s.file(entry.File).scope, name)
}

// Exports returns all that a specifier exports.
func (s *Surface) Exports(specifier string) Table {
	entry := s.Entry(specifier)
	if entry.File == "" {
		return Table{Incomplete: entry.Reason}
	}
	return s.exportsOf(&s.file(entry.File).scope, s.whole().added)
}

func (s *Surface) exportsOf(root *scope, added map[*scope]Table) Table {
	var b builder
	seen := map[*scope]bool{root: true}
	var visit func(sc *scope, typeOnly bool)
	visit = func(sc *scope, typeOnly bool) {
		add := func(name string) {
			if _, taken := b.symbols[name]; !taken && (sc == root || name != "default") {
				symbol := (&search{Surface: s, added: added}).export(sc, name)
				symbol.TypeOnly = symbol.TypeOnly || typeOnly
				b.add(symbol)
			}
		}
		if b.doubt(sc.doubt()); sc.module == nil {
			return
		}
		n := sc.names()
		for name := range n.exports {
			add(name)
		}
		for _, symbol := range added[sc].Symbols {
			add(symbol.Name)
		}
		if sc.exportsLocals() {
			for name, decls := range n.locals {
				if !decls[0].Has(ts.Default) {
					add(name)
				}
			}
		}
		for _, star := range n.stars {
			if l := s.follow(sc.file, star.from); l.path == "" {
				b.doubt(l.doubt)
			} else if next := &s.file(l.path).scope; !seen[next] {
				seen[next] = true
				visit(next, typeOnly || star.typeOnly)
			}
		}
	}
	visit(root, false)
	return b.table()
}

// doubt says why a scope may export more than it declares.
func (sc *scope) doubt() string {
	switch {
	case sc.module == nil:
		return cmp.Or(sc.file.doubt, "the module has no body")
	case sc.module.Assigned:
		return sc.file.path + ` uses "export ="`
	case sc.block == nil && !sc.module.IsModule && !ts.IsTypeScript(sc.file.path):
		return sc.file.path + " is not an ES module"
	}
	return ""
}

// Resolve finds what a name, or a dotted name, means in the types that the declaration d writes.
// Type parameters, and global names such as Promise, are unknown.
func (s *Surface) Resolve(d Decl, name string) Symbol {
	return s.newSearch().resolve(d, "", name)
}

// ResolveType is [Surface.Resolve] for a named type or a "typeof", import('…') included.
func (s *Surface) ResolveType(d Decl, t ts.Type) Symbol {
	return s.newSearch().resolve(d, t.From, t.Name)
}

// SameExports reports whether an entry point's exports come from the very same
// files in another commit. It reads no declarations, and says no where in doubt.
func (s *Surface) SameExports(other *Surface, specifier string) bool {
	seen := map[string]bool{}
	var same func(here, there string) bool
	same = func(here, there string) bool {
		if here != there || here == "" || seen[here] {
			return here == there && here != ""
		}
		seen[here] = true
		f, g := s.skim(here), other.skim(there)
		if f.doubt != "" || f.key != g.key || len(s.whole().added[&f.scope].Symbols)+len(other.whole().added[&g.scope].Symbols) > 0 {
			return false
		}
		return !slices.ContainsFunc(f.parsed.passes, func(from string) bool { return !same(s.findLink(f, from).path, other.findLink(g, from).path) })
	}
	return same(s.Entry(specifier).File, other.Entry(specifier).File)
}

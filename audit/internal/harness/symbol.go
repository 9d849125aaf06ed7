package harness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

// A Decl is a declaration or a member, in a file of the commit.
type Decl struct {
	*ts.Decl
	File string

	scope *scope
	owner *Decl // what d is a member of
	// overload or member is set where d was found in a type, whose type arguments then apply to it.
	overload *types.Signature
	member   *types.Member
}

// Place returns the declaration's file and line.
func (d Decl) Place() textfile.Place { return textfile.Place{File: d.File, Line: d.Line} }

// A Symbol is what a name stands for.
type Symbol struct {
	Status
	Name string
	// Decls are its declarations: overloads, parts that merge, or a type and a value of one name. A
	// present symbol has none if it is a Module, or if Reason says why they cannot be found.
	Decls []Decl
	// Module is the file that "export * as" or "import * as" gave the name to.
	Module string
	// TypeOnly is set if an "export type" or "import type" on the way hides the name at run time.
	TypeOnly bool
}

// Signatures returns the text of each declaration.
func (s Symbol) Signatures() []string { return lists.Map(s.Decls, Decl.Signature) }

// A Table is a set of symbols, such as a module's exports or a type's members.
type Table struct {
	// Symbols are in byte order of name. Call signatures have the empty name.
	Symbols []Symbol
	// Incomplete says why there may be more.
	Incomplete string
	// Types names the classes and interfaces whose members these are, without their bases.
	Types []string
}

// Get looks a name up. One that an incomplete table lacks is unknown.
func (t Table) Get(name string) Symbol {
	i, ok := slices.BinarySearchFunc(t.Symbols, name, func(s Symbol, name string) int { return strings.Compare(s.Name, name) })
	if !ok {
		return Symbol{Status: absentUnless(t.Incomplete), Name: name}
	}
	return t.Symbols[i]
}

// A builder collects a table.
type builder struct {
	symbols    map[string]Symbol
	incomplete string
	types      []string
}

// doubt keeps the first reason to think the table incomplete.
func (b *builder) doubt(reason string) { b.incomplete = cmp.Or(b.incomplete, reason) }

// add adds a symbol, or its declarations to the one of that name.
func (b *builder) add(symbol Symbol) {
	if b.symbols == nil {
		b.symbols = map[string]Symbol{}
	}
	// Clipped, so that addDecl never appends to another table's declarations.
	symbol.Decls = slices.Clip(withDecls(b.symbols[symbol.Name].Decls, symbol.Decls))
	b.symbols[symbol.Name] = symbol
}

func (b *builder) addDecl(d Decl) {
	if b.symbols == nil {
		b.symbols = map[string]Symbol{}
	}
	b.symbols[d.Name] = Symbol{Status: present, Name: d.Name, Decls: append(b.symbols[d.Name].Decls, d)}
}

// merge adds all of a table.
func (b *builder) merge(t Table) {
	b.types = append(b.types, t.Types...)
	b.doubt(t.Incomplete)
	for _, symbol := range t.Symbols {
		b.add(symbol)
	}
}

// Join returns the table with the symbols of all the tables.
func Join(tables ...Table) Table {
	var b builder
	for _, t := range tables {
		b.merge(t)
	}
	return b.table()
}

func (b *builder) table() Table {
	names := slices.AppendSeq(make([]string, 0, len(b.symbols)), maps.Keys(b.symbols))
	slices.Sort(names)
	symbols := lists.Map(names, func(name string) Symbol { return b.symbols[name] })
	return Table{Symbols: symbols, Incomplete: b.incomplete, Types: slices.Compact(b.types)}
}

// withDecls returns decls and those of more that it lacks, and changes neither.
func withDecls(decls, more []Decl) []Decl {
	if len(decls) == 0 {
		return more
	}
	type identity struct {
		*ts.Decl
		file string
	}
	known := map[identity]bool{}
	for _, d := range decls {
		known[identity{d.Decl, d.File}] = true
	}
	return slices.Concat(decls, slices.DeleteFunc(slices.Clone(more), func(d Decl) bool { return known[identity{d.Decl, d.File}] }))
}

// filter returns the table of the symbols to keep.
func (t Table) filter(keep func(Symbol) bool) Table {
	t.Symbols = slices.DeleteFunc(slices.Clone(t.Symbols), func(s Symbol) bool { return !keep(s) })
	return t
}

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
	return Cached(s, "exports "+entry.File, func() Table { return s.exportsOf(&s.file(entry.File).scope, s.whole().added) })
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
		for name := range n.Exports {
			add(name)
		}
		for _, symbol := range added[sc].Symbols {
			add(symbol.Name)
		}
		if sc.exportsLocals() {
			for name, decls := range n.Locals {
				if !decls[0].Has(ts.Default) {
					add(name)
				}
			}
		}
		for _, star := range n.Stars {
			if l := s.follow(sc.file, star.From); l.path == "" {
				b.doubt(l.doubt)
			} else if next := &s.file(l.path).scope; !seen[next] {
				seen[next] = true
				visit(next, typeOnly || star.TypeOnly)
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
		f, g := s.indexed(here), other.indexed(there)
		if f.doubt != "" || f.key != g.key || len(s.whole().added[&f.scope].Symbols)+len(other.whole().added[&g.scope].Symbols) > 0 {
			return false
		}
		return !slices.ContainsFunc(f.parsed.reexported, func(from string) bool { return !same(s.findLink(f, from).path, other.findLink(g, from).path) })
	}
	return same(s.Entry(specifier).File, other.Entry(specifier).File)
}

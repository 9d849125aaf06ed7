package harness

import (
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/files/textfile"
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
func (s Symbol) Signatures() []string {
	signatures := make([]string, len(s.Decls))
	for i, d := range s.Decls {
		signatures[i] = d.Signature()
	}
	return signatures
}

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
func (b *builder) doubt(reason string) {
	if b.incomplete == "" {
		b.incomplete = reason
	}
}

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
	t := Table{Incomplete: b.incomplete, Types: slices.Compact(b.types), Symbols: make([]Symbol, 0, len(b.symbols))}
	for _, name := range slices.Sorted(maps.Keys(b.symbols)) {
		t.Symbols = append(t.Symbols, b.symbols[name])
	}
	return t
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

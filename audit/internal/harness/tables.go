package harness

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

// Context returns all members of cordis's Context on one side: [ledger.Host], [ledger.Client], or ""
// for both. It holds the services and cordis's own members, such as "on".
//
// The Client's program is what the "./client" entry points import. The Host's is what the other entry
// points import from their own packages.
func (s *Surface) Context(side string) Table {
	return Cached(s, "context "+side, func() Table {
		services := s.Services(side)
		if s.cordis() == nil {
			return Join(services, Table{Incomplete: "cordis is outside the workspace"})
		}
		return Join(services, s.cordisMembers(s.whole(), "Context", side).filter(func(own Symbol) bool { return !services.Get(own.Name).Present() }))
	})
}

// Services returns what packages other than cordis add to its Context on one side. A service that is
// only registered at run time, by ctx.provide('name') or super(ctx, 'name'), has a type only where that file writes one.
func (s *Surface) Services(side string) Table {
	return Cached(s, "services "+side, func() Table { return s.services(s.whole(), side) })
}

func (s *Surface) services(p *program, side string) Table {
	var b builder
	cordis := s.cordis()
	ofCordis := func(file string) bool { return cordis != nil && strings.HasPrefix(file, cordis.Dir+"/") }
	b.merge(s.cordisMembers(p, "Context", side).filter(func(symbol Symbol) bool { return !ofCordis(evidence(symbol, "")) }))
	for _, d := range p.provided(side) {
		if _, declared := b.symbols[d.Name]; !declared && !ofCordis(d.File) {
			b.addDecl(d)
		}
	}
	return b.table()
}

// Events returns the members of cordis's Events on one side, or on both for "".
func (s *Surface) Events(side string) Table {
	return Cached(s, "events "+side, func() Table { return s.cordisMembers(s.whole(), "Events", side) })
}

func (s *Surface) cordis() *Package {
	return lists.Find(s.packages, func(p *Package) bool { return isCordis(p.Name) })
}

func (s *Surface) cordisMembers(p *program, name, side string) Table {
	b := builder{incomplete: p.doubt}
	if cordis := s.cordis(); cordis != nil {
		if symbol := s.ownExport(cordis.Name, name); !symbol.Absent() {
			b.merge(s.membersIn(p, side, symbol))
		}
	}
	for _, at := range p.targets() {
		decls := p.augments[at]
		if at.name == name && isCordis(decls[0].scope.block.Name) {
			b.merge(s.membersIn(p, side, Symbol{Name: name, Decls: s.augmented(at, decls)}))
		}
	}
	// Where a shared file shows the Client a key of the Host, the Client's own declaration counts.
	for key, symbol := range b.symbols {
		own := slices.DeleteFunc(slices.Clone(symbol.Decls), func(d Decl) bool { return p.onSide(d.File, ledger.Host) })
		if side == ledger.Client && len(own) > 0 {
			symbol.Decls = own
			b.symbols[key] = symbol
		}
	}
	return b.table()
}

// augmented returns the declarations that augmentations merge with, or the augmentations if there are none.
func (s *Surface) augmented(at target, augments []Decl) []Decl {
	first := augments[0]
	if symbol := s.newSearch().local(first.scope, first.Name); len(symbol.Decls) > 0 && symbol.Decls[0].File == at.module {
		return symbol.Decls
	}
	return augments
}

func (p *program) targets() []target {
	return slices.SortedFunc(maps.Keys(p.augments), func(a, b target) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.module, b.module))
	})
}

// Records returns the types of record that a Session persists: the keys of SessionEventMap.
func (s *Surface) Records() Table { return s.keysOf(recordsName) }

// Slots returns the Client's slots: the keys of SlotMap.
func (s *Surface) Slots() Table { return s.keysOf(slotsName) }

// keysOf returns the members of the exported interfaces with that name, wherever they are declared.
func (s *Surface) keysOf(name string) Table {
	return Cached(s, "keys "+name, func() Table {
		p := s.whole()
		tables := []Table{{Incomplete: p.doubt}}
		for _, d := range p.declaredAs(func(d *ts.Decl) bool { return d.Name == name && d.Has(ts.Exported) }) {
			tables = append(tables, s.Members(s.Resolve(d, name)))
		}
		for _, symbol := range s.Augmented() {
			if symbol.Name == name {
				tables = append(tables, s.Members(symbol))
			}
		}
		if len(tables) == 1 {
			return Table{Incomplete: cmp.Or(p.doubt, "no package declares "+name)}
		}
		return Join(tables...)
	})
}

// Augmented returns every interface that a "declare module" or "declare global" block adds to, in
// order of name. [Surface.Members] gives its keys.
func (s *Surface) Augmented() []Symbol {
	var symbols []Symbol
	p := s.whole()
	for _, at := range p.targets() {
		if decls := p.augments[at]; decls[0].Kind == ts.Interface {
			symbols = append(symbols, Symbol{Status: present, Name: at.name, Decls: s.augmented(at, decls)})
		}
	}
	return symbols
}

func isCordis(specifier string) bool { return path.Base(specifier) == "cordis" }

// A Fill is a place where the Harness fills a slot itself, at the default priority.
type Fill struct {
	At      textfile.Place
	Package *Package

	options ts.Value
}

// Option returns an option of the registration, such as its "key", if it is a string.
func (f Fill) Option(name string) (string, bool) {
	value, _ := argument(f.options, name)
	return value.Text, value.Kind == ts.StringValue
}

// Fills returns where the commit registers something in a slot with no priority.
func (s *Surface) Fills(slot string) (fills []Fill) {
	for _, d := range s.whole().collect(func(b *blob) []ts.Decl { return b.fills }, func(d Decl) bool { return d.Name == slot }) {
		if _, priority := argument(*d.Value, "priority"); priority.Absent() {
			fills = append(fills, Fill{d.Place(), s.PackageOf(d.File), s.Value(d)})
		}
	}
	return fills
}

// SlotKind returns the declaration of a slot's "kind", and the string that it is, such as "keyed".
// The string is empty where the source does not show one.
func (s *Surface) SlotKind(slot Symbol) (Decl, string) {
	if len(slot.Decls) == 0 {
		return Decl{}, ""
	}
	in := slot.Decls[0]
	if kind := in.Held().Members().Get("kind"); kind != nil && kind.Type().Literal {
		return in, kind.Type().Value
	}
	return in, ""
}

// anywhere is what any file of the commit says, exported or not. It takes every
// file to work out, so it is asked only where a declaration has said no.
type anywhere struct {
	spelled map[string]bool
	// subtypes lists the files in which something extends or implements a type, by that type's name.
	subtypes map[string][]string
}

func (s *Surface) readAnywhere() *anywhere {
	a := &anywhere{spelled: map[string]bool{}, subtypes: map[string][]string{}}
	names, _ := s.Sources()
	for _, f := range inParallel(names, s.indexed) {
		if f.doubt != "" {
			continue
		}
		for _, name := range f.parsed.spelled {
			a.spelled[name] = true
		}
		for _, base := range f.parsed.bases {
			a.subtypes[base] = append(a.subtypes[base], f.path)
		}
	}
	return a
}

// basesOf returns the names of the types that d extends or implements.
func basesOf(d *ts.Decl) []string {
	if d.Kind == ts.Alias && strings.Contains(d.Type, "&") { // An intersection is a subtype of each of its parts.
		if t := ts.ParseType(d.Type); t.Kind == ts.IntersectionType {
			return lists.Map(t.Args, func(part ts.Type) string { return part.Name })
		}
	}
	return lists.Map(slices.Concat(d.Bases, d.Implements), baseName)
}

// baseName returns a base without its type arguments.
func baseName(base string) string { return strings.Split(base, "<")[0] }

// Spells reports whether the commit has a string of the form 'word/word' anywhere in its code.
func (s *Surface) Spells(name string) bool {
	return Cached(s, "anywhere", s.readAnywhere).spelled[name]
}

// ReadsProperty reports whether a file with one of those declarations reads a property of that name, of anything but
// "this" or a context, without allowing for its absence. It insists on the property if it goes on to open it, call it or check its type.
func (s *Surface) ReadsProperty(decls []Decl, name string) (reads, insists bool) {
	// The pattern starts with plain text, which is far quicker to find.
	read := regexp.MustCompile(`\.` + regexp.QuoteMeta(name) + `\b(?:(\s*(?:\?|[=!]==? undefined))|([.(\[]|\)? !== '(?:string|number|boolean|object|function)'))?`)
	for _, d := range decls {
		text, _ := s.Commit.ReadText(d.File) // it was read for its declarations
		for _, at := range read.FindAllSubmatchIndex(text, -1) {
			follows := func(word string) bool { return bytes.HasSuffix(text[:at[0]], []byte(word)) }
			if at[2] < 0 && !slices.ContainsFunc([]string{".", "this", "ctx"}, follows) { // a dot makes it a spread
				reads, insists = true, insists || at[4] >= 0
			}
		}
	}
	return reads, insists
}

// InSubtype reports whether something that extends or implements the type with
// those members has a member of that name, public or not. Types are matched by name.
func (s *Surface) InSubtype(members Table, name string) bool {
	seen := map[string]bool{}
	declares := func(d ts.Decl, name string) bool {
		return slices.ContainsFunc(d.Members, func(m ts.Decl) bool { return m.Name == name })
	}
	var has func(base string) bool
	has = func(base string) bool {
		if seen[base] {
			return false
		}
		seen[base] = true
		return slices.ContainsFunc(Cached(s, "anywhere", s.readAnywhere).subtypes[base], func(file string) bool {
			return slices.ContainsFunc(s.file(file).module.Decls, func(d ts.Decl) bool {
				return slices.Contains(basesOf(&d), base) && (declares(d, name) || has(d.Name))
			})
		})
	}
	// A class beside the type that has all its members may be cast to it, and need not name it.
	implements := func(d ts.Decl) bool {
		return d.Kind == ts.Class && declares(d, name) && !slices.ContainsFunc(members.Symbols, func(m Symbol) bool { return !declares(d, m.Name) })
	}
	return slices.ContainsFunc(members.Types, has) ||
		len(members.Symbols) > 0 && len(members.Symbols[0].Decls) > 0 && slices.ContainsFunc(s.file(members.Symbols[0].Decls[0].File).module.Decls, implements)
}

package harness

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// builtin returns the members of the language's error types, and of those of its types that only
// rearrange another's.
func (w *walk) builtin(d Decl, t ts.Type) (Table, bool) {
	switch name, n := t.Name, len(t.Args); {
	case name == "null" || name == "undefined" || name == "never" || name == "void":
		return Table{}, true
	case isErrorClass(name) && d.Kind == ts.Class:
		return withOwner(d, ts.ParseType("{name: string; message: string; stack?: string; cause?: unknown}").Members), true
	case n == 1 && (name == "Readonly" || name == "NonNullable" || name == "NoInfer"):
		return w.typ(d, t.Args[0]), true
	case n == 1 && (name == "Partial" || name == "Required"):
		return withOptional(w.typ(d, t.Args[0]), name == "Partial"), true
	case n == 2 && (name == "Pick" || name == "Omit"):
		keys, ok := w.keys(d, t.Args[1])
		table := w.typ(d, t.Args[0]).filter(func(s Symbol) bool { return keys[s.Name] == (name == "Pick") })
		if name == "Pick" && len(table.Symbols) == len(keys) {
			table.Incomplete = ""
		}
		return table, ok
	case n == 2 && name == "Record":
		keys, ok := w.keys(d, t.Args[0])
		var members []ts.Decl
		for key := range keys {
			members = append(members, ts.Decl{Kind: ts.Property, Name: key, Type: t.Args[1].Text})
		}
		return withOwner(d, members), ok
	}
	return Table{}, false
}

func isErrorClass(name string) bool {
	return name == "Error" || name == "TypeError" || name == "RangeError"
}

// withOwner returns the table of members that have no place but d's.
func withOwner(d Decl, members []ts.Decl) Table {
	members = slices.Clone(members)
	for i := range members {
		members[i].Line = d.Line
	}
	var b builder
	b.addMembers(d, members, anyMember)
	return b.table()
}

// keys returns the strings of a union of literals, looking through aliases.
func (s *Surface) keys(d Decl, t ts.Type) (map[string]bool, bool) {
	keys, hops := map[string]bool{}, 0
	var add func(d Decl, t ts.Type) bool
	add = func(d Decl, t ts.Type) bool {
		switch t.Kind {
		case ts.LiteralType:
			keys[t.Name] = true
			return true
		case ts.UnionType:
			return !slices.ContainsFunc(t.Args, func(part ts.Type) bool { return !add(d, part) })
		case ts.NamedType:
			for _, alias := range s.ResolveType(d, t).Decls {
				if hops++; alias.Kind == ts.Alias && hops <= MaxHops {
					return add(alias, ts.ParseType(alias.Type))
				}
			}
		}
		return false
	}
	return keys, add(d, t)
}

// withOptional returns a copy of t whose members are all optional, or all required.
func withOptional(t Table, optional bool) Table {
	b := builder{incomplete: t.Incomplete}
	for _, symbol := range t.Symbols {
		for _, d := range symbol.Decls {
			changed := *d.Decl
			if changed.Flags &^= ts.Optional; optional {
				changed.Flags |= ts.Optional
			}
			d.Decl = &changed
			b.addDecl(d)
		}
	}
	return b.table()
}

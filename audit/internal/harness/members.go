package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// Members returns the members of a symbol, with those that it inherits and that augmentations add:
// the instance members of a class, interface or alias, and else the members of the value, as
// [Surface.Statics] does. Private and protected members are included, with their flags. A union has
// the members of all its parts. An index signature makes the table incomplete.
func (s *Surface) Members(symbol Symbol) Table {
	return s.remember(symbol, "instance", func(w *walk) Table { return w.symbol(symbol) })
}

// Statics returns the members of a symbol used as a value: the static members and constructors of a
// class, the exports of a namespace or module, the members of an enum, or those of a variable's or
// property's type.
func (s *Surface) Statics(symbol Symbol) Table {
	return s.remember(symbol, "static", func(w *walk) Table { return w.value(symbol) })
}

// MembersOf returns the members of a type that the declaration d writes, such as a parameter's.
func (s *Surface) MembersOf(d Decl, t ts.Type) Table {
	return s.members.get(membersKey{d.Decl, d.File, 0, t.Text}, func() Table { return s.newWalk(s.whole(), "").typ(d, t) })
}

type membersKey struct {
	decl  *ts.Decl
	file  string
	decls int
	what  string
}

func keyOf(symbol Symbol, what string) membersKey {
	if len(symbol.Decls) == 0 {
		return membersKey{file: symbol.Module, what: what + symbol.Name + symbol.Reason}
	}
	return membersKey{symbol.Decls[0].Decl, symbol.Decls[0].File, len(symbol.Decls), what}
}

func (s *Surface) remember(symbol Symbol, what string, compute func(*walk) Table) Table {
	return s.members.get(keyOf(symbol, what), func() Table { return compute(s.newWalk(s.whole(), "")) })
}

// A walk collects the members of one type. It visits each declaration once, so cycles and diamonds end.
type walk struct {
	*Surface
	program *program
	side    string
	done    map[membersKey]Table
	depth   int
}

func (s *Surface) newWalk(p *program, side string) *walk {
	return &walk{Surface: s, program: p, side: side, done: map[membersKey]Table{}}
}

func (w *walk) once(symbol Symbol, what string, compute func() Table) Table {
	key := keyOf(symbol, what)
	if t, ok := w.done[key]; ok {
		return t
	}
	if w.depth >= MaxHops {
		return Table{Incomplete: fmt.Sprintf("%s is more than the limit of %d types away", symbol.Name, MaxHops)}
	}
	w.done[key] = Table{Incomplete: symbol.Name + " refers to itself"}
	w.depth++
	t := compute()
	w.depth--
	w.done[key] = t
	return t
}

func isType(d Decl) bool {
	return d.Kind == ts.Class || d.Kind == ts.Interface || d.Kind == ts.Alias
}

// merged returns a symbol's declarations with those of its augmentations, and why more may exist.
func (w *walk) merged(symbol Symbol) ([]Decl, string) {
	if len(symbol.Decls) == 0 {
		if symbol.Module != "" {
			return nil, ""
		}
		return nil, cmp.Or(symbol.Reason, symbol.Name+" is not declared")
	}
	first := symbol.Decls[0]
	at := target{first.File, first.Name}
	if block := first.scope.block; block != nil && block.Kind != ts.Namespace {
		at.module = cmp.Or(w.follow(first.scope.file, block.Name).path, block.Name)
	} else if block != nil || first.owner != nil {
		return symbol.Decls, ""
	}
	augments := w.program.augments[at]
	if len(augments) == 0 {
		return symbol.Decls, ""
	}
	// What a package adds to its own interface, by a relative path, is there on both sides.
	return slices.DeleteFunc(slices.Clone(withDecls(symbol.Decls, augments)), func(d Decl) bool {
		return d.scope.block != nil && !strings.HasPrefix(d.scope.block.Name, ".") && !w.program.onSide(d.File, w.side)
	}), w.program.doubt
}

func (w *walk) symbol(symbol Symbol) Table {
	if !slices.ContainsFunc(symbol.Decls, isType) {
		return w.value(symbol)
	}
	return w.once(symbol, "instance", func() Table {
		decls, doubt := w.merged(symbol)
		b := builder{incomplete: doubt}
		for _, d := range decls {
			if d.Kind == ts.Alias && d.Members == nil {
				b.merge(w.typ(d, ts.ParseType(d.Type)))
			} else if isType(d) {
				b.types = append(b.types, d.Name)
				b.addMembers(d, d.Members, func(m *ts.Decl) bool { return d.Kind != ts.Class || !isStatic(m) })
			}
		}
		for _, d := range decls {
			for _, base := range d.Bases {
				inherited := w.typ(d, ts.ParseType(base))
				if b.inherit(inherited); len(inherited.Symbols) == 0 && d.Kind == ts.Interface {
					b.doubt("what a build generates adds to " + base)
				}
			}
		}
		return b.table()
	})
}

func isStatic(m *ts.Decl) bool { return m.Has(ts.Static) || m.Kind == ts.Constructor }

func anyMember(*ts.Decl) bool { return true }

func (b *builder) addMembers(owner Decl, members []ts.Decl, keep func(*ts.Decl) bool) {
	for i := range members {
		switch m := &members[i]; {
		case !keep(m):
		case m.Kind == ts.IndexSignature:
			b.doubt(owner.Name + " takes any key")
		default:
			b.addDecl(Decl{Decl: m, File: owner.File, scope: owner.scope, owner: &owner})
		}
	}
}

func (w *walk) value(symbol Symbol) Table {
	if symbol.Module != "" {
		return w.exportsOf(&w.file(symbol.Module).scope, w.program.added)
	}
	return w.once(symbol, "static", func() Table {
		decls, doubt := w.merged(symbol)
		b := builder{incomplete: doubt}
		for _, d := range decls {
			switch d.Kind {
			case ts.Class:
				b.addMembers(d, d.Members, isStatic)
				for _, base := range d.Bases {
					if symbol := w.ResolveType(d, ts.ParseType(base)); symbol.Present() || !isErrorClass(base) {
						b.inherit(w.value(symbol))
					}
				}
			case ts.Enum:
				b.addMembers(d, d.Members, anyMember)
			case ts.Namespace:
				b.merge(w.exportsOf(inside(d), nil))
			case ts.Variable, ts.Property:
				b.merge(w.holder(d))
			}
		}
		return b.table()
	})
}

// holder returns the members of what a variable or a property holds.
func (w *walk) holder(d Decl) Table {
	switch {
	case d.Type != "":
		return w.typ(d, ts.ParseType(d.Type))
	case d.Value != nil && d.Value.Kind == ts.NameValue:
		return w.value(w.Resolve(d, d.Value.Text))
	case d.Value == nil || d.Value.Kind != ts.ObjectValue:
		return Table{Incomplete: "the type of " + d.Name + " is inferred"}
	}
	var b builder
	members := make([]ts.Decl, 0, len(d.Value.Items))
	for i, item := range d.Value.Items {
		if item.Key == "" {
			b.doubt(d.Name + " has computed or spread keys")
		} else {
			members = append(members, ts.Decl{Kind: ts.Property, Name: item.Key, Line: d.Line, Value: &d.Value.Items[i]})
		}
	}
	b.addMembers(d, members, anyMember)
	return b.table()
}

// typ returns the members of a type that d writes.
func (w *walk) typ(d Decl, t ts.Type) Table {
	var b builder
	switch t.Kind {
	case ts.NamedType:
		symbol := w.ResolveType(d, t)
		if !symbol.Present() && !d.hasTypeParam(t.Name) {
			if table, ok := w.builtin(d, t); ok {
				return table
			}
		}
		return w.symbol(symbol)
	case ts.QueryType:
		return w.value(w.ResolveType(d, t))
	case ts.ObjectType, ts.FunctionType:
		return withOwner(d, t.Members)
	case ts.UnionType, ts.IntersectionType:
		for _, part := range t.Args {
			b.merge(w.typ(d, part))
		}
	case ts.IndexedType:
		if key := t.Args[1]; key.Kind == ts.LiteralType {
			return w.value(w.typ(d, t.Args[0]).Get(key.Name))
		}
		fallthrough
	default:
		b.doubt("the members of " + t.Text + " need a type checker")
	}
	return b.table()
}

package harness

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/lists"
)

// Types returns the commit's types, which all who ask about the commit share.
func (s *Surface) Types() *types.Universe { return s.universe }

// TypeOf returns the type that a symbol declares, or else that of its value.
func (s *Surface) TypeOf(symbol Symbol) *types.Type { return s.universe.TypeOf(symbol.forTypes()) }

// ValueOf returns the type of a symbol that is used as a value.
func (s *Surface) ValueOf(symbol Symbol) *types.Type { return s.universe.ValueOf(symbol.forTypes()) }

// Members returns the instance members of a class, an interface or an alias, with those that it
// inherits and that augmentations add. For any other symbol, it returns those of its value.
func (s *Surface) Members(symbol Symbol) Table { return s.MembersOf(s.TypeOf(symbol)) }

// Statics returns the members of a symbol that is used as a value, such as a namespace's exports.
func (s *Surface) Statics(symbol Symbol) Table {
	return s.MembersOf(s.ValueOf(symbol)).filter(func(member Symbol) bool { return member.Name != "" })
}

// MembersOf returns the members of a type, private ones included. A union has those of all its
// parts. An index signature makes the table incomplete.
func (s *Surface) MembersOf(t *types.Type) Table {
	return s.members.Get(t, func() Table { return tableOf(t, true, (*types.Members).List) })
}

// MemberOf returns what [Surface.MembersOf] has under one name, and spends nothing on the others.
func (s *Surface) MemberOf(t *types.Type, name string) Symbol {
	return tableOf(t, true, func(members *types.Members) []*types.Member {
		return slices.DeleteFunc([]*types.Member{members.Get(name)}, func(m *types.Member) bool { return m == nil })
	}).Get(name)
}

// tableOf lists the members that pick gives of each part of a type. If typed is set, each declaration keeps the type that it has there.
func tableOf(t *types.Type, typed bool, pick func(*types.Members) []*types.Member) Table {
	var b builder
	if t.Flags&types.Subtype != 0 {
		b.doubt("its type is a type parameter")
	}
	for _, part := range t.Parts() {
		members := part.Members()
		if members == nil {
			if !part.Has(types.Undefined, types.Null) {
				b.doubt(cmp.Or(part.Reason, "its members are the language's own"))
			}
			continue
		}
		if b.doubt(members.Incomplete); members.Index != nil {
			b.doubt(cmp.Or(part.Name, "it") + " takes any key")
		}
		list := pick(members)
		if b.types = append(b.types, members.Types...); b.symbols == nil {
			b.symbols = make(map[string]Symbol, len(list))
		}
		for _, m := range list {
			symbol := symbolOf(m.Symbol)
			for i := range symbol.Decls {
				symbol.Decls[i] = symbol.Decls[i].asMember(m, typed)
			}
			b.add(symbol)
		}
	}
	return b.table()
}

// asMember returns a declaration as the member m has it, which Partial or Required may have changed.
func (d Decl) asMember(m *types.Member, typed bool) Decl {
	if i := slices.IndexFunc(m.Signatures, func(s *types.Signature) bool { return s.Syntax() == d.Decl }); typed && i >= 0 {
		d.overload = m.Signatures[i]
	} else if typed {
		d.member = m
	}
	if m.Name != "" && d.Has(ts.Optional) != m.Optional {
		changed := *d.Decl
		changed.Flags ^= ts.Optional
		d.Decl = &changed
	}
	return d
}

// Syntax returns the declaration as it is written.
func (d Decl) Syntax() *ts.Decl { return d.Decl }

// Member returns a declaration that is written inside d.
func (d Decl) Member(m *ts.Decl) types.Decl {
	return Decl{Decl: m, File: d.File, scope: d.scope, owner: &d}
}

// Held returns the type that a variable, a property or an alias is declared with.
func (d Decl) Held() *types.Type {
	if d.member != nil {
		return d.member.Type()
	}
	return d.scope.file.universe.Eval(d, d.Type)
}

// Overload returns the signature of a declaration that can be called.
func (d Decl) Overload() *types.Signature {
	if d.overload != nil {
		return d.overload
	}
	return d.scope.file.universe.Signature(d)
}

// ReturnsPromise says whether every call of d gives a promise. It is [types.No] only if none can.
func (d Decl) ReturnsPromise() types.Answer {
	if !d.Has(ts.Callable) {
		return types.Unknown
	}
	return d.Overload().Result().IsPromise()
}

func (s Symbol) forTypes() types.Symbol {
	return types.Symbol{Name: s.Name, Module: s.Module, Doubt: s.Reason, Decls: lists.Map(s.Decls, func(d Decl) types.Decl { return d })}
}

func symbolOf(s types.Symbol) Symbol {
	decls := lists.Map(s.Decls, func(d types.Decl) Decl { return d.(Decl) })
	return Symbol{Status: Status{State: present.State, Reason: s.Doubt}, Name: s.Name, Module: s.Module, Decls: decls}
}

// A view is the [types.Resolver] of one program, on one side or on both for "".
type view struct {
	*Surface
	program func() *program
	side    string
}

// typeIn returns the type that a symbol declares in one program.
func (s *Surface) typeIn(p *program, side string, symbol Symbol) *types.Type {
	return types.NewUniverse(view{s, func() *program { return p }, side}).TypeOf(symbol.forTypes())
}

// membersIn returns the members of that type. What they hold is left to the types of the whole workspace.
func (s *Surface) membersIn(p *program, side string, symbol Symbol) Table {
	return tableOf(s.typeIn(p, side, symbol), false, (*types.Members).List)
}

func (v view) Lookup(in types.Decl, name ts.Type) types.Symbol {
	d := in.(Decl)
	symbol, top := v.ResolveType(d, name), &d.scope.file.scope
	// A file's own function leaves an imported type of that name in sight.
	if b, ok := top.names().Imports[name.Name]; ok && name.Kind == ts.NamedType && len(symbol.Decls) > 0 && !slices.ContainsFunc(symbol.Decls, Decl.DeclaresType) {
		symbol = v.newSearch().bound(top, b)
	}
	return symbol.forTypes()
}

func (v view) Merge(symbol types.Symbol) types.Symbol {
	if len(symbol.Decls) == 0 {
		return symbol
	}
	merged := symbolOf(symbol)
	first, p := merged.Decls[0], v.program()
	at := target{first.File, first.Name}
	if block := first.scope.block; block != nil && block.Kind != ts.Namespace {
		at.module = cmp.Or(v.follow(first.scope.file, block.Name).path, block.Name)
	} else if block != nil || first.owner != nil {
		return symbol
	}
	if augments := p.augments[at]; len(augments) > 0 {
		// What a package adds to its own interface, by a relative path, is there on both sides.
		merged.Reason, merged.Decls = p.doubt, slices.DeleteFunc(slices.Clone(withDecls(merged.Decls, augments)), func(d Decl) bool {
			return d.scope.block != nil && !strings.HasPrefix(d.scope.block.Name, ".") && !p.onSide(d.File, v.side)
		})
	}
	return merged.forTypes()
}

func (v view) Exports(symbol types.Symbol) (exports []types.Symbol, doubt string) {
	var b builder
	if symbol.Module != "" {
		b.merge(v.exportsOf(&v.file(symbol.Module).scope, v.program().added))
	}
	for _, d := range symbolOf(symbol).Decls {
		if d.Kind == ts.Namespace {
			b.merge(v.exportsOf(inside(d), nil))
		}
	}
	return lists.Map(b.table().Symbols, Symbol.forTypes), b.incomplete
}

func (v view) Value(d types.Decl) ts.Value { return v.Surface.Value(d.(Decl)) }

package harness

import (
	"cmp"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/lists"
)

// A scope is the top level of a file, or a namespace or an ambient block in it.
type scope struct {
	file   *file
	module *ts.Module
	parent *scope
	block  *ts.Decl // nil at the top level
}

// inside returns the scope of d's body.
func inside(d Decl) *scope {
	return &scope{file: d.scope.file, module: d.Body, parent: d.scope, block: d.Decl}
}

func (sc *scope) decl(d *ts.Decl) Decl { return Decl{Decl: d, File: sc.file.path, scope: sc} }

func (sc *scope) isAmbient() bool {
	if sc.block == nil {
		return ts.IsDeclarations(sc.file.path)
	}
	return sc.block.Has(ts.Ambient) || sc.block.Kind != ts.Namespace || sc.parent.isAmbient()
}

// A binding leads to a name of another module or, if from is empty, to a local one.
type binding struct {
	from, name string
	typeOnly   bool
}

// names indexes a module.
type names struct {
	locals  map[string][]*ts.Decl
	imports map[string]binding
	exports map[string]binding
	stars   []binding
}

func (sc *scope) names() *names {
	return sc.file.blob.names.Get(sc.module, func() *names { return indexNames(sc.module) })
}

func indexNames(m *ts.Module) *names {
	n := &names{locals: make(map[string][]*ts.Decl, len(m.Decls)), imports: map[string]binding{}, exports: map[string]binding{}}
	for i := range m.Decls {
		d := &m.Decls[i]
		if d.Kind == ts.AmbientModule || d.Kind == ts.Global {
			continue
		}
		n.locals[d.Name] = append(n.locals[d.Name], d)
		if d.Has(ts.Default) {
			n.exports["default"] = binding{name: d.Name}
		} else if d.Has(ts.Exported) {
			n.exports[d.Name] = binding{name: d.Name}
		}
	}
	for _, b := range m.Exports {
		n.exports[b.As] = binding{name: b.Name, typeOnly: b.TypeOnly}
	}
	for _, imp := range m.Imports {
		for _, b := range imp.Names {
			switch {
			case b.As == "*":
				n.stars = append(n.stars, binding{imp.From, b.Name, b.TypeOnly})
			case imp.Reexport:
				n.exports[b.As] = binding{imp.From, b.Name, b.TypeOnly}
			default:
				n.imports[b.As] = binding{imp.From, b.Name, b.TypeOnly}
			}
		}
	}
	return n
}

// exportsLocals reports whether declarations are exported without saying so.
func (sc *scope) exportsLocals() bool {
	return sc.module.ExportsAll && sc.isAmbient() && (sc.block != nil || sc.module.IsModule)
}

// A search follows one name, and ends when its steps go round in a circle.
type search struct {
	*Surface
	added       map[*scope]Table // see [program]
	seen        map[step]bool
	hops, steps int
}

type step struct {
	file   *file
	module *ts.Module
	name   string
}

func (s *Surface) newSearch() *search { return &search{Surface: s} }

func (q *search) export(sc *scope, name string) Symbol {
	missing := Symbol{Status: absentUnless(sc.doubt()), Name: name}
	if sc.module == nil {
		return missing
	}
	n := sc.names()
	b, ok := n.exports[name]
	if !ok && n.locals[name] != nil && !n.locals[name][0].Has(ts.Default) && sc.exportsLocals() {
		b, ok = binding{name: name}, true
	}
	if ok {
		// The name is exported even if what it stands for cannot be found.
		symbol := q.bound(sc, b)
		if !symbol.Present() {
			symbol.Status = Status{State: present.State, Reason: cmp.Or(symbol.Reason, sc.file.path+" exports "+name+", which nothing declares")}
		}
		symbol.Name = name
		return symbol
	}
	if symbol := q.added[sc].Get(name); symbol.Present() {
		return symbol
	}
	for _, star := range n.stars {
		if name == "default" {
			break
		}
		if symbol := q.bound(sc, binding{star.from, name, star.typeOnly}); symbol.Present() {
			return symbol
		} else if missing.Absent() {
			missing.Status = symbol.Status
		}
	}
	return missing
}

// bound finds what a binding in sc leads to.
func (q *search) bound(sc *scope, b binding) (symbol Symbol) {
	defer func() { symbol.TypeOnly = symbol.TypeOnly || b.typeOnly }()
	if b.from == "" {
		return q.local(sc, b.name)
	}
	l := q.follow(sc.file, b.from)
	switch {
	case l.path == "":
		return Symbol{Status: Status{Reason: l.doubt}, Name: b.name}
	case b.name == "*":
		return Symbol{Status: present, Module: l.path}
	}
	target := &q.file(l.path).scope
	return q.hop(target, b.name, func() Symbol { return q.export(target, b.name) })
}

// hop takes one step, unless it was taken before or is one too many.
func (q *search) hop(sc *scope, name string, take func() Symbol) Symbol {
	at := step{sc.file, sc.module, name}
	switch {
	case q.seen[at]:
		return Symbol{Status: absent, Name: name}
	case q.hops >= MaxHops:
		return Symbol{Status: unknownf("%s is more than the limit of %d re-exports away", name, MaxHops), Name: name}
	}
	// Nearly every search ends within a few steps, and is faster without the record.
	if q.steps++; q.steps > 8 {
		if q.seen == nil {
			q.seen = map[step]bool{}
		}
		q.seen[at] = true
	}
	q.hops++
	defer func() { q.hops-- }()
	return take()
}

// local finds a name that is declared or imported in sc or around it.
func (q *search) local(sc *scope, name string) Symbol {
	var augmented *scope
	for at := sc; at != nil; at = at.parent {
		if at.block != nil && at.block.Kind == ts.AmbientModule {
			// The block's own interfaces are parts of those in the module that it augments.
			if augmented = at; at.names().locals[name] != nil {
				if symbol := q.bound(at, binding{from: at.block.Name, name: name}); len(symbol.Decls) > 0 {
					return symbol
				}
			}
		}
		n := at.names()
		if decls := n.locals[name]; decls != nil {
			return q.declared(at, name, decls)
		}
		if b, ok := n.imports[name]; ok {
			return q.bound(at, b)
		}
	}
	if augmented != nil {
		if symbol := q.bound(augmented, binding{from: augmented.block.Name, name: name}); symbol.Present() {
			return symbol
		}
	}
	return Symbol{Status: unknownf("%s is not declared in the workspace", name), Name: name}
}

func (q *search) declared(sc *scope, name string, decls []*ts.Decl) Symbol {
	if first := sc.decl(decls[0]); first.Kind == ts.ImportAlias {
		return q.hop(sc, "="+name, func() Symbol { return q.resolve(first, "", first.Type) })
	}
	return Symbol{Status: present, Name: name, Decls: lists.Map(decls, sc.decl)}
}

// resolve finds a dotted name in the scope of d or, if from is set, among that module's exports.
func (q *search) resolve(d Decl, from, name string) Symbol {
	first, rest, _ := strings.Cut(name, ".")
	var symbol Symbol
	switch {
	case from != "":
		symbol = q.bound(d.scope, binding{from: from, name: cmp.Or(first, "*")})
	case d.hasTypeParam(first):
		symbol = Symbol{Status: unknownf("%s is a type parameter", first), Name: first}
	case first == "this" && d.owner != nil:
		symbol = q.local(d.owner.scope, d.owner.Name)
	default:
		symbol = q.local(d.scope, first)
	}
	for rest != "" && symbol.Present() {
		first, rest, _ = strings.Cut(rest, ".")
		symbol = q.within(symbol, first)
	}
	if symbol.Absent() {
		symbol.Status = unknownf("%s names %s, which nothing declares", d.Place(), name)
	}
	return symbol
}

func (d Decl) hasTypeParam(name string) bool {
	return d.HasTypeParam(name) || d.owner != nil && d.owner.hasTypeParam(name)
}

// within finds an export of a module or a namespace.
func (q *search) within(outer Symbol, name string) Symbol {
	if outer.Module != "" {
		return q.export(&q.file(outer.Module).scope, name)
	}
	for _, d := range outer.Decls {
		if d.Kind == ts.Namespace {
			if symbol := q.export(inside(d), name); symbol.Present() {
				return symbol
			}
		}
	}
	return Symbol{Status: unknownf("%s.%s cannot be followed", outer.Name, name), Name: name}
}

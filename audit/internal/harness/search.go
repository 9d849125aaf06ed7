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

func (sc *scope) names() *ts.Names { return sc.file.blob.names.Get(sc.module, sc.module.Names) }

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
	b, ok := n.Exports[name]
	if !ok && n.Locals[name] != nil && !n.Locals[name][0].Has(ts.Default) && sc.exportsLocals() {
		b, ok = ts.Origin{Name: name}, true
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
	for _, star := range n.Stars {
		if name == "default" {
			break
		}
		if symbol := q.bound(sc, ts.Origin{From: star.From, Name: name, TypeOnly: star.TypeOnly}); symbol.Present() {
			return symbol
		} else if missing.Absent() {
			missing.Status = symbol.Status
		}
	}
	return missing
}

// bound finds what a binding in sc leads to.
func (q *search) bound(sc *scope, b ts.Origin) (symbol Symbol) {
	defer func() { symbol.TypeOnly = symbol.TypeOnly || b.TypeOnly }()
	if b.From == "" {
		return q.local(sc, b.Name)
	}
	l := q.follow(sc.file, b.From)
	switch {
	case l.path == "":
		return Symbol{Status: Status{Reason: l.doubt}, Name: b.Name}
	case b.Name == "*":
		return Symbol{Status: present, Module: l.path}
	}
	target := &q.file(l.path).scope
	return q.hop(target, b.Name, func() Symbol { return q.export(target, b.Name) })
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
			if augmented = at; at.names().Locals[name] != nil {
				if symbol := q.bound(at, ts.Origin{From: at.block.Name, Name: name}); len(symbol.Decls) > 0 {
					return symbol
				}
			}
		}
		n := at.names()
		if decls := n.Locals[name]; decls != nil {
			return q.declared(at, name, decls)
		}
		if b, ok := n.Imports[name]; ok {
			return q.bound(at, b)
		}
	}
	if augmented != nil {
		if symbol := q.bound(augmented, ts.Origin{From: augmented.block.Name, Name: name}); symbol.Present() {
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
		symbol = q.bound(d.scope, ts.Origin{From: from, Name: cmp.Or(first, "*")})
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

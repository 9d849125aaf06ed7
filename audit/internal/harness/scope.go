package harness

import "github.com/dshlock/dshlock/audit/internal/ts"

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

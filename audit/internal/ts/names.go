package ts

// An Origin is a name of another module or, if From is empty, a local one.
type Origin struct {
	From, Name string
	TypeOnly   bool
}

// Names are those that a module declares, imports and exports.
type Names struct {
	Locals           map[string][]*Decl
	Imports, Exports map[string]Origin
	// Stars are the modules of "export *".
	Stars []Origin
}

// Names indexes the module.
func (m *Module) Names() *Names {
	n := &Names{Locals: make(map[string][]*Decl, len(m.Decls)), Imports: map[string]Origin{}, Exports: map[string]Origin{}}
	for i := range m.Decls {
		d := &m.Decls[i]
		if d.Kind == AmbientModule || d.Kind == Global {
			continue
		}
		n.Locals[d.Name] = append(n.Locals[d.Name], d)
		if d.Has(Default) {
			n.Exports["default"] = Origin{Name: d.Name}
		} else if d.Has(Exported) {
			n.Exports[d.Name] = Origin{Name: d.Name}
		}
	}
	for _, b := range m.Exports {
		n.Exports[b.As] = Origin{Name: b.Name, TypeOnly: b.TypeOnly}
	}
	for _, imp := range m.Imports {
		for _, b := range imp.Names {
			switch {
			case b.As == "*":
				n.Stars = append(n.Stars, Origin{imp.From, b.Name, b.TypeOnly})
			case imp.Reexport:
				n.Exports[b.As] = Origin{imp.From, b.Name, b.TypeOnly}
			default:
				n.Imports[b.As] = Origin{imp.From, b.Name, b.TypeOnly}
			}
		}
	}
	return n
}

package project

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// A typeIndex holds the names that a file's types can use.
type typeIndex struct {
	decls   map[string][]*ts.Decl
	imports map[string]origin
	// exports holds the names exported by a list; stars, the modules of "export *".
	exports map[string]origin
	stars   []string
	// parsed and shapes hold what was worked out of the declarations.
	parsed map[textOnLine]ts.Type
	shapes map[*ts.Decl]*value
}

type textOnLine struct {
	line int
	text string
}

// An origin is a name in another module or, where from is empty, in this one.
type origin struct{ from, name string }

// A symbol is what the name of a type stands for: declarations of the project,
// or an export of a module outside it.
type symbol struct {
	unit  *unit
	decls []*ts.Decl
	origin
}

func (u *unit) index() *typeIndex {
	if u.types != nil {
		return u.types
	}
	x := &typeIndex{
		decls: map[string][]*ts.Decl{}, imports: map[string]origin{}, exports: map[string]origin{},
		parsed: map[textOnLine]ts.Type{}, shapes: map[*ts.Decl]*value{},
	}
	for i := range u.Module.Decls {
		decl := &u.Module.Decls[i]
		if x.decls[decl.Name] = append(x.decls[decl.Name], decl); decl.Has(ts.Default) {
			x.exports["default"] = origin{name: decl.Name}
		}
	}
	for _, binding := range u.Module.Exports {
		x.exports[binding.As] = origin{name: binding.Name}
	}
	for _, imp := range u.Module.Imports {
		for _, binding := range imp.Names {
			switch from := (origin{imp.From, binding.Name}); {
			case !imp.Reexport:
				x.imports[binding.As] = from
			case binding.As == "*":
				x.stars = append(x.stars, imp.From)
			default:
				x.exports[binding.As] = from
			}
		}
	}
	u.types = x
	return x
}

// A search follows the name of a type through imports and re-exports.
type search struct {
	*linker
	seen map[export]bool
}

type export struct {
	unit *unit
	name string
}

// local returns what a name means at the top of u; it is zero for an unknown name.
func (s *search) local(u *unit, name string) symbol {
	if decls := u.index().decls[name]; decls != nil {
		return symbol{unit: u, decls: decls}
	}
	if from, ok := u.index().imports[name]; ok && from.from != "" {
		return s.follow(u, from)
	}
	return symbol{}
}

func (s *search) follow(u *unit, from origin) symbol {
	if from.from == "" {
		return s.local(u, from.name)
	}
	target := s.imported(u, from.from)
	if target == nil && !strings.HasPrefix(from.from, ".") {
		return symbol{origin: from}
	}
	if target == nil || s.seen[export{target, from.name}] {
		return symbol{}
	}
	if s.seen == nil {
		s.seen = map[export]bool{}
	}
	s.seen[export{target, from.name}] = true
	return s.exported(target, from.name)
}

func (s *search) exported(u *unit, name string) symbol {
	x := u.index()
	if from, ok := x.exports[name]; ok {
		return s.follow(u, from)
	}
	if decls := x.decls[name]; decls != nil {
		return symbol{unit: u, decls: decls}
	}
	// Which names "export *" takes from a package is not known here, so the
	// project's own files are asked first.
	var outside symbol
	for _, star := range x.stars {
		if found := s.follow(u, origin{star, name}); found.unit != nil {
			return found
		} else if outside.from == "" {
			outside = found
		}
	}
	return outside
}

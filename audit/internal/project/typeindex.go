package project

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// A typeIndex holds the names that a file's types can use.
type typeIndex struct {
	*ts.Names
	// parsed and shapes hold what was worked out of the declarations.
	parsed map[textOnLine]ts.Type
	shapes map[*ts.Decl]*value
}

type textOnLine struct {
	line int
	text string
}

// A symbol is what the name of a type stands for: declarations of the project,
// or an export of a module outside it.
type symbol struct {
	unit  *unit
	decls []*ts.Decl
	ts.Origin
}

func (u *unit) index() *typeIndex {
	if u.types == nil {
		u.types = &typeIndex{u.Module.Names(), map[textOnLine]ts.Type{}, map[*ts.Decl]*value{}}
	}
	return u.types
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
	if decls := u.index().Locals[name]; decls != nil {
		return symbol{unit: u, decls: decls}
	}
	if from, ok := u.index().Imports[name]; ok && from.From != "" {
		return s.follow(u, from)
	}
	return symbol{}
}

func (s *search) follow(u *unit, from ts.Origin) symbol {
	if from.From == "" {
		return s.local(u, from.Name)
	}
	target := s.imported(u, from.From)
	if target == nil && !strings.HasPrefix(from.From, ".") {
		return symbol{Origin: from}
	}
	if target == nil || s.seen[export{target, from.Name}] {
		return symbol{}
	}
	if s.seen == nil {
		s.seen = map[export]bool{}
	}
	s.seen[export{target, from.Name}] = true
	return s.exported(target, from.Name)
}

func (s *search) exported(u *unit, name string) symbol {
	x := u.index()
	if from, ok := x.Exports[name]; ok {
		return s.follow(u, from)
	}
	if decls := x.Locals[name]; decls != nil {
		return symbol{unit: u, decls: decls}
	}
	// Which names "export *" takes from a package is not known here, so the
	// project's own files are asked first.
	var outside symbol
	for _, star := range x.Stars {
		if found := s.follow(u, ts.Origin{From: star.From, Name: name}); found.unit != nil {
			return found
		} else if outside.From == "" {
			outside = found
		}
	}
	return outside
}

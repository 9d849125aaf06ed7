package harness

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// An Outline is an object type as the names of its members show it: a class, an
// interface, or an object type anywhere inside a declaration.
type Outline struct {
	// Name is the declaration's, with the path to an inner type, such as "Options.retry".
	Name string
	File string
	// Exported says that its file exports the declaration.
	Exported bool
	// Members holds the declaration of each trait, and is not empty.
	Members map[Trait]Decl
	// decl is the class or interface, if the outline is of one.
	decl Decl
}

// A Trait is a property; or, with a Text, a string that the property is declared to take;
// or, if Called, a number of arguments that it takes.
type Trait struct {
	Property, Text string
	Called         bool
	Args           int
}

// IsProperty reports whether t says only that there is such a property.
func (t Trait) IsProperty() bool { return t.Text == "" && !t.Called }

// maxTraitArgs is the most arguments of a call that a trait counts.
const maxTraitArgs = 8

// Outlines returns the object types that a source file declares, exported or not. With a word,
// it may leave out those that do not have it.
func (s *Surface) Outlines(file, word string) []Outline {
	o := outliner{Surface: s, word: word}
	if f := s.file(file); f.module != nil {
		o.scope(&f.scope)
	}
	return o.found
}

// OutlinesNotIn is [Surface.Outlines], less the types that another commit declares alike in that file.
func (s *Surface) OutlinesNotIn(other *Surface, file string) []Outline {
	o := outliner{Surface: s}
	if s.FileID(file) == other.FileID(file) {
		return nil
	}
	if f := s.file(file); f.module != nil {
		if !other.FileID(file).IsZero() {
			o.same = declaredAlike(f.module, other.file(file).module)
		}
		o.scope(&f.scope)
	}
	return o.found
}

// declaredAlike returns the declarations of a that b, which may be nil, has too. A union
// of strings is part of the types that name it, so where one differs, none is alike.
func declaredAlike(a, b *ts.Module) map[*ts.Decl]bool {
	var alike func(x, y ts.Decl) bool
	alike = func(x, y ts.Decl) bool {
		return x.Name == y.Name && x.Flags == y.Flags && x.Type == y.Type && x.Returns == y.Returns && x.Body == nil &&
			slices.Equal(x.Params, y.Params) && slices.Equal(x.Bases, y.Bases) && slices.EqualFunc(x.Members, y.Members, alike)
	}
	if b == nil {
		return nil
	}
	byName, same := map[string]*ts.Decl{}, map[*ts.Decl]bool{}
	for i := range b.Decls {
		byName[b.Decls[i].Name] = &b.Decls[i]
	}
	for i := range a.Decls {
		x := &a.Decls[i]
		if y := byName[x.Name]; y != nil && alike(*x, *y) {
			same[x] = true
		} else if y != nil && x.Kind == ts.Alias && strings.HasPrefix(x.Type, "'") {
			return nil
		}
	}
	return same
}

// Inherits reports whether an outline has a trait, or has its property from a base type.
func (s *Surface) Inherits(o Outline, t Trait) bool {
	if _, own := o.Members[t]; own || o.decl.Decl == nil || len(o.decl.Bases) == 0 {
		return own
	}
	_, own := o.Members[Trait{Property: t.Property}]
	return !own && s.Members(s.Resolve(o.decl, o.decl.Name)).Get(t.Property).Present()
}

type outliner struct {
	*Surface
	word  string
	found []Outline
	// same holds the declarations to leave out.
	same map[*ts.Decl]bool
	// exported is that of the declaration being read.
	exported bool
}

func (o *outliner) scope(sc *scope) {
	for i := range sc.module.Decls {
		d := sc.decl(&sc.module.Decls[i])
		switch o.exported = d.Has(ts.Exported) || sc.block != nil; {
		case o.same[d.Decl]:
		case d.Body != nil:
			o.scope(inside(d))
		case d.Name == "Context": // services are known by other means
		case d.Kind == ts.Class || d.Kind == ts.Interface:
			o.members(d.Name, d, d.Members, d)
		case d.Kind != ts.Enum:
			o.declaration(d.Name, d)
		}
	}
}

// declaration adds the object types that are written in d's type or signature.
func (o *outliner) declaration(name string, d Decl) {
	texts := []string{d.Type, d.Returns}
	for _, p := range d.Params {
		texts = append(texts, p.Type)
	}
	for _, text := range texts {
		if strings.Contains(text, "{") && strings.Contains(text, o.word) {
			o.typ(name, d, ts.ParseType(text))
		}
	}
}

func (o *outliner) typ(name string, in Decl, t ts.Type) {
	for _, inner := range t.Args {
		o.typ(name, in, inner)
	}
	for i := range t.Members {
		t.Members[i].Line = in.Line
	}
	o.members(name, in, t.Members, Decl{})
}

func (o *outliner) members(name string, in Decl, members []ts.Decl, named Decl) {
	wanted := o.word == "" || slices.ContainsFunc(members, func(m ts.Decl) bool { return m.Name == o.word })
	outline := Outline{Name: name, File: in.File, Exported: o.exported, decl: named}
	for i := range members {
		m := Decl{Decl: &members[i], File: in.File, scope: in.scope, owner: &in}
		if m.Has(ts.Private) {
			continue
		}
		o.declaration(strings.TrimSuffix(name+"."+m.Name, "."), m)
		if !wanted || m.Kind != ts.Property && m.Kind != ts.Method || m.Has(ts.Computed|ts.Static) {
			continue
		}
		if outline.Members == nil {
			outline.Members = map[Trait]Decl{}
		}
		outline.Members[Trait{Property: m.Name}] = m
		least, most := m.Arity()
		for n := least; m.Has(ts.Callable) && n <= maxTraitArgs && (n <= most || most < 0); n++ {
			outline.Members[Trait{Property: m.Name, Called: true, Args: n}] = m
		}
		if m.Kind == ts.Property && m.Type != "" && !strings.ContainsAny(m.Type, "{(<[") {
			texts, _ := o.keys(m, ts.ParseType(m.Type))
			for text := range texts {
				outline.Members[Trait{Property: m.Name, Text: text}] = m
			}
		}
	}
	if outline.Members != nil {
		o.found = append(o.found, outline)
	}
}

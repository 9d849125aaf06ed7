package usage

import (
	"github.com/dshlock/dshlock/audit/tsread"
)

// A class is one whose body is being read. The nil *class stands for none.
type class struct {
	shape *shape
	// base is what it extends.
	base *value
}

func (c *class) this() *value {
	if c == nil {
		return nil
	}
	return &value{kind: shapeKind, shape: c.shape}
}

func (c *class) extendsHarness() bool { return c != nil && c.base.is(refKind) }

func (s *scanner) class(start int) int {
	c := &class{shape: &shape{module: s.module, fields: map[string]*value{}, at: start}}
	i := start + 1
	if s.Kind(i) == tsread.Name && !s.Is(i, "extends") && !s.Is(i, "implements") {
		i++
	}
	if i = s.TypeArgumentsEnd(i); s.Is(i, "extends") {
		c.base, i = s.nested(s.chain, i+1)
		i = s.TypeArgumentsEnd(i)
	}
	for s.Is(i, "implements") || s.Is(i, ",") {
		i = s.typeText(i+1, s.TypeEnd(i+1))
	}
	if !s.Is(i, "{") {
		return i
	}
	if decls := s.DeclsAt(start); len(decls) == 1 {
		c.shape.name, c.shape.members, c.shape.bases = decls[0].Name, decls[0].Members, parseTypes(decls[0].Bases)
	}
	if c.extendsHarness() {
		c.shape.bases, c.shape.extends = nil, s.extend(c.base.ref, Instance, "", start)
	}
	outer := s.frame.class
	s.frame.class = c
	for at, end := i+1, s.Match(i); at < end && s.err == nil; {
		at = max(s.classMember(c, at), at+1)
	}
	s.frame.class = outer
	return s.Next(i)
}

func (s *scanner) classMember(c *class, i int) int {
	if s.Is(i, ";") {
		return i + 1
	}
	if i = s.modifiersEnd(i); s.Is(i, "{") {
		return s.block(i)
	}
	name, _ := s.key(i)
	if i = s.Next(i); s.Is(i, "?") || s.Is(i, "!") {
		i++
	}
	if s.Is(i, "(") || s.Is(i, "<") {
		return s.body(i, "."+name, nil, c)
	}
	note, i := s.annotation(i)
	var v *value
	if s.Is(i, "=") {
		v, i = s.initializer("."+name, i+1)
	}
	// A private #name is not among the declared members, so its type is kept here.
	if v = s.annotated(name, v, note); v != nil {
		c.shape.fields[name] = v
	}
	return i
}

// super reads "super", and a call of it. Called with a context and a name, it
// makes the class a service.
func (s *scanner) super(i int) (*value, int) {
	c := s.frame.class
	if !s.Is(i+1, "(") {
		if c.extendsHarness() {
			return c.shape.extends, i + 1
		}
		return nil, i + 1
	}
	if args := s.arguments(i+1, s.foreignCallback(i+1)); len(args) > 1 && args[0].value.is(contextKind) {
		s.provide(args[1].value)
	}
	return nil, s.Next(i + 1)
}

// decorator reads what follows "@".
func (s *scanner) decorator(i int) int {
	if s.Is(i, "Inject") && s.Is(i+1, "(") && s.lookup(i).is(refKind) {
		if args := s.arguments(i+1, s.foreignCallback(i+1)); len(args) > 0 && args[0].value.is(textKind) {
			s.add(Inject, args[0].value.text, i)
		}
		return s.Next(i + 1)
	}
	_, next := s.nested(s.chain, i)
	return next
}

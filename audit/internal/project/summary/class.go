package summary

// A class is one whose body is being read.
type class struct {
	base    ID
	members []Operand
	// assigned lists the names that its code sets on "this".
	assigned []string
}

func (s *scanner) class(start int) (ID, int) {
	c, i := &class{base: Nothing}, max(start, s.definedName(start))+1
	if i = s.TypeArgumentsEnd(i); s.Is(i, "extends") {
		c.base, i = s.nested(s.chain, i+1)
		i = s.TypeArgumentsEnd(i)
	}
	outer, this := s.frame, s.add(Node{}, start)
	for s.Is(i, "implements") || s.Is(i, ",") {
		_, i = s.annotate(this, i+1, Implements)
	}
	if !s.Is(i, "{") {
		return Unknown, i
	}
	s.frame.class, s.frame.this = c, this
	for at, end := i+1, s.Match(i); at < end && s.err == nil; {
		at = max(s.classMember(c, at), at+1)
	}
	s.frame = outer
	for _, name := range c.assigned {
		c.members = append(c.members, Operand{Node: Nothing, Name: name, At: s.span(start)})
	}
	return s.add(Node{Kind: Class, Of: c.base, With: this, Args: c.members}, start), s.Next(i)
}

func (s *scanner) classMember(c *class, i int) int {
	if s.Is(i, ";") {
		return i + 1
	}
	i, flags := s.modifiers(i)
	inner := frame{this: s.frame.this, class: c}
	if flags.Has(Static) {
		// There, "this" is the class itself.
		defer func(this ID) { s.frame.this = this }(s.frame.this)
		s.frame.this, inner.this = Unknown, Unknown
	}
	if s.Is(i, "{") {
		return s.block(i)
	}
	member, at := s.property(i, flags), i
	if i = s.Next(i); s.Is(i, "?") || s.Is(i, "!") {
		i++
	}
	if s.Is(i, "(") || s.Is(i, "<") {
		member.Node, i = s.method(i, inner, flags)
	} else {
		member.Node = s.add(Node{Name: member.Name}, at)
		if _, i = s.annotation(member.Node, i); s.Is(i, "=") {
			var v ID
			v, i = s.expression(i + 1)
			s.flow(v, member.Node, at)
		}
	}
	c.members = append(c.members, member)
	return i
}

// method reads a method or an accessor from its parameters on, and returns the value of its property.
func (s *scanner) method(i int, inner frame, flags Flags) (ID, int) {
	function, next := s.body(i, inner, Unknown, flags&(Async|Generator))
	switch {
	case flags.Has(Getter) && function > Nothing:
		return s.node(function).With, next
	case flags.Has(Setter):
		return Nothing, next
	}
	return function, next
}

// super reads "super". A call of it constructs the base class, and its members are those of "this".
func (s *scanner) super(i int) (ID, int) {
	switch c := s.frame.class; {
	case c == nil:
		return Unknown, i + 1
	case s.Is(i+1, "("):
		s.mark(s.call(New, c.base, i+1), Super)
		return Unknown, s.Next(i + 1)
	default:
		return s.derive(Instance, c.base, i), i + 1
	}
}

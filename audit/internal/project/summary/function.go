package summary

import "github.com/dshlock/dshlock/audit/internal/ts"

// isArrow reports whether an arrow function starts at i.
func (s *scanner) isArrow(i int) bool {
	if s.Is(i, "async") && !s.Is(i+1, "=>") {
		i++
	}
	if s.Kind(i) == ts.Name {
		return s.Is(i+1, "=>")
	}
	if s.typed {
		i = s.TypeArgumentsEnd(i)
	}
	if !s.Is(i, "(") {
		return false
	}
	after := s.Next(i)
	return s.Is(after, "=>") || s.typed && s.Is(after, ":") && s.Is(s.TypeEnd(after+1), "=>")
}

// function reads the arrow function or the function at i. With the flag
// Callback, it is an argument of the method callee.
func (s *scanner) function(i int, callee ID, flags Flags) (ID, int) {
	if s.Is(i, "async") && !s.Is(i+1, "=>") {
		i, flags = i+1, flags|Async
	}
	if !s.Is(i, "function") {
		return s.body(i, frame{this: s.frame.this, class: s.frame.class}, callee, flags)
	}
	if i++; s.Is(i, "*") {
		i, flags = i+1, flags|Generator
	}
	if s.Kind(i) == ts.Name {
		i++
	}
	return s.body(i, frame{}, callee, flags)
}

// body reads a function from its parameters on, in a frame of its own. It gives
// Nothing for a signature with no body.
func (s *scanner) body(i int, inner frame, callee ID, flags Flags) (ID, int) {
	return s.nested(func(i int) (ID, int) {
		outer, hoisted := s.frame, len(s.hoisted)
		s.frame = inner
		s.frame.guard = outer.guard
		s.open()
		function := Node{Kind: Function, Flags: flags &^ Callback, With: s.add(Node{Flags: flags & Async}, i)}
		start := i
		s.frame.result, s.frame.guard = function.With, function.With
		function.Args, i = s.parameters(s.TypeArgumentsEnd(i), callee, flags&Callback)
		_, i = s.annotation(function.With, i)
		arrow := s.Is(i, "=>")
		if arrow {
			i++
		}
		hasBody := arrow || s.Is(i, "{")
		if s.Is(i, "{") {
			s.statements(i+1, s.Match(i))
			i = s.Next(i)
		} else if arrow {
			i = s.returned(i)
		}
		s.declareHoisted(hoisted)
		s.close()
		if s.frame = outer; !hasBody {
			return Nothing, i
		}
		return s.add(function, start), i
	}, i)
}

// parameters declares the list at open, or the one name of an arrow function.
func (s *scanner) parameters(open int, callee ID, flags Flags) (parameters []Operand, next int) {
	declare := func(at int, spread Flags) ID {
		variable := s.target(at, s.declare)
		s.node(variable).Of = callee
		s.mark(variable, flags)
		parameters = append(parameters, Operand{Node: variable, Flags: spread, At: s.span(at)})
		return variable
	}
	if !s.Is(open, "(") {
		s.mark(declare(open, 0), Unset)
		return parameters, open + 1
	}
	for i, end := open+1, s.Match(open); i < end && s.err == nil; i++ {
		at, _ := s.modifiers(i)
		isField := at > i && s.Kind(at-1) == ts.Name && s.frame.class != nil
		var variable ID
		switch {
		case s.Is(at, "..."):
			at++
			variable = declare(at, Spread)
		case !s.Is(at, "this"):
			variable = declare(at, 0)
		}
		optional := s.Is(s.Next(at), "?")
		if i = s.Next(at); optional {
			i++
		}
		var typed bool
		if typed, i = s.annotation(variable, i); !typed {
			s.mark(variable, Unset)
		}
		if (optional || s.Is(i, "=")) && variable != Unknown {
			parameters[len(parameters)-1].Flags |= Tested
		}
		if s.Is(i, "=") {
			var fallback ID
			// An empty object only stands in for missing options.
			empty := s.Is(i+1, "{") && s.Is(i+2, "}")
			if fallback, i = s.expression(i + 1); !empty {
				s.flow(fallback, variable, at)
			}
		}
		if isField {
			s.frame.class.members = append(s.frame.class.members, Operand{Node: variable, Name: s.Text(at), At: s.span(at)})
		}
	}
	return parameters, s.Next(open)
}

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

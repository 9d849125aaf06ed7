package summary

// A narrowing says that, in the code being read, a property of a variable is known to be some string.
type narrowing struct {
	// name is the variable's; the same name has another node in an inner scope.
	name string
	node ID
	// depth is that of the scope in which the test stands.
	depth int
}

// maxNarrowings bounds the narrowings that are in force at once, and how deep in a condition they are looked for.
const maxNarrowings = 16

// assumptions are what is known to hold at some point of the code.
type assumptions struct {
	guard      ID
	where      Flags
	narrowings int
}

func (s *scanner) assumed() assumptions {
	return assumptions{s.frame.guard, s.frame.where, len(s.narrowings)}
}

// restore forgets what was assumed since some point.
func (s *scanner) restore(to assumptions) {
	s.frame.guard, s.frame.where, s.narrowings = to.guard, to.where, s.narrowings[:min(to.narrowings, len(s.narrowings))]
}

// branch starts code that runs only if a condition comes out as outcome.
func (s *scanner) branch(condition ID, outcome bool) {
	s.mark(condition, Tested)
	s.frame.where |= Conditional
	s.assume(condition, outcome)
}

// assume notes that the code that follows is reached only if a condition came out as outcome.
func (s *scanner) assume(condition ID, outcome bool) {
	if condition <= Nothing {
		return
	}
	s.narrow(condition, outcome, 0)
	if !outcome {
		condition = s.derive(Not, condition, -1)
	}
	s.frame.guard = s.derive(Guard, condition, -1)
}

// join returns the And or the Or of two values.
func (s *scanner) join(kind Kind, a, b ID, i int) ID {
	switch {
	case a > Nothing || b > Nothing:
		return s.add(Node{Kind: kind, Of: a, With: b}, i)
	case kind == And:
		return b
	}
	return min(a, b)
}

// equality returns the condition that two values are equal.
func (s *scanner) equality(value, other ID) ID {
	if value == Nothing || s.node(value).Kind == Text {
		value, other = other, value
	}
	switch operand, text := *s.node(value), *s.node(other); {
	case value <= Nothing:
		return Unknown
	case other == Nothing:
		s.mark(value, Tested)
		return s.derive(Not, s.derive(Defined, value, -1), -1)
	case text.Kind != Text:
		return Unknown
	case operand.Kind != TypeOf:
		id := s.add(Node{Kind: Compare, Of: value, With: other, Name: text.Name}, -1)
		s.node(id).At = text.At
		return id
	case text.Name == "undefined":
		return s.equality(operand.Of, Nothing)
	case text.Name == "function":
		return s.derive(Callable, operand.Of, -1)
	default:
		return s.implies(operand.Of)
	}
}

// implies returns a condition of which all that is known is that it is false where v is undefined.
func (s *scanner) implies(v ID) ID {
	s.mark(v, Tested)
	return s.join(And, s.derive(Defined, v, -1), Unknown, -1)
}

// has returns the condition that owner has the property key, which is written at token i.
func (s *scanner) has(owner, key ID, i int) ID {
	property := Node{Kind: Index, Flags: Tested, Of: owner, With: key}
	if n := s.node(key); n.Kind == Text {
		property = Node{Kind: Member, Flags: Tested, Of: owner, Name: n.Name}
	}
	return s.derive(Defined, s.add(property, i), i)
}

// builtinTest returns the condition that a call is, if it is of one of the language's own tests, and else the call.
func (s *scanner) builtinTest(call ID, open int) ID {
	callee, args := *s.node(s.node(call).Of), s.node(call).Args
	switch name := s.node(callee.Of).Name + "." + callee.Name; {
	case len(args) == 1 && name == "Array.isArray":
		return s.implies(args[0].Node)
	case len(args) == 1 && callee.Name == "hasOwnProperty":
		return s.join(And, s.has(callee.Of, args[0].Node, open), Unknown, open)
	case len(args) == 2 && (name == "Object.hasOwn" || name == "Reflect.has" || name == "hasOwnProperty.call"):
		return s.join(And, s.has(args[0].Node, args[1].Node, open), Unknown, open)
	}
	return call
}

// narrow finds the comparisons such as a.kind === 'b' that a condition proves if it comes out as outcome.
func (s *scanner) narrow(condition ID, outcome bool, depth int) {
	switch n := *s.node(condition); {
	case depth == maxNarrowings || len(s.narrowings) == maxNarrowings:
	case n.Kind == Not:
		s.narrow(n.Of, !outcome, depth+1)
	case n.Kind == And && outcome, n.Kind == Or && !outcome:
		s.narrow(n.Of, outcome, depth+1)
		s.narrow(n.With, outcome, depth+1)
	case n.Kind == Compare && outcome && s.node(n.Of).Kind == Member:
		read := *s.node(n.Of)
		owner := s.node(read.Of)
		for owner.Kind == Narrow {
			owner = s.node(owner.Of)
		}
		if name := owner.Name; owner.Kind == Variable && name != "" {
			node := s.add(Node{Kind: Narrow, Of: s.narrowed(name, s.bind(name, -1).node), Name: read.Name, With: n.With}, -1)
			s.node(node).At = n.At
			s.narrowings = append(s.narrowings, narrowing{name, node, len(s.opened) - 1})
		}
	}
}

// narrowed returns what is known of a variable here.
func (s *scanner) narrowed(name string, variable ID) ID {
	for i := len(s.narrowings) - 1; i >= 0; i-- {
		if n := s.narrowings[i]; n.name == name {
			for b := s.innermost[name]; b != nil && b.depth > n.depth; b = b.hidden {
				if b.declared {
					return variable // another of the same name
				}
			}
			return n.node
		}
	}
	return variable
}

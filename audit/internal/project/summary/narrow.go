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

// eachProved finds the comparisons such as a.kind === 'b' that a condition proves if it comes out
// as outcome. It visits the variable of each, with a Narrow that still lacks its Of.
func (s *scanner) eachProved(condition ID, outcome bool, depth int, visit func(variable ID, test Node)) {
	switch n := *s.node(condition); {
	case depth == maxNarrowings:
	case n.Kind == Not:
		s.eachProved(n.Of, !outcome, depth+1, visit)
	case n.Kind == And && outcome, n.Kind == Or && !outcome:
		s.eachProved(n.Of, outcome, depth+1, visit)
		s.eachProved(n.With, outcome, depth+1, visit)
	case n.Kind == Compare && outcome && s.node(n.Of).Kind == Member:
		owner := s.node(n.Of).Of
		for s.node(owner).Kind == Narrow {
			owner = s.node(owner).Of
		}
		visit(owner, Node{Kind: Narrow, Name: s.node(n.Of).Name, With: n.With, At: n.At})
	}
}

// passing returns v where it passes a test that [scanner.eachProved] found.
func (s *scanner) passing(v ID, test Node) ID {
	test.Of = v
	id := s.add(test, -1)
	s.node(id).At = test.At
	return id
}

// narrow notes what a condition proves of variables, if it comes out as outcome.
func (s *scanner) narrow(condition ID, outcome bool) {
	s.eachProved(condition, outcome, 0, func(variable ID, test Node) {
		if name := s.node(variable).Name; s.node(variable).Kind == Variable && name != "" && len(s.narrowings) < maxNarrowings {
			s.narrowings = append(s.narrowings, narrowing{name, s.passing(s.narrowed(name, s.bind(name, -1).node), test), len(s.opened) - 1})
		}
	})
}

// found returns the result of a call of find, with what its callback proves of the element.
func (s *scanner) found(call ID, callback Node) ID {
	if callback.Kind == Function && len(callback.Args) > 0 && !s.node(callback.With).Flags.Has(Reassigned) {
		s.eachProved(s.node(callback.With).With, true, 0, func(variable ID, test Node) {
			if variable == callback.Args[0].Node {
				call = s.passing(call, test)
			}
		})
	}
	return call
}

// narrowed returns what is known of a variable here.
func (s *scanner) narrowed(name string, variable ID) ID {
	for i := len(s.narrowings) - 1; i >= 0; i-- {
		if n := s.narrowings[i]; n.name == name {
			for b := s.lookUp(name); n.depth+1 < len(s.opened) && b >= s.opened[n.depth+1]; b = s.bindings[b].hidden {
				if s.bindings[b].declared {
					return variable // another of the same name
				}
			}
			return n.node
		}
	}
	return variable
}

package summary

// A test is a comparison such as a.kind === 'b', of a variable's property with a string.
type test struct {
	// name is the variable's; the same name has another node in an inner scope.
	name     string
	property string
	text     ID
	equal    bool
}

// A narrowing says that, in the code being read, a variable is known to pass a test.
type narrowing struct {
	name string
	node ID
	// depth is that of the scope in which the test stands.
	depth int
}

// known holds the tests that an expression proves, if it is true and if it is false.
type known struct{ ifTrue, ifFalse []test }

// maxNarrowings bounds the tests that are in force at once.
const maxNarrowings = 16

// compare notes that a value is compared with another, if one is a string. It
// returns the test, if the other is a variable's property.
func (s *scanner) compare(value, text ID, equal bool) (test, bool) {
	if s.node(value).Kind == Text {
		value, text = text, value
	}
	if value <= Nothing || s.node(text).Kind != Text {
		return test{}, false
	}
	id := s.add(Node{Kind: Compare, Of: value, Name: s.node(text).Name}, -1)
	s.node(id).At = s.node(text).At
	read := s.node(value)
	owner := s.node(read.Of)
	for owner.Kind == Narrow {
		owner = s.node(owner.Of)
	}
	return test{owner.Name, read.Name, text, equal}, read.Kind == Member && owner.Kind == Variable && owner.Name != ""
}

// narrow has the code that follows take the tests for passed.
func (s *scanner) narrow(tests []test) {
	for _, t := range tests {
		if len(s.narrowings) < maxNarrowings {
			of := s.narrowed(t.name, s.bind(t.name, -1).node)
			node := s.add(Node{Kind: Narrow, Of: of, Name: t.property, With: t.text}, -1)
			s.node(node).At = s.node(t.text).At
			s.narrowings = append(s.narrowings, narrowing{t.name, node, len(s.opened) - 1})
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

// widen returns the function that undoes the narrowings that follow.
func (s *scanner) widen() func() {
	count := len(s.narrowings)
	return func() { s.widenTo(count) }
}

// widenTo undoes the narrowings after the first count.
func (s *scanner) widenTo(count int) { s.narrowings = s.narrowings[:min(count, len(s.narrowings))] }

// A condition follows the tests in one expression, operator by operator.
type condition struct {
	// all holds the tests of the present run of &&, and none those that the runs before it, between ||, disprove.
	all, none []test
	// or says that there was a ||, and and that the present run has a &&.
	or, and bool
}

// endRun notes the || that ends a run of &&.
func (c *condition) endRun() {
	if !c.and && len(c.all) == 1 && !c.all[0].equal {
		c.none = append(c.none, c.all[0])
	}
	c.all, c.or, c.and = nil, true, false
}

// passed returns the tests that hold where the present run goes on.
func (c *condition) passed() (tests []test) {
	for _, t := range c.all {
		if t.equal {
			tests = append(tests, t)
		}
	}
	return tests
}

// result says what the whole expression proves.
func (c condition) result() (k known) {
	if !c.or {
		k.ifTrue = c.passed()
	}
	c.endRun()
	k.ifFalse = c.none
	return k
}

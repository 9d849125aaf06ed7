package summary

// Code may use a name above the line that declares it. So a name gets a
// variable in the scope where it is met, and when that scope closes without
// having declared it, the variable is merged with the one of the scope outside.
type scopes struct {
	// innermost holds, for each name, the index of its binding that is nearest to the code being read, or -1.
	innermost map[string]*int
	// bindings are those of the open scopes, outermost first, and opened says where each scope's start.
	bindings []binding
	opened   []int
	// hoisted are the names that "var" has declared in the functions being read.
	hoisted []string
}

type binding struct {
	// innermost is the entry of its name in [scopes].
	innermost *int
	node      ID
	declared  bool
	// hidden is the index of the binding of the same name further out, or -1.
	hidden int
}

// mergedVariable is the kind of a variable that turned out to be the variable Of. No summary keeps one.
const mergedVariable Kind = 255

func (s *scanner) open() { s.opened = append(s.opened, len(s.bindings)) }

// bind returns the present scope's binding of a name, which is written at token i. It is valid until the next is made.
func (s *scanner) bind(name string, i int) *binding {
	innermost := s.innermost[name]
	if innermost == nil {
		innermost = new(-1)
		s.innermost[name] = innermost
	}
	if *innermost < s.opened[len(s.opened)-1] {
		s.bindings = append(s.bindings, binding{innermost: innermost, node: s.add(Node{Name: name}, i), hidden: *innermost})
		*innermost = len(s.bindings) - 1
	}
	return &s.bindings[*innermost]
}

// lookUp returns the index of the nearest binding of a name, or -1.
func (s *scanner) lookUp(name string) int {
	if innermost := s.innermost[name]; innermost != nil {
		return *innermost
	}
	return -1
}

// variable returns the variable that the name at token i stands for.
func (s *scanner) variable(i int) ID { return s.bind(s.Text(i), i).node }

// declare is variable for a name that the present scope declares.
func (s *scanner) declare(i int) ID {
	b := s.bind(s.Text(i), i)
	b.declared = true
	return b.node
}

// hoist is variable for a name that the present function declares with "var".
func (s *scanner) hoist(i int) ID {
	s.hoisted = append(s.hoisted, s.Text(i))
	return s.variable(i)
}

// declareHoisted gives the present scope, which is a function's, the names
// that were hoisted since there were that many.
func (s *scanner) declareHoisted(since int) {
	for _, name := range s.hoisted[since:] {
		s.bind(name, -1).declared = true
	}
	s.hoisted = s.hoisted[:since]
}

func (s *scanner) close() {
	outer, kept := s.opened[len(s.opened)-2], s.opened[len(s.opened)-1]
	for _, b := range s.bindings[kept:] {
		switch *b.innermost = b.hidden; {
		case b.declared:
		case b.hidden >= outer:
			inner, into := s.node(b.node), s.bindings[b.hidden].node
			s.node(into).Flags |= inner.Flags &^ (Conditional | Trying)
			inner.Kind, inner.Of = mergedVariable, into
		default: // it moves to the scope outside
			s.bindings[kept], *b.innermost = b, kept
			kept++
		}
	}
	s.bindings, s.opened = s.bindings[:kept], s.opened[:len(s.opened)-1]
}

// finish closes the file's own scope, drops the variables that were merged with
// others, and numbers the nodes that are left afresh.
func (s *scanner) finish() {
	s.declareHoisted(0)
	for _, b := range s.bindings {
		if !b.declared {
			s.node(b.node).Kind = Global
		}
	}
	renumbered, kept := make([]ID, len(s.out.Nodes)), s.out.Nodes[:0]
	for id, n := range s.out.Nodes {
		if n.Kind == mergedVariable {
			renumbered[id] = renumbered[n.Of] // the outer variable is the older one
		} else {
			renumbered[id], kept = ID(len(kept)), append(kept, n)
		}
	}
	renumber := func(operands []Operand) {
		for i := range operands {
			operands[i].Node = renumbered[operands[i].Node]
		}
	}
	for i := range kept {
		n := &kept[i]
		if n.Of, n.Guard = renumbered[n.Of], renumbered[n.Guard]; n.Kind != Annotation {
			n.With = renumbered[n.With]
		}
		renumber(n.Args)
	}
	renumber(s.out.Exports)
	s.out.Nodes = kept
}

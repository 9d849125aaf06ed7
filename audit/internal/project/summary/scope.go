package summary

// Code may use a name above the line that declares it. So a name gets a
// variable in the scope where it is met, and when that scope closes without
// having declared it, the variable is merged with the one of the scope outside.
type scopes struct {
	// innermost holds the binding of each name that is nearest to the code being read.
	innermost map[string]*binding
	// opened lists the bindings of each open scope, outermost first.
	opened [][]*binding
	// hoisted are the names that "var" has declared in the functions being read.
	hoisted []string
	// merged maps a variable to the one that it turned out to be.
	merged map[ID]ID
}

type binding struct {
	name     string
	node     ID
	depth    int
	declared bool
	// hidden is the binding of the same name further out.
	hidden *binding
}

func (s *scanner) open() { s.opened = append(s.opened, nil) }

// bind returns the present scope's binding of a name, which is written at token i.
func (s *scanner) bind(name string, i int) *binding {
	b := s.innermost[name]
	if depth := len(s.opened) - 1; b == nil || b.depth != depth {
		b = &binding{name: name, node: s.add(Node{Name: name}, i), depth: depth, hidden: b}
		s.innermost[name], s.opened[depth] = b, append(s.opened[depth], b)
	}
	return b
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
	outer := len(s.opened) - 2
	for _, b := range s.opened[outer+1] {
		switch {
		case b.declared:
			s.innermost[b.name] = b.hidden
		case b.hidden != nil && b.hidden.depth == outer:
			s.innermost[b.name], s.merged[b.node] = b.hidden, b.hidden.node
			s.node(b.hidden.node).Flags |= s.node(b.node).Flags &^ (Conditional | Trying)
		default:
			b.depth, s.opened[outer] = outer, append(s.opened[outer], b)
		}
	}
	s.opened = s.opened[:outer+1]
}

// finish closes the file's own scope, drops the variables that were merged with
// others, and numbers the nodes that are left afresh.
func (s *scanner) finish() {
	s.declareHoisted(0)
	for _, b := range s.opened[0] {
		if !b.declared {
			s.node(b.node).Kind = Global
		}
	}
	renumbered, kept := make([]ID, len(s.out.Nodes)), s.out.Nodes[:0]
	for id, n := range s.out.Nodes {
		if into, merged := s.merged[ID(id)]; merged {
			renumbered[id] = renumbered[into] // the outer variable is the older one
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

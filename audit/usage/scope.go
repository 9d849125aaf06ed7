package usage

// A scope is a block or a function. Its variables end when it closes.
type scope struct {
	outer  *scope
	closed bool
}

type variable struct {
	value *value
	scope *scope
	// fixed says that an annotation gave the value, so no assignment changes it.
	fixed bool
	// slot is set for one that is declared with no value.
	slot slot
	// hidden is the variable of the same name that this one shadows.
	hidden *variable
}

func (s *scanner) open() { s.scope = &scope{outer: s.scope} }

func (s *scanner) close() { s.scope.closed, s.scope = true, s.scope.outer }

func (s *scanner) bind(name string, in *scope, v *value) *variable {
	bound := &variable{value: v, scope: in, hidden: s.variable(name)}
	s.vars[name] = bound
	return bound
}

// variable returns the variable in scope with that name, or nil.
func (s *scanner) variable(name string) *variable {
	top := s.vars[name]
	v := top
	for v != nil && v.scope.closed {
		v = v.hidden
	}
	if v != top {
		s.vars[name] = v
	}
	return v
}

// lookup returns the value of the name at token i.
func (s *scanner) lookup(i int) *value {
	name := s.Text(i)
	var v *value
	if bound := s.variable(name); bound != nil {
		if v = bound.value; v == nil {
			v = s.flow.read(bound.slot)
		}
	} else if found := s.module.find(name); found.module != nil {
		// Declared further down, or in another file.
		v = s.bind(name, &scope{}, s.declared(found.module, found.decls[0], i, 0)).value
	} else if isHarness(found.from) {
		v = &value{kind: refKind, ref: s.exportOf(found.origin, i)}
	} else {
		s.bind(name, &scope{}, nil)
	}
	return placed(v, i)
}

// pattern binds the name, or the destructuring pattern, at i to v.
func (s *scanner) pattern(i int, in *scope, v *value) *variable {
	if !s.Is(i, "{") && !s.Is(i, "[") {
		return s.bind(s.Text(i), in, v)
	}
	for _, item := range s.List(i) {
		at := item.Start
		var part *value
		switch {
		case at == item.End:
			continue
		case s.Is(at, "..."):
			at++
		case s.Is(i, "{"):
			if key, ok := s.key(at); ok {
				part = s.member(v, key, at)
			}
			if s.Is(s.Next(at), ":") {
				at = s.Next(at) + 1
			}
		}
		if s.Is(s.Next(at), "=") {
			part.test()
			s.expression(s.Next(at) + 1)
		}
		s.pattern(at, in, part)
	}
	return &variable{}
}

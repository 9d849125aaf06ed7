package summary

import "github.com/dshlock/dshlock/audit/internal/ts"

// declaration reads what a declaring keyword starts, or returns i.
func (s *scanner) declaration(i int) int {
	named := s.Kind(i+1) == ts.Name && !s.Tokens[i+1].Newline
	switch word := s.Text(i); word {
	case "import":
		if !s.Is(i+1, "(") && !s.Is(i+1, ".") {
			return s.clauseEnd(i + 1)
		}
	case "export":
		return s.exportStatement(i + 1)
	case "function", "async", "class":
		_, next := s.definition(i)
		return next
	case "var":
		return s.variables(i+1, s.hoist)
	case "const", "let", "using":
		if s.Is(i+1, "enum") {
			return i + 1
		} else if word != "using" || named {
			return s.variables(i+1, s.declare)
		}
	case "abstract", "declare":
		if named {
			return i + 1
		}
	case "interface", "enum", "type", "namespace", "module", "global":
		if s.typed {
			return s.typeDeclaration(i)
		}
	}
	return i
}

// definition reads a function or a class whose name the present scope gets, or returns i.
func (s *scanner) definition(i int) (v ID, next int) {
	name := s.definedName(i)
	switch {
	case s.Is(i, "class"):
		v, next = s.class(i)
	case s.Is(i, "function") || s.Is(i, "async") && s.Is(i+1, "function"):
		v, next = s.function(i, Unknown, 0)
	default:
		return Unknown, i
	}
	if name >= 0 {
		s.flow(v, s.declare(name), name)
	}
	return v, next
}

// definedName returns the token that names the function or the class at i, or -1.
func (s *scanner) definedName(i int) int {
	if s.Is(i, "async") {
		i++
	}
	if !s.Is(i, "function") && !s.Is(i, "class") {
		return -1
	}
	if i++; s.Is(i, "*") {
		i++
	}
	if s.Kind(i) != ts.Name || s.Is(i, "extends") || s.Is(i, "implements") {
		return -1
	}
	return i
}

// variables reads a list of declarators. The function declares one name.
func (s *scanner) variables(i int, declare func(int) ID) int {
	for s.err == nil {
		target := i
		if i = s.Next(i); s.Is(i, "!") {
			i++
		}
		variable := s.target(target, declare)
		var typed bool
		switch typed, i = s.annotation(variable, i); {
		case s.Is(i, "="):
			var v ID
			v, i = s.expression(i + 1)
			if s.flow(v, variable, target); !typed {
				s.define(variable, v)
			}
		case s.Is(i, "of"):
			var list ID
			list, i = s.expression(i + 1)
			s.flow(s.derive(Element, list, target), variable, target)
		case s.Is(i, "in"):
			_, i = s.expression(i + 1)
		case !typed:
			s.mark(variable, Unset)
		}
		if !s.Is(i, ",") {
			break
		}
		i++
	}
	return i
}

// target returns the variable for the name, or the destructuring pattern, at i.
func (s *scanner) target(i int, declare func(int) ID) ID {
	if !s.Is(i, "{") && !s.Is(i, "[") {
		return declare(i)
	}
	whole := s.add(Node{}, i)
	s.pattern(i, whole, declare)
	return whole
}

// pattern gives v to the name, or the destructuring pattern, at i.
func (s *scanner) pattern(i int, v ID, declare func(int) ID) {
	if !s.Is(i, "{") && !s.Is(i, "[") {
		variable := declare(i)
		s.flow(v, variable, i)
		s.define(variable, v)
		return
	}
	for _, item := range s.List(i) {
		at, part := item.Start, Unknown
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
			s.mark(part, Tested)
			fallback, _ := s.expression(s.Next(at) + 1)
			part = s.either(part, fallback, at)
		}
		s.pattern(at, part, declare)
	}
}

package summary

import (
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// expression reads up to a comma or the end of the statement. It gives
// operators no precedence: all that matters is the operands next to each.
func (s *scanner) expression(i int) (ID, int) {
	start, where, narrowings := i, s.frame.where, len(s.narrowings)
	var c condition
	v, i := s.unary(i)
	for last := v; i > start; {
		operator := s.operator(i)
		if operator == "?" || operator == "??" || operator == "||" || operator == "&&" {
			s.mark(last, Tested)
			s.frame.where |= Conditional
			s.widenTo(narrowings)
		}
		switch at := i; operator {
		case "":
			start = i
		case "?":
			v, i = s.choice(i, c.result())
			start, c = i, condition{}
		case "??", "||":
			c.endRun()
			s.narrow(c.none)
			last, i = s.unary(i + 1)
			v = s.either(v, last, at)
		case "&&":
			c.and = true
			s.narrow(c.none)
			s.narrow(c.passed())
			last, i = s.unary(i + 1)
			v = last
		default:
			v, last, i = Unknown, Unknown, s.binary(last, operator, i, &c)
		}
	}
	s.widenTo(narrowings)
	s.frame.where, s.known = where, c.result()
	return v, i
}

// choice reads the two sides of the "?" at i.
func (s *scanner) choice(i int, condition known) (ID, int) {
	widen := s.widen()
	s.narrow(condition.ifTrue)
	v, next := s.nested(s.expression, i+1)
	if widen(); !s.Is(next, ":") {
		return v, next
	}
	s.narrow(condition.ifFalse)
	other, next := s.nested(s.expression, next+1)
	return s.either(v, other, i), next
}

// operator returns the binary operator at i, or "".
func (s *scanner) operator(i int) string {
	switch text := s.Text(i); s.Kind(i) {
	case ts.Name:
		if text == "in" || text == "instanceof" {
			return text
		}
	case ts.Punct:
		switch text {
		case "(", ")", "[", "]", "{", "}", ",", ";", ":", "!", "~", "@", "++", "--", "...", "=>":
		default:
			return text
		}
	}
	return ""
}

// binary reads the right side of the operator at i.
func (s *scanner) binary(left ID, operator string, i int, c *condition) int {
	start := i + 1
	for operator == ">" && (s.Is(start, ">") || s.Is(start, "=")) {
		start++
	}
	right, next := s.unary(start)
	switch operator {
	case "===", "!==", "==", "!=":
		if right == Nothing {
			s.mark(left, Tested)
		} else if left == Nothing {
			s.mark(right, Tested)
		}
		if t, ok := s.compare(left, right, operator[0] == '='); ok && len(c.all) < maxNarrowings {
			c.all = append(c.all, t)
		}
		if s.namesType(i - 1) {
			s.derive(TypeTest, right, start)
		} else if s.namesType(next - 1) {
			s.derive(TypeTest, left, i-1)
		}
	case "in":
		if n := s.node(left); n.Kind == Text {
			s.mark(s.member(right, n.Name, i-1), Tested)
		}
	}
	return next
}

// unary reads an operand with its prefixes and the casts after it.
func (s *scanner) unary(i int) (ID, int) {
	v, i := s.nested(s.prefixed, i)
	for s.typed && (s.Is(i, "as") || s.Is(i, "satisfies")) && !s.Tokens[i].Newline {
		if s.Is(i, "as") {
			v, i = s.cast(v, i+1, Cast)
		} else {
			_, i = s.cast(v, i+1, 0)
		}
	}
	return v, i
}

func (s *scanner) prefixed(i int) (ID, int) {
	if kind := s.Kind(i); kind != ts.Name && kind != ts.Punct {
		return s.chain(i)
	}
	if s.isArrow(i) {
		return s.function(i, Unknown, 0)
	}
	switch word := s.Text(i); word {
	case "await", "!", "typeof", "void", "yield", "-", "+", "~", "++", "--", "delete", "@", "*":
		v, next := s.nested(s.prefixed, i+1)
		return s.prefix(word, v, i), next
	case "<":
		if end := s.TypeArgumentsEnd(i); end > i {
			v, next := s.nested(s.prefixed, end)
			v, _ = s.cast(v, i+1, Cast)
			return v, next
		}
	}
	return s.chain(i)
}

func (s *scanner) prefix(word string, v ID, i int) ID {
	switch word {
	case "await":
		return s.derive(Await, v, i)
	case "!", "typeof", "delete":
		s.mark(v, Tested)
	case "void":
		s.mark(v, Voided)
		return Nothing
	case "yield":
		s.mark(v, PassedOn)
	}
	return Unknown
}

package usage

import (
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

func (s *scanner) statements(i, end int) {
	for i < end && s.err == nil {
		i = max(s.statement(i), i+1)
	}
}

func (s *scanner) block(open int) int {
	s.open()
	s.statements(open+1, s.Match(open))
	s.close()
	return s.Next(open)
}

// statement reads a statement or, of one such as "try", its first part.
func (s *scanner) statement(i int) int {
	if s.Is(i, "{") {
		return s.block(i)
	}
	if s.Kind(i) == tsread.Name {
		if next := s.declaration(i); next > i {
			return next
		}
		if next := s.control(i); next > i {
			return next
		}
	}
	_, next := s.expression(i)
	return next
}

// control reads what a keyword of control flow starts, or returns i.
func (s *scanner) control(i int) int {
	switch s.Text(i) {
	case "else", "do", "finally", "throw", "break", "continue", "default":
		return i + 1
	case "if", "while":
		return s.conditional(i)
	case "for":
		return s.loop(i + 1)
	case "switch":
		_, body := s.group(i + 1)
		outer := s.frame.onType
		s.frame.onType = s.namesType(body - 2)
		defer func() { s.frame.onType = outer }()
		return s.block(body)
	case "case":
		v, next := s.expression(i + 1)
		if s.frame.onType {
			s.record(v)
		}
		return next
	case "try":
		outer := s.frame.trying
		s.frame.trying = outer || s.Is(s.Next(i+1), "catch")
		defer func() { s.frame.trying = outer }()
		return s.block(i + 1)
	case "catch":
		if !s.Is(i+1, "(") {
			return i + 1
		}
		s.open()
		defer s.close()
		s.pattern(i+2, s.scope, nil)
		return s.block(s.Next(i + 1))
	case "return":
		if s.Kind(i+1) == tsread.EOF || s.Tokens[i+1].Newline {
			return i + 1
		}
		return s.returned(i + 1)
	}
	return i
}

func (s *scanner) returned(i int) int {
	v, next := s.expression(i)
	v.meet(Handed)
	s.flow.learn(slot{name: s.frame.name, index: resultSlot}, v)
	s.literal(s.frame.returns, v)
	return next
}

func (s *scanner) loop(open int) int {
	if s.Is(open, "await") {
		open++
	}
	s.open()
	defer s.close()
	s.statements(open+1, s.Match(open))
	return s.inner(s.Next(open))
}

// conditional reads an if statement with all its branches, or a while loop.
func (s *scanner) conditional(i int) int {
	for {
		condition, body := s.group(i + 1)
		condition.test()
		if i = s.inner(body); s.Is(i, ";") {
			i++
		}
		if !s.Is(i, "else") {
			return i
		}
		if i++; !s.Is(i, "if") {
			return s.inner(i)
		}
	}
}

// inner reads the body of another statement.
func (s *scanner) inner(i int) int {
	_, next := s.nested(func(i int) (*value, int) { return nil, s.statement(i) }, i)
	return next
}

// namesType reports whether token i ends an expression such as event.type.
func (s *scanner) namesType(i int) bool {
	if s.Is(i, "]") {
		i--
	}
	name := strings.Trim(s.Text(i), `'"`)
	return name == "type" || strings.HasSuffix(name, "Type")
}

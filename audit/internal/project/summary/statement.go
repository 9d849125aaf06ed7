package summary

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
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
	if s.Kind(i) == ts.Name {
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
		defer s.within(Conditional)()
		return s.block(body)
	case "case":
		v, next := s.expression(i + 1)
		if s.frame.onType {
			s.derive(TypeTest, v, i+1)
		}
		return next
	case "try":
		if s.Is(s.Next(i+1), "catch") {
			defer s.within(Trying | Conditional)()
		}
		return s.block(i + 1)
	case "catch":
		if !s.Is(i+1, "(") {
			return i + 1
		}
		s.open()
		defer s.close()
		defer s.within(Conditional)()
		s.pattern(i+2, Unknown, s.declare)
		return s.block(s.Next(i + 1))
	case "return":
		if s.Kind(i+1) == ts.EOF || s.Tokens[i+1].Newline || s.Is(i+1, ";") || s.Is(i+1, "}") {
			return i + 1
		}
		return s.returned(i + 1)
	}
	return i
}

func (s *scanner) returned(i int) int {
	v, next := s.expression(i)
	// A minifier joins the last statements into one.
	for s.Is(next, ",") && !s.Is(i-1, "=>") && s.err == nil {
		v, next = s.expression(next + 1)
	}
	s.mark(v, PassedOn)
	s.flow(v, s.frame.result, i)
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
	defer s.within(0)()
	for {
		condition, body := s.group(i + 1)
		s.mark(condition, Tested)
		s.frame.where |= Conditional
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
	_, next := s.nested(func(i int) (ID, int) { return Unknown, s.statement(i) }, i)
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

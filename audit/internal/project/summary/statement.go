package summary

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

func (s *scanner) statements(i, end int) {
	defer s.widen()()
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
	case "else", "do", "finally", "throw", "break", "continue":
		return i + 1
	case "if", "while":
		return s.conditional(i)
	case "for":
		return s.loop(i + 1)
	case "switch":
		subject, body := s.group(i + 1)
		defer func(outer frame) { s.frame = outer }(s.frame)
		s.frame.onType, s.frame.subject, s.frame.outside = s.namesType(body-2), subject, len(s.narrowings)
		s.frame.where |= Conditional
		return s.block(body)
	case "case":
		return s.label(i)
	case "default":
		if s.Is(i+1, ":") {
			return s.label(i)
		}
		return i + 1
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

// label reads "case a" or "default".
func (s *scanner) label(i int) int {
	if s.frame.subject != Unknown {
		s.widenTo(s.frame.outside)
	}
	if s.Is(i, "default") {
		return i + 1
	}
	v, next := s.expression(i + 1)
	if s.frame.onType {
		s.derive(TypeTest, v, i+1)
	}
	// What several labels share is for any of them.
	if t, ok := s.compare(s.frame.subject, v, true); ok && !s.Is(i-1, ":") {
		s.narrow([]test{t})
	}
	return next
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
	for widen, first := s.widen(), true; ; first = false {
		condition, body := s.group(i + 1)
		s.mark(condition, Tested)
		s.frame.where |= Conditional
		known, undo := s.known, s.widen()
		s.narrow(known.ifTrue)
		if i = s.inner(body); s.Is(i, ";") {
			i++
		}
		undo()
		s.narrow(known.ifFalse)
		if first && (s.Is(i, "else") || !s.leaves(body)) {
			defer widen()
		}
		if !s.Is(i, "else") {
			return i
		}
		if i++; !s.Is(i, "if") {
			return s.inner(i)
		}
	}
}

// leaves reports whether the statement at i, or the first of the block there, jumps away.
func (s *scanner) leaves(i int) bool {
	if s.Is(i, "{") {
		i++
	}
	return s.Is(i, "return") || s.Is(i, "continue") || s.Is(i, "break") || s.Is(i, "throw")
}

// inner reads the body of another statement.
func (s *scanner) inner(i int) int {
	defer s.widen()()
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

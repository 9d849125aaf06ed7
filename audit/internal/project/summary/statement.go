package summary

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

func (s *scanner) statements(i, end int) {
	defer s.restore(s.assumed())
	jumps := false
	for i < end && s.err == nil {
		jumps = jumps || s.isJump(i)
		i = max(s.statement(i), i+1)
	}
	s.jumped = jumps
}

func (s *scanner) isJump(i int) bool {
	return s.Is(i, "return") || s.Is(i, "continue") || s.Is(i, "break") || s.Is(i, "throw")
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
	case "else", "do", "finally", "break", "continue":
		return i + 1
	case "throw":
		_, next := s.expression(i + 1)
		return next
	case "if", "while":
		return s.conditional(i)
	case "for":
		return s.loop(i + 1)
	case "switch":
		subject, body := s.group(i + 1)
		defer func(outer frame) { s.frame = outer }(s.frame)
		s.frame.where |= Conditional
		s.frame.onType, s.frame.subject, s.frame.outside = s.namesType(body-2), subject, s.assumed()
		return s.block(body)
	case "case":
		return s.label(i)
	case "default":
		if s.Is(i+1, ":") {
			return s.label(i)
		}
		return i + 1
	case "try":
		return s.try(i + 1)
	case "return":
		if s.Kind(i+1) == ts.EOF || s.Tokens[i+1].Newline || s.Is(i+1, ";") || s.Is(i+1, "}") {
			return i + 1
		}
		return s.returned(i + 1)
	}
	return i
}

// try reads the block at open, and its catch clause.
func (s *scanner) try(open int) int {
	i, outer := s.Next(open), s.assumed()
	if !s.Is(i, "catch") {
		return s.block(open)
	}
	defer s.restore(outer)
	s.frame.where, s.frame.loaded = outer.where|Trying|Conditional, Unknown
	s.block(open)
	// Where the block loads a module, the clause is taken to be the way to do without it.
	s.restore(outer)
	s.branch(s.derive(Defined, s.frame.loaded, i), false)
	s.open()
	defer s.close()
	if i++; s.Is(i, "(") {
		s.pattern(i+1, Unknown, s.declare)
		i = s.Next(i)
	}
	return s.block(i)
}

// label reads "case a" or "default".
func (s *scanner) label(i int) int {
	if s.frame.outside.where != 0 { // in a switch
		s.restore(s.frame.outside)
	}
	if s.Is(i, "default") {
		return i + 1
	}
	v, next := s.expression(i + 1)
	if s.frame.onType {
		s.typeTest(v, s.frame.subject, i+1)
	}
	// What several labels share is for any of them.
	if test := s.equality(s.frame.subject, v); !s.Is(i-1, ":") {
		s.narrow(test, true)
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
	s.define(s.frame.result, v)
	// A minifier writes true as !0, and false as !1.
	is := func(word, digit string) bool {
		return next == i+1 && s.Is(i, word) || next == i+2 && s.Is(i, "!") && s.Text(i+1) == digit
	}
	if flow := s.flow(v, s.frame.result, i); flow != Unknown && !is("false", "1") {
		s.mark(s.frame.result, Returned)
		if s.mark(flow, Returned); is("true", "0") {
			s.mark(flow, IsBoolean)
		}
	}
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
// What follows a branch that jumps away is guarded as the other branch is.
func (s *scanner) conditional(i int) int {
	after := s.assumed()
	defer func() { s.restore(after) }()
	// allJump says that each branch so far jumps away.
	for first, allJump := true, s.Is(i, "if"); ; first = false {
		condition, body := s.group(i + 1)
		outer := s.assumed()
		s.branch(condition, true)
		if i = s.inner(body); s.Is(i, ";") {
			i++
		}
		s.restore(outer)
		s.branch(condition, false)
		if allJump = allJump && s.jumped; allJump {
			after.guard, after.narrowings = s.frame.guard, len(s.narrowings)
		}
		if !s.Is(i, "else") {
			return i
		}
		if i++; !s.Is(i, "if") {
			if i = s.inner(i); s.jumped && first {
				s.restore(outer)
				s.assume(condition, true)
				after = s.assumed()
			}
			return i
		}
	}
}

// inner reads the body of another statement, and notes whether it jumps away.
func (s *scanner) inner(i int) int {
	defer s.restore(s.assumed())
	_, next := s.nested(func(i int) (ID, int) { return Unknown, s.statement(i) }, i)
	s.jumped = s.isJump(i) || s.Is(i, "{") && s.jumped
	return next
}

// typeTest notes that the strings in names are compared with subject, which is something's "type".
func (s *scanner) typeTest(names, subject ID, i int) {
	if names > Nothing {
		s.add(Node{Kind: TypeTest, Of: names, With: subject}, i)
	}
}

// namesType reports whether token i ends an expression such as event.type.
func (s *scanner) namesType(i int) bool {
	if s.Is(i, "]") {
		i--
	}
	name := strings.Trim(s.Text(i), `'"`)
	return name == "type" || strings.HasSuffix(name, "Type")
}

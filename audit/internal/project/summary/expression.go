package summary

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// expression reads up to a comma or the end of the statement. It gives
// operators no precedence: all that matters is the operands next to each.
func (s *scanner) expression(i int) (ID, int) {
	start, where := i, s.frame.where
	v, i := s.unary(i)
	for last := v; i > start; {
		operator := s.operator(i)
		if operator == "?" || operator == "??" || operator == "||" || operator == "&&" {
			s.mark(last, Tested)
			s.frame.where |= Conditional
		}
		switch at := i; operator {
		case "":
			start = i
		case "?":
			if v, i = s.nested(s.expression, i+1); s.Is(i, ":") {
				last, i = s.nested(s.expression, i+1)
				v = s.either(v, last, at)
			}
			start = i
		case "??", "||":
			last, i = s.unary(i + 1)
			v = s.either(v, last, at)
		case "&&":
			last, i = s.unary(i + 1)
			v = last
		default:
			v, last, i = Unknown, Unknown, s.binary(last, operator, i)
		}
	}
	s.frame.where = where
	return v, i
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
func (s *scanner) binary(left ID, operator string, i int) int {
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

// primary reads what starts a chain. It returns i if no expression starts there.
func (s *scanner) primary(i int) (ID, int) {
	switch s.Kind(i) {
	case ts.Name:
		return s.name(i)
	case ts.String:
		return s.text(i), i + 1
	case ts.TemplateHead:
		_, next := s.group(i)
		return Unknown, next
	case ts.JSXStart:
		return Unknown, s.jsx(i)
	case ts.Number, ts.Regexp:
		return Unknown, i + 1
	}
	switch {
	case s.Is(i, "("):
		return s.group(i)
	case s.Is(i, "["):
		return s.add(Node{Kind: Array, Args: s.list(i, Unknown, 0)}, i), s.Next(i)
	case s.Is(i, "{"):
		return s.object(i), s.Next(i)
	}
	return Unknown, i
}

// text adds the string at i, unless it is too long or too spacious to be a name or a path.
func (s *scanner) text(i int) ID {
	const longest = 200
	text := s.Text(i)
	if text = text[1 : len(text)-1]; text == "" || len(text) > longest || strings.ContainsAny(text, " \n\\") {
		return Unknown
	}
	return s.add(Node{Kind: Text, Name: text}, i)
}

func (s *scanner) name(i int) (ID, int) {
	switch s.Text(i) {
	case "undefined", "null":
		return Nothing, i + 1
	case "true", "false":
		return Unknown, i + 1
	case "this":
		return s.frame.this, i + 1
	case "super":
		return s.super(i)
	case "new":
		return s.construct(i + 1)
	case "import":
		if s.Is(i+1, "(") {
			specifier, next := s.first(i + 1)
			return s.derive(Import, specifier, i+2), next
		}
		return Unknown, i + 1
	case "class", "function", "async":
		// The name of a function or a class in an expression is known only inside it.
		s.open()
		v, next := s.definition(i)
		if s.close(); next > i {
			return v, next
		}
	}
	variable := s.variable(i)
	if !s.isAssignment(i + 1) {
		return variable, i + 1
	}
	v, next := s.expression(i + 2)
	if s.flow(v, variable, i); !s.Is(i+1, "=") {
		return variable, next
	}
	return v, next
}

func (s *scanner) isAssignment(i int) bool { return s.Is(i, "=") || s.Is(i, "??=") || s.Is(i, "||=") }

// group reads every expression inside the pair at open, and returns the last.
func (s *scanner) group(open int) (v ID, next int) {
	for i, end := open+1, s.Match(open); i < end && s.err == nil; i = max(next, i+1) {
		if found, after := s.expression(i); after > i {
			v, next = found, after
		}
	}
	return v, s.Next(open)
}

// first is group, but returns the first expression.
func (s *scanner) first(open int) (ID, int) {
	if all := s.list(open, Unknown, 0); len(all) > 0 {
		return all[0].Node, s.Next(open)
	}
	return Unknown, s.Next(open)
}

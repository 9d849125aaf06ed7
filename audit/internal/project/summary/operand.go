package summary

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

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
			s.frame.loaded = s.derive(Import, specifier, i+2)
			return s.frame.loaded, next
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
		s.mark(variable, Used)
		return s.narrowed(s.Text(i), variable), i + 1
	}
	v, next := s.expression(i + 2)
	s.mark(variable, Reassigned)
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

// literal returns the flag for an expression from i up to next that is a plain literal, or 0.
func (s *scanner) literal(i, next int) Flags {
	switch kind := s.Kind(i); {
	case next != s.Next(i):
	case kind == ts.String || kind == ts.TemplateHead:
		return IsString
	case kind == ts.Number:
		return IsNumber
	case s.Is(i, "true") || s.Is(i, "false"):
		return IsBoolean
	}
	return 0
}

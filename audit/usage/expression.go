package usage

import (
	"github.com/dshlock/dshlock/audit/tsread"
)

// expression reads up to a comma or the end of the statement. It gives
// operators no precedence: all that matters is the operands next to each.
func (s *scanner) expression(i int) (*value, int) {
	start := i
	v, i := s.unary(i)
	for last := v; i > start; {
		switch operator := s.operator(i); operator {
		case "":
			return v, i
		case "?":
			last.test()
			if v, i = s.nested(s.expression, i+1); s.Is(i, ":") {
				last, i = s.nested(s.expression, i+1)
				v = either(v, last)
			}
			return v, i
		case "??", "||":
			last.test()
			last, i = s.unary(i + 1)
			v = either(v, last)
		case "&&":
			last.test()
			last, i = s.unary(i + 1)
			v = last
		default:
			v, last, i = nil, nil, s.binary(last, operator, i)
		}
	}
	return v, i
}

// operator returns the binary operator at i, or "".
func (s *scanner) operator(i int) string {
	switch text := s.Text(i); s.Kind(i) {
	case tsread.Name:
		if text == "in" || text == "instanceof" {
			return text
		}
	case tsread.Punct:
		switch text {
		case "(", ")", "[", "]", "{", "}", ",", ";", ":", "!", "~", "@", "++", "--", "...", "=>":
		default:
			return text
		}
	}
	return ""
}

// binary reads the right side of the operator at i.
func (s *scanner) binary(left *value, operator string, i int) int {
	start := i + 1
	for operator == ">" && (s.Is(start, ">") || s.Is(start, "=")) {
		start++
	}
	right, next := s.unary(start)
	switch operator {
	case "===", "!==", "==", "!=":
		if s.isNothing(start) {
			left.test()
		} else if s.isNothing(i - 1) {
			right.test()
		}
		if s.namesType(i - 1) {
			s.record(right)
		} else if s.namesType(next - 1) {
			s.record(left)
		}
	case "in":
		if left.is(textKind) {
			s.member(right, left.text, left.at).test()
		}
	}
	return next
}

func (s *scanner) isNothing(i int) bool {
	return s.Is(i, "undefined") || s.Is(i, "null") || s.Is(i, "void")
}

// nested calls read, unless expressions nest too deep.
func (s *scanner) nested(read func(int) (*value, int), i int) (*value, int) {
	if s.nesting == MaxNesting && s.err == nil {
		s.err = s.Place(i).Errorf("the code nests deeper than the limit of %d", MaxNesting)
	}
	if s.err != nil {
		return nil, len(s.Tokens)
	}
	s.nesting++
	v, next := read(i)
	s.nesting--
	return v, next
}

// unary reads an operand with its prefixes and the casts after it.
func (s *scanner) unary(i int) (*value, int) {
	v, i := s.nested(s.prefixed, i)
	for s.typed && (s.Is(i, "as") || s.Is(i, "satisfies")) && !s.Tokens[i].Newline {
		checked := s.Is(i, "satisfies")
		var note annotation
		if note, i = s.typeAt(i + 1); checked {
			s.literal(note.value, v)
		} else {
			v = s.cast(v, note)
		}
	}
	return v, i
}

func (s *scanner) prefixed(i int) (*value, int) {
	if next, ok := s.function(i, "", nil); ok {
		return nil, next
	}
	if kind := s.Kind(i); kind != tsread.Name && kind != tsread.Punct {
		return s.chain(i)
	}
	switch word := s.Text(i); word {
	case "await", "!", "typeof", "void", "yield", "-", "+", "~", "++", "--", "delete", "...", "@", "*":
		v, next := s.nested(s.prefixed, i+1)
		return s.prefix(word, v, i), next
	case "<":
		if end := s.TypeArgumentsEnd(i); end > i {
			note, _ := s.typeAt(i + 1)
			v, next := s.nested(s.prefixed, end)
			return s.cast(v, note), next
		}
	}
	return s.chain(i)
}

func (s *scanner) prefix(word string, v *value, i int) *value {
	switch word {
	case "await":
		return s.await(v, i)
	case "!", "typeof":
		v.test()
	case "void":
		v.meet(Awaited)
	case "yield":
		v.meet(Handed)
	case "...":
		v.meet(Opened)
		return v
	}
	return nil
}

// primary reads what starts a chain. It returns i if no expression starts there.
func (s *scanner) primary(i int) (*value, int) {
	switch s.Kind(i) {
	case tsread.Name:
		return s.name(i)
	case tsread.String:
		text := s.Text(i)
		return &value{kind: textKind, text: text[1 : len(text)-1], at: i}, i + 1
	case tsread.TemplateHead:
		_, next := s.group(i)
		return nil, next
	case tsread.JSXStart:
		return nil, s.jsx(i)
	case tsread.Number, tsread.Regexp:
		return nil, i + 1
	}
	switch {
	case s.Is(i, "("):
		return s.group(i)
	case s.Is(i, "["):
		return s.array(i), s.Next(i)
	case s.Is(i, "{"):
		return s.object(i, nil), s.Next(i)
	}
	return nil, i
}

func (s *scanner) name(i int) (*value, int) {
	switch s.Text(i) {
	case "this":
		return s.frame.class.this(), i + 1
	case "super":
		return s.super(i)
	case "class":
		return nil, s.class(i)
	case "new":
		return s.construct(i + 1)
	case "import", "require", "__require":
		if s.Is(i+1, "(") {
			return s.load(i+1, s.Is(i, "import"))
		} else if s.Is(i+2, "resolve") && s.Is(i+3, "(") {
			_, next := s.load(i+3, false)
			return nil, next
		}
	}
	if s.isAssignment(i + 1) {
		v, next := s.initializer(s.Text(i), i+2)
		if bound := s.variable(s.Text(i)); bound != nil && !bound.fixed && !s.isNothing(i+2) && (v != nil || !s.typed) {
			bound.value = v
			s.flow.learn(bound.slot, v)
		}
		return v, next
	}
	return s.lookup(i), i + 1
}

func (s *scanner) isAssignment(i int) bool { return s.Is(i, "=") || s.Is(i, "??=") || s.Is(i, "||=") }

// group reads every expression inside the pair at open, and returns the last.
func (s *scanner) group(open int) (v *value, next int) {
	for i, end := open+1, s.Match(open); i < end && s.err == nil; i = max(next, i+1) {
		if found, after := s.expression(i); after > i {
			v, next = found, after
		}
	}
	return v, s.Next(open)
}

func (s *scanner) jsx(open int) int {
	v, i := s.lookup(open+1), open+1
	for ; s.Is(i+1, "."); i += 2 {
		v = s.member(v, s.Text(i+2), i+2)
	}
	for end := s.Match(open); i < end; i = s.Next(i) {
		if s.Is(i, "{") {
			s.group(i)
		} else if s.Kind(i) == tsread.JSXStart {
			s.jsx(i)
		}
	}
	return s.Next(open)
}

package summary

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// chain reads an operand and the properties and calls that follow it.
func (s *scanner) chain(start int) (ID, int) {
	v, i := s.primary(start)
	defer s.restore(s.assumed())
	for i > start && s.err == nil {
		if s.Is(i, "?.") {
			s.assume(s.derive(Defined, v, i), true)
			if s.mark(v, Tested); s.Kind(i+1) != ts.Name {
				i++
			}
		}
		switch open := s.callAt(i); {
		case open >= 0:
			v, i = s.builtinTest(s.call(Call, v, open), open), s.Next(open)
		case (s.Is(i, ".") || s.Is(i, "?.")) && s.Kind(i+1) == ts.Name:
			v, i = s.access(v, s.Text(i+1), i+1, i+2)
		case s.Is(i, "[") && s.Kind(i+1) == ts.String && s.Match(i) == i+2:
			v, i = s.access(v, s.Value(i+1), i+1, i+3)
		case s.Is(i, "["):
			v, i = s.index(v, i)
		case s.Kind(i) == ts.TemplateHead || s.Kind(i) == ts.String && s.Text(i)[0] == '`':
			_, i = s.primary(i)
			v = Unknown
		case (s.Is(i, "!") || s.Is(i, "++") || s.Is(i, "--")) && !s.Tokens[i].Newline:
			i++
		default:
			return v, i
		}
	}
	return v, i
}

// callAt returns the "(" of a call whose arguments, or type arguments, start at i, or -1.
func (s *scanner) callAt(i int) int {
	if s.typed && s.Is(i, "<") {
		if end := s.TypeArgumentsEnd(i); s.Is(end, "(") {
			i = s.typeText(i, end)
		}
	}
	if !s.Is(i, "(") {
		return -1
	}
	return i
}

// access reads what is done with the property name of owner, which is written
// at token at and followed by token next: it is set or read.
func (s *scanner) access(owner ID, name string, at, next int) (ID, int) {
	if s.isAssignment(next) {
		v, end := s.expression(next + 1)
		s.mark(v, PassedOn)
		s.add(Node{Kind: Store, Of: owner, Name: name, With: v}, at)
		if owner == s.frame.this && s.frame.class != nil {
			s.frame.class.assigned = append(s.frame.class.assigned, name)
		}
		return v, end
	}
	if name == "length" && s.Kind(next) == ts.Punct && strings.ContainsAny(s.Text(next), "<>=") {
		s.mark(owner, Counted)
	}
	return s.member(owner, name, at), next
}

// member adds the property name of v, read at token i. Its name may say
// something even where nothing is known of v.
func (s *scanner) member(v ID, name string, i int) ID {
	return s.add(Node{Kind: Member, Of: v, Name: name}, i)
}

// index reads the computed property of owner whose bracket is at open.
func (s *scanner) index(owner ID, open int) (ID, int) {
	key, next := s.group(open)
	if s.isAssignment(next) {
		v, end := s.expression(next + 1)
		s.mark(v, PassedOn)
		s.add(Node{Kind: Store, Flags: Computed, Of: owner, With: v, Args: []Operand{{Node: key}}}, open)
		return v, end
	}
	if owner <= Nothing {
		return Unknown, next
	}
	return s.add(Node{Kind: Index, Of: owner, With: key}, open), next
}

// construct reads what follows "new".
func (s *scanner) construct(i int) (ID, int) {
	v, next := s.nested(s.primary, i)
	for ; s.Is(next, ".") && s.Kind(next+1) == ts.Name; next += 2 {
		v = s.member(v, s.Text(next+1), next+1)
	}
	if open := s.callAt(next); open > next && s.node(v).Name != "" {
		// new Map<A, B>() has that type.
		made := s.add(Node{}, i)
		s.flow(s.call(New, v, open), made, i)
		s.annotate(made, i, Cast)
		return made, s.Next(open)
	} else if open >= 0 {
		return s.call(New, v, open), s.Next(open)
	}
	return s.derive(New, v, i), next
}

// call reads the arguments at open, and returns the result of calling callee.
func (s *scanner) call(kind Kind, callee ID, open int) ID {
	var flags Flags
	method := *s.node(callee)
	if method.Kind == Member {
		flags = Callback
	}
	args := s.list(open, callee, flags)
	if flags != 0 && (method.Name == "includes" || method.Name == "has") && len(args) > 0 && s.namesType(s.Match(open)-1) {
		s.typeTest(method.Of, args[0].Node, open)
	}
	call := s.add(Node{Kind: kind, Of: callee, Args: args}, open)
	// A call's span is its brackets and all between them.
	s.node(call).At.End = s.span(s.Match(open)).End
	if s.node(callee).Name == "require" {
		s.frame.loaded = call
	}
	return call
}

// list reads the arguments or the elements at open. A function among them gets
// callee and flags on its parameters.
func (s *scanner) list(open int, callee ID, flags Flags) []Operand {
	outer := len(s.operands)
	for i, end := open+1, s.Match(open); i < end && s.err == nil; {
		if s.Is(i, ",") {
			i++
			continue
		}
		starts := s.Is(i-1, ",") || i == open+1
		operand := Operand{At: s.span(i)}
		if s.Is(i, "...") {
			operand.Flags, i = Spread, i+1
		}
		var next int
		if flags != 0 && (s.isArrow(i) || s.Is(i, "function") && s.Is(i+1, "(")) {
			operand.Node, next = s.function(i, callee, flags)
		} else {
			operand.Node, next = s.expression(i)
		}
		operand.Flags |= s.literal(i, next)
		if s.mark(operand.Node, PassedOn); starts {
			s.operands = append(s.operands, operand)
		}
		i = max(next, i+1)
	}
	return s.takeOperands(outer)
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

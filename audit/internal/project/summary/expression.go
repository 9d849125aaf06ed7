package summary

import (
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// expression reads up to a comma or the end of the statement.
func (s *scanner) expression(start int) (ID, int) {
	condition, i := s.alternatives(start)
	if i == start || s.operator(i) != "?" {
		return condition, i
	}
	outer := s.assumed()
	defer s.restore(outer)
	s.branch(condition, true)
	v, next := s.nested(s.expression, i+1)
	if s.restore(outer); !s.Is(next, ":") {
		return v, next
	}
	s.branch(condition, false)
	other, next := s.nested(s.expression, next+1)
	return s.either(v, other, i), next
}

// alternatives reads operands that are joined by || or ??.
func (s *scanner) alternatives(start int) (ID, int) {
	v, i := s.conjunction(start)
	defer s.restore(s.assumed())
	for last := v; i > start && (s.Is(i, "||") || s.Is(i, "??")); {
		at := i
		earlier := *s.node(last)
		if s.mark(last, Tested); s.Is(at, "??") {
			last = s.derive(Defined, last, at)
		}
		s.branch(last, false)
		last, i = s.conjunction(at + 1)
		// In a.b ?? a.c, the code tries names until one is there.
		if n := s.node(last); n.Kind == Member && earlier.Kind == Member && n.Of == earlier.Of {
			s.mark(last, Tested)
		}
		v = s.join(Or, v, last, at)
	}
	return v, i
}

// conjunction reads operands that are joined by &&.
func (s *scanner) conjunction(start int) (ID, int) {
	v, i := s.operation(start)
	defer s.restore(s.assumed())
	for last := v; i > start && s.Is(i, "&&"); {
		at := i
		s.branch(last, true)
		last, i = s.operation(at + 1)
		v = s.join(And, v, last, at)
	}
	return v, i
}

// operation reads operands that are joined by any other operators. It gives
// those no precedence: all that matters is the operands next to each.
func (s *scanner) operation(start int) (ID, int) {
	v, i := s.unary(start)
	for i > start {
		switch operator := s.operator(i); operator {
		case "", "?", "??", "||", "&&":
			return v, i
		default:
			v, i = s.binary(v, operator, i)
		}
	}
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

// binary reads the right side of the operator at i. Only a test has a value.
func (s *scanner) binary(left ID, operator string, i int) (ID, int) {
	start := i + 1
	for operator == ">" && (s.Is(start, ">") || s.Is(start, "=")) {
		start++
	}
	right, next := s.unary(start)
	v := Unknown
	switch operator {
	case "===", "!==", "==", "!=":
		if v = s.equality(left, right); len(operator) == 3 && (s.Is(i-1, "null") || s.Is(start, "null")) {
			v = Unknown // what is missing is undefined, and not null
		} else if s.Is(start, "true") || s.Is(start, "false") {
			v = s.implies(left)
		}
		if operator[0] == '!' {
			v = s.derive(Not, v, i)
		}
		if s.namesType(i - 1) {
			s.typeTest(right, left, start)
		} else if s.namesType(next - 1) {
			s.typeTest(left, right, i-1)
		}
	case "<", ">":
		// A minifier compares typeof with "u", which only "undefined" comes after.
		if s.node(left).Kind == TypeOf && s.node(right).Name == "u" {
			if v = s.derive(Defined, s.node(left).Of, i); operator == ">" {
				v = s.derive(Not, v, i)
			}
		}
	case "in":
		v = s.has(right, left, i-1)
	case "instanceof":
		// The code allows for such an instance, so it may use members that the variable's other values lack.
		if v = s.implies(left); left > Nothing && s.node(left).Kind == Variable {
			s.flow(s.derive(Instance, right, i), left, i)
		}
	}
	return v, next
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
	case "!":
		s.mark(v, Tested)
		return s.derive(Not, v, i)
	case "typeof":
		s.mark(v, Tested)
		return s.derive(TypeOf, v, i)
	case "delete":
		s.mark(v, Tested)
	case "void":
		s.mark(v, Voided)
		return Nothing
	case "yield":
		s.mark(v, PassedOn)
	}
	return Unknown
}

// assumptions are what is known to hold at some point of the code.
type assumptions struct {
	guard      ID
	where      Flags
	narrowings int
}

func (s *scanner) assumed() assumptions {
	return assumptions{s.frame.guard, s.frame.where, len(s.narrowings)}
}

// restore forgets what was assumed since some point.
func (s *scanner) restore(to assumptions) {
	s.frame.guard, s.frame.where, s.narrowings = to.guard, to.where, s.narrowings[:min(to.narrowings, len(s.narrowings))]
}

// branch starts code that runs only if a condition comes out as outcome.
func (s *scanner) branch(condition ID, outcome bool) {
	s.mark(condition, Tested)
	s.frame.where |= Conditional
	s.assume(condition, outcome)
}

// assume notes that the code that follows is reached only if a condition came out as outcome.
func (s *scanner) assume(condition ID, outcome bool) {
	if condition <= Nothing {
		return
	}
	s.narrow(condition, outcome)
	if !outcome {
		condition = s.derive(Not, condition, -1)
	}
	s.frame.guard = s.derive(Guard, condition, -1)
}

// join returns the And or the Or of two values.
func (s *scanner) join(kind Kind, a, b ID, i int) ID {
	switch {
	case a > Nothing || b > Nothing:
		return s.add(Node{Kind: kind, Of: a, With: b}, i)
	case kind == And:
		return b
	}
	return min(a, b)
}

// equality returns the condition that two values are equal.
func (s *scanner) equality(value, other ID) ID {
	if value == Nothing || s.node(value).Kind == Text {
		value, other = other, value
	}
	switch operand, text := *s.node(value), *s.node(other); {
	case value <= Nothing:
		return Unknown
	case other == Nothing:
		s.mark(value, Tested)
		return s.derive(Not, s.derive(Defined, value, -1), -1)
	case text.Kind != Text:
		return Unknown
	case operand.Kind != TypeOf:
		id := s.add(Node{Kind: Compare, Of: value, With: other, Name: text.Name}, -1)
		s.node(id).At = text.At
		return id
	case text.Name == "undefined":
		return s.equality(operand.Of, Nothing)
	case text.Name == "function":
		return s.derive(Callable, operand.Of, -1)
	default:
		return s.implies(operand.Of)
	}
}

// implies returns a condition of which all that is known is that it is false where v is undefined.
func (s *scanner) implies(v ID) ID {
	s.mark(v, Tested)
	return s.join(And, s.derive(Defined, v, -1), Unknown, -1)
}

// has returns the condition that owner has the property key, which is written at token i.
func (s *scanner) has(owner, key ID, i int) ID {
	property := Node{Kind: Index, Flags: Tested, Of: owner, With: key}
	if n := s.node(key); n.Kind == Text {
		property = Node{Kind: Member, Flags: Tested, Of: owner, Name: n.Name}
	}
	return s.derive(Defined, s.add(property, i), i)
}

// builtinTest returns what a call comes to, if it is of one of the language's own tests, and else the call.
func (s *scanner) builtinTest(call ID, open int) ID {
	callee, args := *s.node(s.node(call).Of), s.node(call).Args
	switch name := s.node(callee.Of).Name + "." + callee.Name; {
	case len(args) == 1 && name == "Array.isArray":
		return s.implies(args[0].Node)
	case len(args) == 1 && (callee.Name == "find" || callee.Name == "findLast"):
		return s.found(call, *s.node(args[0].Node))
	case len(args) == 1 && callee.Name == "hasOwnProperty":
		return s.join(And, s.has(callee.Of, args[0].Node, open), Unknown, open)
	case len(args) == 2 && (name == "Object.hasOwn" || name == "Reflect.has" || name == "hasOwnProperty.call"):
		return s.join(And, s.has(args[0].Node, args[1].Node, open), Unknown, open)
	}
	return call
}

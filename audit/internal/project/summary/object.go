package summary

import (
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// object reads an object literal.
func (s *scanner) object(open int) ID {
	object, outer := Node{Kind: Object}, len(s.operands)
	for i, end := open+1, s.Match(open); i < end && s.err == nil; {
		if s.Is(i, ",") {
			i++
			continue
		}
		property, next := s.objectProperty(i, &object.With)
		s.mark(property.Node, PassedOn)
		s.operands, i = append(s.operands, property), max(next, i+1)
	}
	object.Args = s.takeOperands(outer)
	return s.add(object, open)
}

// objectProperty reads one part of an object literal. A method gets the
// variable this, which is made when the first one is met.
func (s *scanner) objectProperty(i int, this *ID) (property Operand, next int) {
	if s.Is(i, "...") {
		property = Operand{Flags: Spread, At: s.span(i)}
		property.Node, next = s.expression(i + 1)
		return property, next
	}
	at, flags := s.modifiers(i)
	switch property, next = s.property(at, 0), s.Next(at); {
	case s.Is(next, ":"):
		value := next + 1
		property.Node, next = s.expression(value)
		property.Flags |= s.literal(value, next)
	case s.Is(next, "(") || s.Is(next, "<"):
		if *this == Unknown {
			*this = s.add(Node{}, at)
		}
		property.Node, next = s.method(next, frame{this: *this}, flags)
	default:
		property.Node, next = s.expression(at)
	}
	return property, next
}

// property starts the operand for the key at i.
func (s *scanner) property(i int, flags Flags) Operand {
	name, named := s.key(i)
	if flags &= Static; name == "__proto__" {
		flags |= Computed // it brings keys that are not followed
	} else if !named {
		flags |= Computed
		s.group(i)
	}
	return Operand{Name: name, Flags: flags, At: s.span(i)}
}

// key returns the property name at i, unless it is computed.
func (s *scanner) key(i int) (string, bool) {
	switch text := s.Text(i); s.Kind(i) {
	case ts.Name, ts.Number:
		return text, true
	case ts.String:
		return text[1 : len(text)-1], true
	}
	return "", false
}

var modifierFlags = map[string]Flags{"async": Async, "get": Getter, "set": Setter, "static": Static}

// modifiers steps over the decorators and the words, such as "static async",
// before the name of a member or a parameter.
func (s *scanner) modifiers(i int) (next int, flags Flags) {
	for s.err == nil {
		switch word := s.Text(i); word {
		case "@":
			_, end := s.nested(s.decorator, i+1)
			i = max(end, i+1)
		case "*":
			i, flags = i+1, flags|Generator
		case "async", "get", "set", "static", "public", "private", "protected", "readonly", "override", "abstract", "declare", "accessor":
			if s.Kind(i+1) == ts.Punct && !s.Is(i+1, "[") && !s.Is(i+1, "{") && !s.Is(i+1, "*") {
				return i, flags
			}
			i, flags = i+1, flags|modifierFlags[word]
		default:
			return i, flags
		}
	}
	return i, flags
}

// decorator reads what follows "@". Unlike a chain, it ends before a bracket.
func (s *scanner) decorator(i int) (ID, int) {
	v, next := s.primary(i)
	for ; s.Is(next, "."); next += 2 {
		v = s.member(v, s.Text(next+1), next+1)
	}
	if open := s.callAt(next); open >= 0 {
		return s.call(Call, v, open), s.Next(open)
	}
	return v, next
}

// jsx reads an element as a call of its tag with an object of its attributes.
func (s *scanner) jsx(open int) int {
	tag, i := Unknown, open+1
	if s.Kind(i) == ts.Name && (s.Is(i+1, ".") || !unicode.IsLower(rune(s.Text(i)[0]))) {
		tag = s.variable(i)
	}
	for ; s.Is(i+1, "."); i += 2 {
		tag = s.member(tag, s.Text(i+2), i+2)
	}
	var attributes []Operand
	for end := s.Match(open); i < end && s.err == nil; i = s.Next(i) {
		switch {
		case s.Is(i, "{") && s.Is(i+1, "..."):
			attributes = append(attributes, s.list(i, Unknown, 0)...)
		case s.Is(i, "{"):
			v, _ := s.group(i)
			if name := i - 1 - strings.Count(s.Text(i-1), "="); s.Kind(name) == ts.JSXAttribute {
				attributes = append(attributes, Operand{Node: v, Name: s.Text(name), At: s.span(name)})
			}
		case s.Kind(i) == ts.JSXStart:
			s.jsx(i)
		}
	}
	if tag != Unknown {
		// Attributes that are strings, and the children, are left out.
		props := s.add(Node{Kind: Object, Args: append(attributes, Operand{Flags: Computed})}, open)
		s.add(Node{Kind: Call, Flags: Markup, Of: tag, Args: []Operand{{Node: props, At: s.span(open)}}}, open)
	}
	return s.Next(open)
}

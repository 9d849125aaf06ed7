package usage

import (
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

// array reads an array literal, and keeps the strings in it.
func (s *scanner) array(open int) *value {
	array := &value{kind: arrayKind}
	for i, end := open+1, s.Match(open); i < end && s.err == nil; {
		v, next := s.expression(i)
		v.meet(Handed)
		if v.is(textKind) {
			array.entries = append(array.entries, entry{key: v.text, at: v.at})
		} else if v.is(arrayKind) && s.Is(i, "...") && len(array.entries)+len(v.entries) <= maxEntries {
			array.entries = append(array.entries, v.entries...)
		}
		i = max(next, i+1)
	}
	return array
}

// maxEntries is the size of the largest literal that is followed into a spread or an argument.
const maxEntries = 256

// object reads an object literal. If it is an argument, given describes the
// parameters of the function under each key.
func (s *scanner) object(open int, given func(key string) parameter) *value {
	object := &value{kind: objectKind, at: open}
	for i, end := open+1, s.Match(open); i < end && s.err == nil; {
		if s.Is(i, ",") {
			i++
		} else {
			i = max(s.property(object, i, given), i+1)
		}
	}
	if inject := object.get("inject"); inject != nil && object.get("apply") != nil && s.Is(inject.at+1, ":") {
		s.inject(inject.value)
	}
	return object
}

func (s *scanner) property(object *value, i int, given func(key string) parameter) int {
	if s.Is(i, "...") {
		object.open = true
		_, next := s.expression(i)
		return next
	}
	at := s.modifiersEnd(i)
	key, named := s.key(at)
	if !named {
		object.open = true
		s.group(at)
	}
	var v *value
	next := s.Next(at)
	var parameters parameter
	if key == "apply" {
		parameters = s.pluginParameter
	} else if given != nil && named {
		parameters = given(key)
	}
	switch {
	case s.Is(next, ":"):
		var ok bool
		if next, ok = s.function(next+1, "", parameters); !ok {
			v, next = s.expression(next)
		}
	case s.Is(next, "(") || s.Is(next, "<"):
		next = s.body(next, "", parameters, nil)
	default:
		v, next = s.expression(at)
	}
	v.meet(Handed)
	if key == "type" {
		s.record(v)
	}
	if named {
		object.entries = append(object.entries, entry{key, at, v})
	}
	return next
}

// key returns the property name at i, unless it is computed.
func (s *scanner) key(i int) (string, bool) {
	switch text := s.Text(i); s.Kind(i) {
	case tsread.Name, tsread.Number:
		return text, true
	case tsread.String:
		return text[1 : len(text)-1], true
	}
	return "", false
}

// modifiersEnd steps over the decorators and the words, such as "static async",
// before the name of a member or a parameter.
func (s *scanner) modifiersEnd(i int) int {
	for s.err == nil {
		switch s.Text(i) {
		case "@":
			i = s.decorator(i + 1)
		case "*":
			i++
		case "async", "get", "set", "static", "public", "private", "protected", "readonly", "override", "abstract", "declare", "accessor":
			if s.Kind(i+1) == tsread.Punct && !s.Is(i+1, "[") && !s.Is(i+1, "{") && !s.Is(i+1, "*") {
				return i
			}
			i++
		default:
			return i
		}
	}
	return i
}

// literal notes that v, if it is an object literal, must have the type of expected.
func (s *scanner) literal(expected, v *value) {
	if expected.is(refKind) && !expected.ref.partial && v.is(objectKind) {
		if literal := s.extend(expected.ref, Literal, "", v.at); literal != nil {
			literal.ref.Args = []Arg{s.arg(v)}
		}
	}
}

func (s *scanner) arg(v *value) (arg Arg) {
	if v.is(objectKind) && len(v.entries) <= maxEntries {
		arg.Closed = !v.open
		for _, e := range v.entries {
			arg.Keys = append(arg.Keys, Key{strings.Clone(e.key), s.Line(e.at)})
		}
	}
	return arg
}

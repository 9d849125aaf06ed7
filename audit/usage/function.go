package usage

import (
	"cmp"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

// A parameter gives the value of a function's parameter index, written at token at.
type parameter func(index, at int) *value

// function reads the arrow function or function expression at i, if there is one.
// The name is that of the variable that it is assigned to, or "".
func (s *scanner) function(i int, name string, given parameter) (next int, ok bool) {
	start := i
	if s.Kind(i) != tsread.Name && s.Kind(i) != tsread.Punct {
		return start, false
	}
	if s.Is(i, "async") && (s.Kind(i+1) == tsread.Name || s.Is(i+1, "(") || s.Is(i+1, "<")) {
		i++
	}
	switch {
	case s.Is(i, "function"):
		if i++; s.Is(i, "*") {
			i++
		}
		if s.Kind(i) == tsread.Name {
			if name = cmp.Or(name, s.Text(i)); s.scope.outer != nil {
				s.bind(s.Text(i), s.scope, nil)
			}
			i++
		}
		return s.body(i, name, given, nil), true
	case s.Kind(i) == tsread.Name && s.Is(i+1, "=>") || s.isArrow(i):
		return s.body(i, name, given, s.frame.class), true
	}
	return start, false
}

func (s *scanner) isArrow(i int) bool {
	if s.typed {
		i = s.TypeArgumentsEnd(i)
	}
	if !s.Is(i, "(") {
		return false
	}
	after := s.Next(i)
	return s.Is(after, "=>") || s.typed && s.Is(after, ":") && s.Is(s.TypeEnd(after+1), "=>")
}

// parametersOf describes the parameters of a function that is no callback.
func (s *scanner) parametersOf(name string, in *class) parameter {
	if strings.TrimPrefix(name, ".") == "apply" || name == ".constructor" && in.extendsHarness() {
		return s.pluginParameter
	}
	return func(index, at int) *value {
		if after := s.Next(at); !s.typed || !s.Is(after, ":") || s.Is(after+1, "any") {
			if v := presume(s.Text(at)); v != nil {
				return v
			}
			return s.flow.read(slot{name: name, index: index})
		}
		return presume(s.Text(at))
	}
}

// pluginParameter describes the parameters of a function called apply, which
// is a plugin's entry or else something like a reducer.
func (s *scanner) pluginParameter(index, at int) *value {
	switch {
	case index > 0:
		return presume(s.Text(at))
	case namedLikeContext(s.Text(at)):
		return &value{kind: contextKind}
	case s.Is(at-3, "function") || s.Is(at, "{"):
		return &value{kind: contextKind, guess: &guess{}}
	}
	return nil
}

// body reads a function from its parameters on.
func (s *scanner) body(i int, name string, given parameter, in *class) int {
	if given == nil {
		given = s.parametersOf(name, in)
	}
	s.flow.define(name, i)
	_, next := s.nested(func(i int) (*value, int) {
		outer := s.frame
		s.open()
		defer func() { s.close(); s.frame = outer }()
		s.frame = frame{name: name, scope: s.scope, class: in}

		var returns annotation
		returns, i = s.annotation(s.parameters(s.TypeArgumentsEnd(i), given))
		if s.frame.returns = returns.value; returns.value.is(promiseKind) {
			s.frame.returns = returns.value.inner
		}
		if s.Is(i, "=>") {
			if i++; !s.Is(i, "{") {
				return nil, s.returned(i)
			}
		}
		if s.Is(i, "{") {
			return nil, s.block(i)
		}
		return nil, i
	}, i)
	return next
}

// parameters binds the list at open, or the one name of an arrow function.
func (s *scanner) parameters(open int, given parameter) int {
	if !s.Is(open, "(") {
		s.pattern(open, s.scope, given(0, open))
		return open + 1
	}
	for index, i, end := 0, open+1, s.Match(open); i < end && s.err == nil; i++ {
		at := s.modifiersEnd(i)
		var v *value
		if s.Is(at, "...") {
			at++
		} else if !s.Is(at, "this") {
			v, index = given(index, at), index+1
		}
		if i = s.Next(at); s.Is(i, "?") {
			i++
		}
		var note annotation
		if note, i = s.annotation(i); s.Is(i, "=") {
			_, i = s.expression(i + 1)
		}
		s.pattern(at, s.scope, s.annotated(s.Text(at), v, note)).fixed = note.value != nil
	}
	return s.Next(open)
}

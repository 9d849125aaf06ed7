package usage

import (
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

// chain reads an operand and the properties and calls that follow it.
func (s *scanner) chain(start int) (*value, int) {
	v, i := s.primary(start)
	for i > start && s.err == nil {
		if s.Is(i, "?.") {
			if v.test(); s.Kind(i+1) != tsread.Name {
				i++
			}
		}
		switch open := s.callAt(i); {
		case open >= 0:
			v, i = s.call(v, open, false), s.Next(open)
		case (s.Is(i, ".") || s.Is(i, "?.")) && s.Kind(i+1) == tsread.Name:
			v, i = s.access(v, s.Text(i+1), i+1, i+2)
		case s.Is(i, "["):
			if index, next := s.group(i); index.is(textKind) {
				v, i = s.access(v, index.text, i, next)
			} else {
				v, i = s.element(v, i), next
			}
		case s.Kind(i) == tsread.TemplateHead:
			return s.group(i)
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
// at token at and followed by token next: it is set, called or read.
func (s *scanner) access(owner *value, name string, at, next int) (*value, int) {
	if s.isAssignment(next) {
		v, end := s.initializer("."+name, next+1)
		s.store(owner, name, v, s.isNothing(next+1))
		return v, end
	}
	after := next
	if s.Is(after, "?.") {
		after++
	}
	if s.typed {
		after = s.TypeArgumentsEnd(after)
	}
	if s.Is(after, "(") {
		if v, ok := s.knownMethod(owner, name, at, after); ok {
			return v, s.Next(after)
		}
	}
	return s.member(owner, name, at), next
}

func (s *scanner) store(owner *value, name string, v *value, cleared bool) {
	switch {
	case owner.is(contextKind) && owner.guess != nil:
		// Cordis lets nothing be set that was not provided.
		owner.guess.refuted = true
	case owner.is(shapeKind) && owner.shape.fields != nil && !cleared:
		owner.shape.fields[name] = v
		s.flow.learn(slot{name, variableSlot, owner.shape.at}, v)
	}
}

// member returns the property name of v, read at token i.
func (s *scanner) member(v *value, name string, i int) *value {
	switch {
	case v.is(contextKind):
		return s.contextMember(v, name, i)
	case v.is(shapeKind):
		return s.shapeMember(v.shape, name, i, 0)
	case v.is(objectKind):
		if e := v.get(name); e != nil && !e.value.is(arrayKind) && !e.value.is(objectKind) {
			return placed(e.value, i)
		}
		return nil
	case !v.is(refKind):
		return presume(name)
	case IsPromiseMethod(name):
		v.meet(Awaited)
	case name == "length" && v.ref.Op == Member && s.Is(i-1, ".") && s.isComparison(i+1):
		// Asking how many parameters a method has is a test of its version.
		v.ref.Counted = true
	default:
		v.meet(Opened)
	}
	member := s.extend(v.ref, Member, name, i)
	if name == "ctx" {
		return &value{kind: contextKind}
	}
	if member != nil && v.ref.Op == Module {
		member.ref.TypeOnly, member.ref.Optional = v.ref.TypeOnly, v.ref.Optional
	}
	return member
}

func (s *scanner) isComparison(i int) bool {
	return s.Kind(i) == tsread.Punct && strings.ContainsAny(s.Text(i), "<>=")
}

// placed returns v, as written at token i if it is a string.
func placed(v *value, i int) *value {
	if v.is(textKind) {
		return &value{kind: textKind, text: v.text, at: i}
	}
	return v
}

func (s *scanner) element(v *value, i int) *value { return s.unwrap(v, listKind, Element, Opened, i) }

func (s *scanner) await(v *value, i int) *value {
	if v.is(promiseKind) || v.is(refKind) {
		return s.unwrap(v, promiseKind, Await, Awaited, i)
	}
	return v
}

func (s *scanner) unwrap(v *value, wrapper kind, op Op, fate Fate, i int) *value {
	switch v.meet(fate); {
	case v.is(wrapper):
		return v.inner
	case v.is(refKind):
		return s.extend(v.ref, op, "", i)
	}
	return nil
}

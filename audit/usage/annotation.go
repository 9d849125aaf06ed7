package usage

import (
	"slices"

	"github.com/dshlock/dshlock/audit/tsread"
)

// An annotation is the type that is written for a variable, or cast to.
type annotation struct {
	// written says that there is one, and that it is not any or unknown.
	written bool
	// constant says that it is "const", which changes nothing.
	constant bool
	// value is a value of that type.
	value *value
}

// annotation reads ": T", if that is at i.
func (s *scanner) annotation(i int) (annotation, int) {
	if !s.typed || !s.Is(i, ":") {
		return annotation{}, i
	}
	return s.typeAt(i + 1)
}

func (s *scanner) typeAt(i int) (annotation, int) {
	end := s.typeText(i, s.TypeEnd(i))
	if end == i+1 {
		switch s.Text(i) {
		case "any", "unknown", "never", "const":
			return annotation{constant: s.Is(i, "const")}, end
		case "string", "number", "boolean", "void":
			return annotation{written: true}, end
		}
	}
	return annotation{written: true, value: s.typeValue(s.module, s.TypeAt(i), i, 0)}, end
}

// annotated returns the value of a variable that is given v and has a type.
func (s *scanner) annotated(name string, v *value, note annotation) *value {
	doubted := v == nil || v.is(contextKind) && v.guess != nil
	switch {
	case !note.written:
		return v
	case doubted && note.value.is(shapeKind) && namedLikeContext(name) && s.actsAsContext(note.value.shape):
		return s.cast(presume(name), note)
	case v.is(objectKind) && !note.value.is(refKind) && !note.value.is(contextKind):
		return v
	case doubted, v.is(objectKind):
		return note.value
	}
	return s.cast(v, note)
}

// cast returns v as a value of another type. Cast to a type of the project's,
// a Harness value stays what it is, and that type is taken to describe it.
func (s *scanner) cast(v *value, to annotation) *value {
	t := to.value
	switch {
	case v.is(objectKind) && !to.constant:
		// A literal that is cast is a mock, or is meant to escape checking.
		return nil
	case t == nil, v.is(arrayKind):
		return v
	case v.is(contextKind) && t.is(shapeKind):
		s.mirrorContext(t.shape)
		return v
	case v.is(refKind) && t.is(refKind):
		cast := *t.ref
		cast.cast = v.ref
		return &value{kind: refKind, ref: &cast}
	case v.is(refKind) && !t.is(contextKind):
		s.mirror(v.ref, t, 0)
		return v
	}
	return t
}

// actsAsContext reports whether a type of the project's has a method of a context.
func (s *scanner) actsAsContext(sh *shape) bool {
	return slices.ContainsFunc(sh.members, func(d tsread.Decl) bool {
		return d.Name == "get" || d.Name == "inject" || d.Name == "effect" || d.Name == "on"
	})
}

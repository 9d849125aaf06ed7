package codegen

import (
	"slices"

	"github.com/dshlock/dshlock/codegen/shape"
)

// kindsOf returns the kinds of the parts of s, each once.
func kindsOf(s *shape.Shape) []shape.Kind {
	var kinds []shape.Kind
	for _, part := range s.Alternatives() {
		kinds = append(kinds, part.Kind)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

var everyKind = []shape.Kind{shape.Bool, shape.Number, shape.String, shape.Array, shape.Object}

// isRaw reports whether s stays JSON: it is not known, or it takes every kind of value, or none.
func isRaw(s *shape.Shape) bool {
	return s.IsNever() || s.Has(shape.Opaque) || s.Has(shape.Any) || slices.Equal(kindsOf(s.Core()), everyKind)
}

func isTagged(s *shape.Shape) bool {
	tag, _ := s.Variants()
	return tag != ""
}

// needsName reports whether s is a struct, a union or a set of constants in Go.
func needsName(s *shape.Shape) bool {
	if isRaw(s) {
		return false
	}
	return len(kindsOf(s)) > 1 || slices.ContainsFunc(s.Alternatives(), func(part *shape.Shape) bool {
		isMap := part.Fields == nil && part.Rest != nil && !part.Rest.IsAbsent()
		return part.Kind == shape.Object && !isMap || part.Literal && part.Kind != shape.Bool
	})
}

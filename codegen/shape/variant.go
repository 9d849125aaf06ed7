package shape

import (
	"slices"
	"strings"
)

// A Variant is the objects of a union that have certain values under its tag.
type Variant struct {
	Values []string
	Shape  *Shape
}

// Variants sorts the objects among the parts of s by their tag, which is the key whose literal values
// tell most of them apart. Objects that it cannot tell apart are merged. Where no key tells any apart,
// the tag is empty and there is one variant; an open union has a tag even with one part.
func (s *Shape) Variants() (tag string, variants []Variant) {
	objects := slices.DeleteFunc(slices.Clone(s.Alternatives()), func(part *Shape) bool { return part.Kind != Object })
	if len(objects) == 0 {
		return "", nil
	}
	best := []group{{objects: objects}}
	for _, field := range objects[0].Fields {
		groups := groupBy(objects, field.Name)
		if len(groups) > len(best) || len(groups) == 1 && tag == "" && s.Kind == Union && s.Open {
			tag, best = field.Name, groups
		}
	}
	for _, g := range best {
		variants = append(variants, Variant{g.values, merge(g.objects)})
	}
	return tag, variants
}

type group struct {
	values  []string
	objects []*Shape
}

// groupBy puts together the objects that share a value under a key. It returns nil if the key is no tag.
func groupBy(objects []*Shape, key string) []group {
	var groups []group
	for _, object := range objects {
		values := tagValues(object.Field(key))
		if values == nil {
			return nil
		}
		var joined group
		groups = slices.DeleteFunc(groups, func(g group) bool {
			shares := slices.ContainsFunc(values, func(value string) bool { return slices.Contains(g.values, value) })
			if shares {
				joined = group{append(joined.values, g.values...), append(joined.objects, g.objects...)}
			}
			return shares
		})
		groups = append(groups, group{slices.Compact(slices.Sorted(slices.Values(append(joined.values, values...)))), append(joined.objects, object)})
	}
	slices.SortFunc(groups, func(a, b group) int { return slices.Compare(a.values, b.values) })
	return groups
}

// tagValues returns the values of a field that is always there and holds only literals, or nil. A
// value with a "|" is no tag, so that a list of them can be written with one between each two.
func tagValues(f *Field) (values []string) {
	if f == nil || f.Optional {
		return nil
	}
	for _, part := range f.Shape.Alternatives() {
		if !part.Literal || strings.Contains(part.Value, "|") {
			return nil
		}
		values = append(values, part.Value)
	}
	return values
}

// Merged returns one object with the keys of all the objects among the parts of s.
func (s *Shape) Merged() *Shape {
	return merge(s.Keep(func(part *Shape) bool { return part.Kind == Object }).Alternatives())
}

// merge returns an object that holds any of those. A key is optional unless all of them require it.
func merge(objects []*Shape) *Shape {
	if len(objects) == 1 {
		return objects[0]
	}
	merged := &Shape{Kind: Object}
	var rests []*Shape
	for _, object := range objects {
		if object.Rest != nil {
			rests = append(rests, object.Rest.Shape)
		}
		for _, first := range object.Fields {
			if merged.Field(first.Name) != nil {
				continue
			}
			field := &Field{Name: first.Name, Doc: first.Doc}
			var shapes []*Shape
			for _, other := range objects {
				f := other.Field(first.Name)
				if field.Optional = field.Optional || f == nil || f.Optional; f != nil {
					shapes = append(shapes, f.Shape)
				} else if other.Rest != nil {
					shapes = append(shapes, other.Rest.Shape)
				}
			}
			field.Shape = Unite(shapes...)
			merged.Fields = append(merged.Fields, field)
		}
	}
	if rests != nil {
		merged.Rest = &Field{Shape: Unite(rests...)}
	}
	return merged
}

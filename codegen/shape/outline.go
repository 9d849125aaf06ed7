package shape

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/internal/lists"
)

// maxPlaces bounds an outline, which lists a type once for each way that leads to it.
const maxPlaces = 20_000

// An Outline says what may stand at each place in a value, whatever the types are called and however
// they are put together. Its keys are paths such as ".content[](type=text).text", where the empty path
// is the value itself, and its values read like "null | string | undefined".
type Outline map[string]string

// Outline returns the outline of s. A type is not listed again inside itself.
func (s *Shape) Outline() Outline {
	o := Outline{}
	o.add("", &Field{Shape: s}, map[*Shape]bool{})
	return o
}

func (o Outline) add(path string, f *Field, inside map[*Shape]bool) {
	if len(o) >= maxPlaces {
		return
	}
	o[path] = f.text()
	var fresh, elements []*Shape
	for _, part := range f.Shape.Alternatives() {
		if !inside[part] && (part.Kind == Array || part.Kind == Object) {
			inside[part], fresh = true, append(fresh, part)
			defer delete(inside, part)
		}
	}
	if fresh == nil {
		return
	}
	for _, part := range fresh {
		if part.Kind == Array {
			elements = append(elements, part.Rest.Shape)
		}
	}
	if elements != nil {
		o.add(path+"[]", &Field{Shape: Unite(elements...)}, inside)
	}
	tag, variants := f.Shape.Variants()
	for _, v := range variants {
		at := path
		if tag != "" {
			at += "(" + tag + "=" + strings.Join(v.Values, "|") + ")"
			o[at] = Object.String()
		}
		for _, field := range v.Shape.Fields {
			if !field.IsAbsent() {
				o.add(at+"."+field.Name, field, inside)
			}
		}
		if rest := v.Shape.Rest; rest != nil && !rest.IsAbsent() {
			o.add(at+".*", rest, inside)
		}
	}
}

// text lists the kinds and the literals that a field may hold.
func (f *Field) text() string {
	var words []string
	if f.Optional {
		words = append(words, Undefined.String())
	}
	for _, part := range f.Shape.Alternatives() {
		switch {
		case part.Literal && part.Kind == String:
			words = append(words, strconv.Quote(part.Value))
		case part.Literal:
			words = append(words, part.Value)
		case part.Kind == Bool:
			words = append(words, "false", "true")
		default:
			words = append(words, part.Kind.String())
		}
	}
	return strings.Join(lists.SortedSet(words), " | ")
}

// A Change is a place where two outlines differ. Before is empty for a new place, and After for one that is gone.
type Change struct{ Path, Before, After string }

// Changes returns, in order of path, where after differs from o. It lists nothing inside a place that is
// new or gone, and nothing at or inside one that is opaque on either side, since that is unknown.
func (o Outline) Changes(after Outline) []Change {
	all := Outline{}
	maps.Copy(all, o)
	maps.Copy(all, after)
	var changes []Change
	var closed []string
	for _, path := range slices.Sorted(maps.Keys(all)) {
		c := Change{path, o[path], after[path]}
		inside := func(outer string) bool {
			rest, ok := strings.CutPrefix(path, outer)
			return ok && strings.IndexAny(rest, ".[(") == 0
		}
		switch {
		case slices.ContainsFunc(closed, inside):
		case c.Before == "" || c.After == "":
			closed, changes = append(closed, path), append(changes, c)
		case slices.Contains(strings.Split(c.Before+" | "+c.After, " | "), Opaque.String()):
			closed = append(closed, path)
		case c.Before != c.After:
			changes = append(changes, c)
		}
	}
	return changes
}

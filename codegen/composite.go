package codegen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/codegen/shape"
)

// memberNames returns the names of a struct that its own fields cannot have.
func memberNames(last string) namespace {
	return namespace{last: true, "MarshalJSON": true, "UnmarshalJSON": true}
}

// object gives t a field for each key of s, and Extra for any others.
func (g *generator) object(t *goType, s *shape.Shape) {
	names := memberNames("Extra")
	for _, f := range s.Fields {
		if f.IsAbsent() {
			continue
		}
		field := goField{name: names.claim(goName(f.Name), goName(f.Name)+"Field"), harnessDoc: f.Doc, tags: map[string]string{"json": f.Name}}
		optional := f.MayBeAbsent()
		if optional {
			field.tags["json"] += ",omitzero"
		} else if f.Name == "-" {
			field.tags["json"] += ","
		}
		if f.Shape.Literal && !optional {
			field.typ, field.tags["always"] = scalars[f.Shape.Kind], f.Shape.Value
		} else {
			field.typ, field.required = g.valueOf(f.Shape, t.placeOf(field.name), optional), !optional
		}
		if field.typ != rawType && f.Shape.Has(shape.Null) {
			if field.comment = "// nil is null"; optional {
				field.comment = "// a null is kept in Extra"
			}
		}
		t.fields = append(t.fields, field)
	}
	t.fields = append(t.fields, goField{name: "Extra", typ: "map[string]" + rawType, tags: map[string]string{"json": "-"}})
}

// union gives t a field for each member of s, and Unknown for any other. Members are told apart by
// their kind, and objects by their tag.
func (g *generator) union(t *goType, s *shape.Shape) {
	names := memberNames("Unknown")
	member := func(name string, part *shape.Shape, tags map[string]string) {
		name = names.claim(name, name+"Member")
		t.fields = append(t.fields, goField{name: name, typ: "*" + g.typeOf(part, t.placeOf(name)), tags: tags})
	}
	tag, variants := s.Variants()
	for _, kind := range kindsOf(s) {
		if kind != shape.Object || tag == "" {
			member(goName(kind.String()), s.Keep(func(part *shape.Shape) bool { return part.Kind == kind }), nil)
			continue
		}
		for _, v := range variants {
			member(variantName(tag, v), v.Shape, map[string]string{"when": strings.Join(v.Values, "|")})
		}
	}
	t.union, t.doc = true, t.doc+". Exactly one field is set"
	if tag != "" {
		t.doc += fmt.Sprintf(", as the key %q says", tag)
	}
	unknown := goField{name: "Unknown", typ: rawType, tags: map[string]string{"union": tag}}
	if s.Open {
		unknown.comment = "// what a plugin adds"
	}
	t.fields = append(t.fields, unknown)
}

// variantName names a member of a union after its tag's value, or after its type if it has several.
func variantName(tag string, v shape.Variant) string {
	if len(v.Values) > 1 {
		return goName(cmp.Or(v.Shape.Name, strings.Join(v.Values, " or ")))
	}
	switch value := v.Shape.Field(tag).Shape.Alternatives()[0]; {
	case value.Kind == shape.Number:
		return goName(tag) + valueName(value)
	case value.Kind == shape.String:
		return valueName(value)
	case value.Value == "true":
		return goName(tag)
	default:
		return "Not" + goName(tag)
	}
}

func valueName(value *shape.Shape) string {
	if value.Kind == shape.Number {
		return goName(strings.NewReplacer("-", "minus ", ".", " point ").Replace(value.Value))
	}
	return cmp.Or(goName(value.Value), "Empty")
}

// enum makes t a string or a number, with a constant for each literal of s.
func (g *generator) enum(t *goType, s *shape.Shape) {
	t.underlying = scalars[kindsOf(s)[0]]
	for _, part := range s.Alternatives() {
		if part.Literal && !slices.ContainsFunc(t.constants, func(c goConstant) bool { return c.value.Value == part.Value }) {
			name := t.name + valueName(part)
			t.constants = append(t.constants, goConstant{g.names.claim(name, name+"Value"), part})
		}
	}
}

// markSent gives a constructor to each struct that a host sends, so that a new required field is a
// compile error there, which it is not in a literal with keys.
func (g *generator) markSent(roots []root) {
	seen := map[*goType]bool{}
	var visit func(typ string)
	visit = func(typ string) {
		t := g.types[typ[strings.LastIndexAny(typ, "]*")+1:]]
		if t == nil || seen[t] {
			return
		}
		if seen[t] = true; t.underlying == "" && !t.union && t.constructor == "" {
			t.constructor = g.names.claim("New"+t.name, "Make"+t.name)
		}
		visit(t.underlying)
		for _, f := range t.fields {
			visit(f.typ)
		}
	}
	for _, r := range roots {
		if r.sent {
			visit(r.name)
		}
	}
}

package codegen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/codegen/shape"
	"github.com/dshlock/dshlock/internal/lists"
)

const rawType = "json.RawMessage"

// A goType is one type of the generated file. Types inside it are written as Go source, such as "[]*Item".
type goType struct {
	name, doc, harnessDoc, file string
	// underlying is empty for a struct.
	underlying string
	alias      bool
	fields     []goField
	constants  []goConstant
	union      bool
	// constructor is the name of the function that makes it, if a host sends it.
	constructor string
}

type goField struct {
	name, typ, doc, harnessDoc string
	tags                       map[string]string
	// required is set if whoever makes the value must give the field.
	required bool
}

type goConstant struct {
	name  string
	value *shape.Shape
}

// A generator turns shapes into Go types.
type generator struct {
	names    namespace
	declared map[declaration]string
	sources  map[declaration]*shape.Shape
	records  map[string]bool
	types    map[string]*goType
	// making holds the names of the unnamed shapes that are under way, so that one that holds itself ends.
	making  map[string]string
	untyped []Untyped
}

func newGenerator(taken []string) *generator {
	g := &generator{
		names: namespace{}, declared: map[declaration]string{}, sources: map[declaration]*shape.Shape{},
		records: map[string]bool{}, types: map[string]*goType{}, making: map[string]string{},
	}
	for _, name := range slices.Concat(taken, fixedNames) {
		g.names[name] = true
	}
	return g
}

// A place is where a shape stands. A shape with no name gets a type named after its place, and another
// at each other place, so that no name depends on what else the commit has.
type place struct {
	// name is for such a type.
	name string

	// path is as a reader would say it, such as "Message.Body".
	path, doc, file string
}

func (t *goType) placeOf(field string) place {
	return place{name: t.name + field, path: t.name + "." + field, doc: "is the type of " + t.name + "." + field, file: t.file}
}

func (g *generator) add(at place) *goType {
	t := &goType{name: at.name, doc: at.doc, file: at.file}
	g.types[t.name] = t
	return t
}

func (g *generator) raw(at place, reason string) string {
	g.untyped = append(g.untyped, Untyped{at.path, reason})
	return rawType
}

// valueOf returns the type that holds a value of s. It has nil for a value that is absent or null.
func (g *generator) valueOf(s *shape.Shape, at place, optional bool) string {
	typ := g.typeOf(s.Core(), at)
	hasNil := strings.HasPrefix(typ, "[]") || strings.HasPrefix(typ, "map[")
	if typ == rawType || optional && hasNil || !optional && !s.Has(shape.Null) && !s.Has(shape.Undefined) {
		return typ
	}
	return "*" + typ
}

// typeOf returns the type of a shape that has no null, and declares it if it needs that.
func (g *generator) typeOf(s *shape.Shape, at place) string {
	key := ""
	for _, part := range s.Alternatives() {
		key += fmt.Sprintf("%p", part)
	}
	switch name, underWay := g.making[key]; {
	case isRaw(s) || len(g.types) >= MaxTypes:
		return g.inline(s, at)
	case s.Name != "":
		d := declarationOf(s)
		if name = g.declared[d]; g.types[name] == nil {
			g.define(s, place{name: name, path: name, doc: "is the Harness's " + s.Name, file: g.sources[d].File})
		}
		return name
	case underWay && name == "":
		return g.raw(at, "it holds itself, and has no name")
	case underWay:
		return name
	}
	defer delete(g.making, key)
	if g.making[key] = ""; !needsName(s) {
		return g.inline(s, at)
	}
	at.name = g.names.claim(at.name, at.name+"Value")
	g.making[key] = at.name
	g.define(s, at)
	return at.name
}

// define declares a type for s under the name of a place.
func (g *generator) define(s *shape.Shape, at place) {
	if s.Name != "" { // what is under way around a named type is no part of it
		defer func(outer map[string]string) { g.making = outer }(g.making)
		g.making = map[string]string{}
	}
	t := g.add(at)
	t.harnessDoc = s.Doc
	switch kinds := kindsOf(s); {
	case !needsName(s):
		t.underlying = g.inline(s, place{name: t.name, path: t.name, doc: "is an item of " + t.name, file: t.file})
	case g.isEnvelope(s):
		t.doc += ". Pass its Type and Data to DecodeRecord"
		g.object(t, envelope(s))
	case len(kinds) > 1 || isTagged(s):
		g.union(t, s)
	case kinds[0] == shape.Object:
		g.object(t, s.Merged())
	default:
		g.enum(t, s)
	}
}

var scalars = map[shape.Kind]string{shape.String: "string", shape.Number: "float64", shape.Bool: "bool", shape.Bytes: "[]byte"}

// inline returns the type of a shape that needs no declaration.
func (g *generator) inline(s *shape.Shape, at place) string {
	for _, part := range s.Alternatives() {
		if part.Kind == shape.Opaque {
			return g.raw(at, part.Reason)
		}
	}
	if isRaw(s) || len(g.types) >= MaxTypes {
		return rawType
	}
	kind := kindsOf(s)[0]
	if scalar := scalars[kind]; scalar != "" {
		return scalar
	}
	items := lists.Map(s.Alternatives(), func(part *shape.Shape) *shape.Shape { return part.Rest.Shape })
	at.name, at.doc = at.name+"Item", "is an item of "+at.path
	if kind == shape.Object {
		return "map[string]" + g.valueOf(shape.Unite(items...).Without(shape.Undefined), at, false)
	}
	return "[]" + g.valueOf(shape.Unite(items...), at, false)
}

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
			if field.doc = "nil is null"; optional {
				field.doc = "a null is kept in Extra"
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
		unknown.doc = "what a plugin adds"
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

// kindsOf returns the kinds of the parts of s, each once.
func kindsOf(s *shape.Shape) []shape.Kind {
	return lists.SortedSet(lists.Map(s.Alternatives(), func(part *shape.Shape) shape.Kind { return part.Kind }))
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

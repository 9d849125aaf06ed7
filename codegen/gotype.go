package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/codegen/shape"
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
	name, typ, comment, harnessDoc string
	tags                           map[string]string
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
	var items []*shape.Shape
	for _, part := range s.Alternatives() {
		items = append(items, part.Rest.Shape)
	}
	at.name, at.doc = at.name+"Item", "is an item of "+at.path
	if kind == shape.Object {
		return "map[string]" + g.valueOf(shape.Unite(items...).Without(shape.Undefined), at, false)
	}
	return "[]" + g.valueOf(shape.Unite(items...), at, false)
}

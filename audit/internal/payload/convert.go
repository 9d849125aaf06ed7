package payload

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/codegen/shape"
)

// maxShapes bounds one conversion, since a generic type can name ever larger instances of itself.
const maxShapes = 50_000

// A converter turns types into the shapes that their values have as JSON.
type converter struct {
	*harness.Surface
	shapes map[*types.Type]*shape.Shape
	// pending fills in the fields, which wait so that a shape can hold itself.
	pending []func()
	// documents is set if shapes get their doc comments, which takes reading their files again.
	documents bool
}

func newConverter(s *harness.Surface) *converter {
	return &converter{Surface: s, shapes: map[*types.Type]*shape.Shape{types.Bool: {Kind: shape.Bool}}}
}

// finish fills in every field that is left.
func (c *converter) finish() {
	for i := 0; i < len(c.pending); i++ {
		c.pending[i]()
	}
}

func opaque(format string, args ...any) *shape.Shape {
	return &shape.Shape{Reason: fmt.Sprintf(format, args...)}
}

// shapeOf returns the shape of a type. An instance of a generic type has no name of its own.
func (c *converter) shapeOf(t *types.Type) *shape.Shape {
	if c.shapes[t] != nil {
		return c.shapes[t]
	}
	if len(c.shapes) > maxShapes {
		return opaque("it is past the limit of %d types", maxShapes)
	}
	s := c.convert(t)
	if t.Name != "" && len(t.Args) == 0 && s.Kind != shape.Opaque && s.Kind != shape.Bytes {
		named := *s
		named.Doc = c.typeDoc(t)
		if named.Name, named.File, s = t.Name, t.File, &named; c.PackageOf(t.File) != nil {
			named.Package = c.PackageOf(t.File).Name
		}
	}
	c.shapes[t] = s
	return s
}

var scalars = map[types.Kind]shape.Kind{
	types.Any: shape.Any, types.Top: shape.Any, types.Undefined: shape.Undefined, types.Null: shape.Null,
	types.Boolean: shape.Bool, types.Number: shape.Number, types.String: shape.String,
}

func (c *converter) convert(t *types.Type) *shape.Shape {
	switch m := t.Members(); {
	case scalars[t.Kind] != shape.Opaque:
		return &shape.Shape{Kind: scalars[t.Kind], Literal: t.Literal, Value: t.Value}
	case t.IsBytes():
		return &shape.Shape{Kind: shape.Bytes}
	case t.Flags&types.Inexact != 0:
		return opaque("it needs a type checker")
	case t.Kind == types.Union:
		var operands []*shape.Shape
		for _, operand := range t.Operands {
			operands = append(operands, c.shapeOf(operand))
		}
		union := shape.Unite(operands...)
		if t.Flags&types.Open != 0 && (union.Kind != shape.Union || !union.Open) {
			return union.Opened()
		}
		return union
	case t.Kind == types.Array:
		return &shape.Shape{Kind: shape.Array, Fields: c.fields(t.Places), Rest: c.field("", false, t.Elem)}
	case m == nil && t.Name != "" && t.File == "":
		return opaque("%s is not declared in the Harness", t.Name)
	case m == nil:
		return opaque("%s", cmp.Or(t.Reason, "it may be any object"))
	case m.Class || t.IsFunction():
		return opaque("%s is a class or a function, not data", cmp.Or(t.Name, "it"))
	case m.Incomplete != "":
		return opaque("%s", m.Incomplete)
	default:
		object := &shape.Shape{Kind: shape.Object, Open: m.Open, Fields: c.fields(m.List)}
		if m.Index != nil {
			object.Rest = c.field("", false, m.Index.Type)
		}
		return object
	}
}

// fields returns the members that JSON has, which leaves out methods and symbols.
func (c *converter) fields(members []*types.Member) (fields []*shape.Field) {
	for _, m := range members {
		if !m.Has(ts.Computed) && (m.Decls == nil || m.Decls[0].Syntax().Kind == ts.Property) {
			field := c.field(m.Name, m.Optional, m.Type)
			field.Doc, fields = c.doc(m.Decls...), append(fields, field)
		}
	}
	return fields
}

func (c *converter) field(name string, optional bool, held func() *types.Type) *shape.Field {
	f := &shape.Field{Name: name, Optional: optional}
	c.pending = append(c.pending, func() { f.Shape = c.shapeOf(held()) })
	return f
}

// doc returns the first doc comment of some declarations.
func (c *converter) doc(decls ...types.Decl) (text string) {
	for i := 0; c.documents && text == "" && i < len(decls); i++ {
		text = c.Doc(harness.Decl{Decl: decls[i].Syntax(), File: decls[i].Place().File})
	}
	return text
}

// typeDoc returns the doc comment of a type with a name.
func (c *converter) typeDoc(t *types.Type) string {
	if !c.documents || t.File == "" {
		return ""
	}
	decls := c.Modules([]string{t.File})[0].Decls
	if i := slices.IndexFunc(decls, func(d ts.Decl) bool { return d.Name == t.Name && d.DeclaresType() }); i >= 0 {
		return c.Doc(harness.Decl{Decl: &decls[i], File: t.File})
	}
	return ""
}

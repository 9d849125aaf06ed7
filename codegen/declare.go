package codegen

import (
	"go/doc"
	"go/token"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/dshlock/dshlock/codegen/shape"
)

// declare writes a type with its constants and its constructor. Its place in the Harness has no line,
// which would change in commits that leave the type alone.
func (f file) declare(t *goType) {
	if t.file == "" {
		f.comment(t.name, t.doc+".", t.harnessDoc)
	} else {
		f.comment(t.name, t.doc+".", t.harnessDoc, "Source: "+t.file)
	}
	switch declaration := f.Type().Id(t.name); {
	case t.alias:
		declaration.Op("=").Id(t.underlying)
	case t.underlying != "":
		declaration.Id(t.underlying)
	default:
		declaration.StructFunc(t.writeFields)
	}
	if t.constants != nil {
		f.comment("The", "values of "+t.name+".")
		f.Const().DefsFunc(t.writeConstants)
	}
	if t.constructor != "" {
		f.constructor(t)
	}
}

func (t *goType) writeFields(fields *jen.Group) {
	for i, field := range t.fields {
		if i == len(t.fields)-1 && i > 0 {
			fields.Line()
		}
		fields.Add(paragraphs(field.harnessDoc))
		if line := fields.Id(field.name).Id(field.typ).Tag(field.tags); field.doc != "" {
			line.Comment(field.doc)
		}
	}
}

func (t *goType) writeConstants(constants *jen.Group) {
	for _, c := range t.constants {
		if constant := constants.Id(c.name).Id(t.name).Op("="); c.value.Kind == shape.String {
			constant.Lit(c.value.Value)
		} else {
			constant.Id(c.value.Value)
		}
	}
}

func (f file) constructor(t *goType) {
	var params, values []jen.Code
	taken := map[string]bool{"json": true}
	for _, field := range t.fields {
		if !field.required {
			continue
		}
		name := unexported(field.name)
		for taken[name] || token.IsKeyword(name) || doc.IsPredeclared(name) {
			name += "Value"
		}
		taken[name] = true
		params, values = append(params, jen.Id(name).Id(field.typ)), append(values, jen.Id(field.name).Op(":").Id(name))
	}
	f.comment(t.constructor, "takes each required field. A call stops compiling when the Harness requires another.")
	f.Func().Id(t.constructor).Params(params...).Id(t.name).Block(jen.Return(jen.Id(t.name).Values(values...)))
}

// methods makes package encoding/json use the codec for a type, unless it would do the same itself.
// A union also says which member it holds.
func (f file) methods(t *goType) {
	if t.alias || t.underlying != "" && t.underlying != rawType {
		return
	}
	f.comment("MarshalJSON", "implements json.Marshaler.")
	f.Id("func (v " + t.name + ") MarshalJSON() ([]byte, error) { return dshMarshal(v) }")
	f.comment("UnmarshalJSON", "implements json.Unmarshaler.")
	f.Id("func (v *" + t.name + ") UnmarshalJSON(data []byte) error { return dshUnmarshal(data, v) }")
	// A member that has the name of one of these methods keeps it.
	wants := func(method string) bool {
		return t.union && !slices.ContainsFunc(t.fields, func(field goField) bool { return field.name == method })
	}
	if wants("Which") {
		f.comment("Which", `returns the name of the field that is set, or "".`)
		f.Id("func (v " + t.name + ") Which() string { return dshWhich(v) }")
	}
	if wants("Format") {
		f.comment("Format", "implements fmt.Formatter.")
		f.Id("func (v " + t.name + ") Format(to fmt.State, verb rune) { dshFormat(to, verb, v) }")
	}
}

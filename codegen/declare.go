package codegen

import (
	"fmt"
	"go/doc"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/codegen/shape"
)

// declare writes a type with its constants and its constructor. Its place in the Harness has no line,
// which would change in commits that leave the type alone.
func (f file) declare(t *goType) {
	source := ""
	if t.file != "" {
		source = "Source: " + t.file
	}
	f.comment(t.name, t.doc+".", t.harnessDoc, source)
	switch {
	case t.alias:
		f.linef("type %s = %s", t.name, t.underlying)
	case t.underlying != "":
		f.linef("type %s %s", t.name, t.underlying)
	default:
		f.structure(t)
	}
	if t.constants != nil {
		f.comment("The", "values of "+t.name+".")
		f.linef("const (")
		for _, c := range t.constants {
			value := c.value.Value
			if c.value.Kind == shape.String {
				value = strconv.Quote(value)
			}
			f.linef("%s %s = %s", c.name, t.name, value)
		}
		f.linef(")")
	}
	if t.constructor != "" {
		f.constructor(t)
	}
}

func (f file) structure(t *goType) {
	f.linef("type %s struct {", t.name)
	for i, field := range t.fields {
		if i == len(t.fields)-1 && i > 0 {
			f.linef("")
		}
		f.linef("%s%s %s %s %s", paragraphs(field.harnessDoc), field.name, field.typ, structTag(field.tags), field.comment)
	}
	f.linef("}")
}

// structTag returns the literal of a field's tag, or "" if it has none.
func structTag(tags map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		pairs = append(pairs, fmt.Sprintf("%s:%q", key, tags[key]))
	}
	if pairs == nil {
		return ""
	}
	return fmt.Sprintf("%#q", strings.Join(pairs, " "))
}

func (f file) constructor(t *goType) {
	var params, values []string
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
		params, values = append(params, name+" "+field.typ), append(values, field.name+": "+name)
	}
	f.comment(t.constructor, "takes each required field. A call stops compiling when the Harness requires another.")
	f.linef("func %s(%s) %s {\nreturn %[3]s{%s}\n}", t.constructor, strings.Join(params, ", "), t.name, strings.Join(values, ", "))
}

// methods makes package encoding/json use the codec for a type, unless it would do the same itself.
// A union also says which member it holds.
func (f file) methods(t *goType) {
	if t.alias || t.underlying != "" && t.underlying != rawType {
		return
	}
	f.comment("MarshalJSON", "implements json.Marshaler.")
	f.linef("func (v %s) MarshalJSON() ([]byte, error) { return dshMarshal(v) }", t.name)
	f.comment("UnmarshalJSON", "implements json.Unmarshaler.")
	f.linef("func (v *%s) UnmarshalJSON(data []byte) error { return dshUnmarshal(data, v) }", t.name)
	// A member that has the name of one of these methods keeps it.
	wants := func(method string) bool {
		return t.union && !slices.ContainsFunc(t.fields, func(field goField) bool { return field.name == method })
	}
	if wants("Which") {
		f.comment("Which", `returns the name of the field that is set, or "".`)
		f.linef("func (v %s) Which() string { return dshWhich(v) }", t.name)
	}
	if wants("Format") {
		f.comment("Format", "implements fmt.Formatter.")
		f.linef("func (v %s) Format(to fmt.State, verb rune) { dshFormat(to, verb, v) }", t.name)
	}
}

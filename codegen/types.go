package codegen

import (
	"fmt"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/codegen/internal/codec"
	"github.com/dshlock/dshlock/codegen/shape"
	"github.com/dshlock/dshlock/contracts"
)

// TypesFile is the name of the file of types, which lies beside the contract.
const TypesFile = "dsh_types.go"

// MaxTypes is the most types that a file may have.
const MaxTypes = 20_000

const guide = `// This file has the types of what the Harness persists and sends at Commit.
//
// An optional field is nil where its key is absent. A field with the tag "always" has only that
// value, and is written so even if it is left zero. Extra holds an object's other keys, and Unknown
// a union's other members, so that decoding and encoding again loses nothing.`

// Types is a generated file of types.
type Types struct {
	Source string
	// Untyped lists the places whose type could not be worked out. Each is a json.RawMessage.
	Untyped []Untyped
}

// An Untyped is a type or a field, such as "Message.Body", and why it has no type of its own.
type Untyped struct{ Name, Reason string }

// GenerateTypes returns the Go types of an API as a gofmt-clean file. It goes in the package of the
// contract c, and has none of that file's names. The same arguments always give the same bytes.
func GenerateTypes(api *shape.API, c *contracts.Contract, pkg string) (*Types, error) {
	record, err := Inputs{Commit: c.Commit, OverlayDigest: c.OverlayDigest, Types: true, Options: Options{Package: pkg}}.record()
	if err != nil {
		return nil, err
	}
	imports, code := codecSource()
	g := newGenerator(contractNames(c))
	messages := g.messages(api)
	if len(g.types) >= MaxTypes {
		return nil, fmt.Errorf("commit %.12s has more than the limit of %d types", c.Commit, MaxTypes)
	}

	f := newFile(pkg, record)
	f.linef("import (\n%s\n)\n\n%s", strings.Join(imports, "\n"), guide)
	if len(g.untyped) > 0 {
		f.linef("\n// These types could not be worked out from the source, and are left as JSON:")
	}
	for _, place := range g.untyped {
		f.WriteString("//\n" + wrapped(place.Name+": "+place.Reason+"."))
	}
	f.messages(messages)
	types := slices.Sorted(maps.Keys(g.types))
	for _, name := range types {
		f.declare(g.types[name])
	}
	f.endpoints(messages)
	f.decoders(messages)
	for _, name := range types {
		f.methods(g.types[name])
	}
	source, err := format.Source(append(f.Bytes(), code...))
	return &Types{string(source), g.untyped}, err
}

// codecSource returns the quoted paths that the files of the codec import, and what follows their imports.
func codecSource() (imports []string, code []byte) {
	// The files are embedded and compile, so they can be read and parsed.
	names, _ := fs.Glob(codec.Source, "*.go")
	for _, name := range names {
		text, _ := codec.Source.ReadFile(name)
		parsed, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		for _, spec := range parsed.Imports {
			imports = append(imports, spec.Path.Value)
		}
		code = append(code, text[parsed.Decls[0].End()-parsed.FileStart:]...)
	}
	slices.Sort(imports)
	return slices.Compact(imports), code
}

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

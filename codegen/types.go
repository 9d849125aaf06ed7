package codegen

import (
	"bytes"
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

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
	imports, code, err := codecSource()
	if err != nil {
		return nil, err
	}
	g := newGenerator(contractNames(c))
	messages := g.messages(api)
	if len(g.types) >= MaxTypes {
		return nil, fmt.Errorf("commit %.12s has more than the limit of %d types", c.Commit, MaxTypes)
	}

	f := newFile(pkg, record)
	f.NoFormat = true // it is formatted once, with the codec
	f.Op("import").DefsFunc(func(group *jen.Group) {
		for _, path := range imports {
			group.Lit(path)
		}
	})
	f.Line()
	f.Comment(guide)
	f.untyped(g.untyped)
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
	var out bytes.Buffer
	if err := f.Render(&out); err != nil {
		return nil, err
	}
	// A commit may need only a part of the codec, and a linter must not call the rest unused.
	for _, helper := range []string{"dshCall[any]", "dshNamed", "dshFormat"} {
		if !bytes.Contains(out.Bytes(), []byte(strings.TrimSuffix(helper, "any]"))) {
			fmt.Fprintf(&out, "\nvar _ = %s\n", helper)
		}
	}
	source, err := format.Source(append(out.Bytes(), code...))
	return &Types{string(source), g.untyped}, err
}

func (f file) untyped(places []Untyped) {
	if len(places) == 0 {
		return
	}
	f.Line()
	f.Comment("// These types could not be worked out from the source, and are left as JSON:")
	for _, place := range places {
		f.Comment("//")
		f.Add(wrapped(place.Name + ": " + place.Reason + "."))
	}
}

// codecSource returns what the files of the codec import, and what follows their imports.
func codecSource() (imports []string, code []byte, err error) {
	names, err := fs.Glob(codec.Source, "*.go")
	for _, name := range names {
		text, err := codec.Source.ReadFile(name)
		if err != nil {
			return nil, nil, err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		if err != nil {
			return nil, nil, err
		}
		for _, spec := range parsed.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			imports = append(imports, path)
		}
		code = append(code, text[parsed.Decls[0].End()-parsed.FileStart:]...)
	}
	slices.Sort(imports)
	return slices.Compact(imports), code, err
}

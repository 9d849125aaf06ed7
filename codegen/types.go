package codegen

import (
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"slices"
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
			imports = append(imports, spec.Path.Value)
		}
		code = append(code, text[parsed.Decls[0].End()-parsed.FileStart:]...)
	}
	slices.Sort(imports)
	return slices.Compact(imports), code, err
}

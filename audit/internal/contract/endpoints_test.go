package contract_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// laterTypes generates the types of both fixtures, after replacing pairs of strings in the later one.
func laterTypes(t *testing.T, edits ...string) *codegen.Types {
	const name = "packages/x/later/src/index.ts"
	files := gittest.Files(audittest.Read(t, "testdata/types.txtar")).With(gittest.Files(audittest.Read(t, "testdata/later.txtar")))
	files[name] = strings.NewReplacer(edits...).Replace(files[name])
	return typesOf(t, gittest.Commit(t, audittest.Harness(files)))
}

func TestEndpoints(t *testing.T) {
	program := source(t, "calls/main.go")
	dir := module(t, laterTypes(t), program)
	out, err := run(t, dir, "", "go", "vet")
	require.NoError(t, err, out)
	out, err = run(t, dir, "", "go", "run", ".")
	require.NoError(t, err, out)
	assert.Equal(t, `files/read {"path":"a"}: hi true {"data":"aGk="} <nil>
files/read {"path":""}: true
files/read {"path":""}: true
files/size {"style":{"kind":"format"}}: 2 <nil>
notes/clear {}: <nil>
notes/find {}: <nil> <nil>
files/read {"path":""}: true
files/watch {}: true <nil>
files/edit {"path":"a"}: Unknown Unknown({"kind":"new"}) <nil>
Resize Resize({"kind":"resize","columns":1}) <nil>
a <nil>
a 3 <nil>
true yes <nil>
true
bash true question/ask <nil>
2 <nil>
`, out)

	for _, c := range []struct{ old, with, fault string }{
		{"read(", "load(", "FilesRead undefined"},
		{"read(path: string", "read(path: string, whole: boolean", "not enough arguments in call to NewFilesReadArgs"},
		{"RemoteStream<Key, Key>", "RemoteStream<Key>", "too many arguments in call to api"},
	} {
		out, err := run(t, module(t, laterTypes(t, c.old, c.with), program), "", "go", "build")
		assert.Error(t, err)
		assert.Contains(t, out, c.fault)
	}
}

func TestDocCommentsAreCarried(t *testing.T) {
	source := laterTypes(t).Source
	for _, want := range []string{
		"// A file on disk.\n//\n// + build ignore\n//\n// Deprecated: Use Page.\n//\n// Source: packages/x/later/src/index.ts\ntype Blob struct {\n\t// Its content.\n\tData ",
		"// FilesRead calls files/read.\n//\n// Reads one file.\n//\n// @param path - from the root.\nfunc (e Endpoints) FilesRead(",
		"\t// No file has that path.\n\tCodeFileNotFound ",
	} {
		assert.Contains(t, source, want)
	}
	assert.NotContains(t, source, "go:build")
}

// typeCheck returns the package of a file of types.
func typeCheck(t *testing.T, source string) *types.Package {
	set := token.NewFileSet()
	file, err := parser.ParseFile(set, "types.go", source, 0)
	require.NoError(t, err)
	pkg, err := (&types.Config{Importer: importer.Default()}).Check("main", set, []*ast.File{file}, nil)
	require.NoError(t, err)
	return pkg
}

// testdata/stored_types.txt is what commit e57a582 generated from types.txtar. Never write it again: programs use its names.
func TestEarlierTypesKeepTheirNames(t *testing.T) {
	text, err := os.ReadFile("testdata/stored_types.txt")
	require.NoError(t, err)
	stored := string(text)
	inputs, err := codegen.ReadInputs(codegen.TypesFile, []byte(stored))
	require.NoError(t, err)
	assert.Equal(t, codegen.Inputs{Commit: "71308a39cd782309a49ac019feb1bed97f55bd6e", Types: true, Options: codegen.Options{Package: "main"}}, inputs)

	before, after := typeCheck(t, stored).Scope(), typeCheck(t, laterTypes(t).Source).Scope()
	for _, name := range before.Names() {
		if token.IsExported(name) && assert.NotNil(t, after.Lookup(name), name) {
			assert.Equal(t, before.Lookup(name).String(), after.Lookup(name).String())
		}
	}
}

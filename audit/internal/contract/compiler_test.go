package contract_test

import (
	"encoding/json"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// comparedDepth is how many keys deep the two sides are compared, as some types hold themselves.
const comparedDepth = 10

// Every place in every message must have the same key, kinds of value and optionality in Go as in TypeScript.
func TestFieldsAreTheCompilers(t *testing.T) {
	tsc, err := exec.LookPath("tsc")
	if err == nil {
		tsc, err = filepath.EvalSymlinks(tsc)
	}
	typescript := filepath.Join(tsc, "../..")
	if _, missing := os.Stat(filepath.Join(typescript, "dist/api/sync/api.js")); err != nil || missing != nil {
		t.Skip("the tsc on PATH is not TypeScript 7, with its API")
	}
	// The SDK's protocol is not installed, and declarations have no decorators, so these give the records alone.
	t.Run("published declarations", func(t *testing.T) {
		commit := gittest.Commit(t, dshtest.Published(t, false))
		got := goPlaces(t, typesOf(t, commit).Source)
		assert.Equal(t, compilersPlaces(t, typescript, commit), got)
		assert.Greater(t, len(got), 500)
		t.Log(len(got), "places")
	})
	for _, tag := range tags {
		t.Run(tag, func(t *testing.T) {
			commit := gittest.At(t, gittest.Harness(t), tag)
			want, got := compilersPlaces(t, typescript, commit), goPlaces(t, typesOf(t, commit).Source)
			// The data of a record inside a notification is left for DecodeRecord.
			const data = "Method session.event Params.event.data"
			maps.DeleteFunc(want, func(path, _ string) bool { return strings.HasPrefix(path, data) })
			want[data] = "json"
			assert.Equal(t, want, got)
			assert.Greater(t, len(got), 1000)
			t.Log(len(got), "places")
		})
	}
}

func compilersPlaces(t *testing.T, typescript string, commit *git.Commit) (places map[string]string) {
	s, err := harness.NewReader(nil).Open(t.Context(), commit)
	require.NoError(t, err)
	sources, _ := s.Sources()
	packages, _ := s.Packages()
	files, paths := gittest.Files{}, map[string][]string{}
	for _, name := range sources {
		text, err := commit.ReadText(name)
		require.NoError(t, err)
		files[name] = string(text)
	}
	for _, p := range packages {
		for _, specifier := range p.Specifiers() {
			paths[specifier] = []string{"./" + s.Entry(specifier).File}
		}
	}
	dir := audittest.Write(t, files)
	write := func(name string, value map[string]any) string {
		text, err := json.Marshal(value)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), text, 0o666))
		return filepath.Join(dir, name)
	}
	job := write("job.json", map[string]any{
		"Config": write("tsconfig.json", map[string]any{"files": sources, "compilerOptions": map[string]any{
			"target": "es2024", "module": "esnext", "moduleResolution": "bundler", "jsx": "preserve", "types": []string{},
			"strict": true, "noEmit": true, "allowImportingTsExtensions": true, "paths": paths,
		}}),
		"Session": filepath.Join(dir, s.Entry("@deepseek-ai/dsh-session/types").File),
		"SDK":     s.Entry("@deepseek-ai/dsh-sdk-protocol").File,
		"Depth":   comparedDepth, "Endpoints": wire.Read(s).Endpoints,
	})
	script, err := filepath.Abs("testdata/fields.mjs")
	require.NoError(t, err)
	out, err := run(t, dir, "", "node", script, typescript, job)
	require.NoError(t, err, out)
	require.NoError(t, json.Unmarshal([]byte(out), &places))
	return places
}

// places are the kinds of value at each path, in the words of testdata/fields.mjs.
type places map[string]string

func goPlaces(t *testing.T, source string) map[string]string {
	pkg := typeCheck(t, source)
	found := places{}
	found.add("header", []types.Type{pkg.Scope().Lookup("SessionHeader").Type()}, false, 0)
	for _, name := range pkg.Scope().Names() {
		constant, _ := pkg.Scope().Lookup(name).(*types.Const)
		for family, suffixes := range map[string][]string{"Record": {"Data"}, "Method": {"Params", "Result"}, "Endpoint": {"Args", "Result"}} {
			stem, ok := strings.CutPrefix(name, family)
			for _, suffix := range suffixes {
				if root := pkg.Scope().Lookup(stem + suffix); ok && constant != nil && root != nil {
					found.add(family+" "+strings.Trim(constant.Val().ExactString(), `"`)+" "+suffix, []types.Type{root.Type()}, false, 0)
				}
			}
		}
	}
	return found
}

func (p places) add(path string, all []types.Type, optional bool, depth int) {
	if len(all) == 0 || depth > comparedDepth {
		return
	}
	kinds, keys, required, objects := map[string]bool{}, map[string][]types.Type{}, map[string]int{}, 0
	for i := 0; i < len(all); i++ {
		switch t := all[i].Underlying().(type) {
		case *types.Pointer:
			all, optional = append(all, t.Elem()), true
		case *types.Basic:
			kinds[map[string]string{"string": "string", "float64": "number", "bool": "boolean"}[t.Name()]] = true
		case *types.Slice:
			if t.Elem().String() == "byte" {
				p[path] = "json"
				return
			}
			kinds["array"], keys["[]"] = true, append(keys["[]"], t.Elem())
		case *types.Map:
			kinds["object"], keys[".*"] = true, append(keys[".*"], t.Elem())
		case *types.Struct:
			_, union := reflect.StructTag(t.Tag(t.NumFields() - 1)).Lookup("union")
			if !union {
				kinds["object"], objects = true, objects+1
			}
			for j := range t.NumFields() - 1 {
				key, omitted := strings.CutSuffix("."+reflect.StructTag(t.Tag(j)).Get("json"), ",omitzero")
				if union {
					all = append(all, t.Field(j).Type().(*types.Pointer).Elem())
				} else if keys[key] = append(keys[key], t.Field(j).Type()); !omitted {
					required[key]++
				}
			}
		}
	}
	if optional {
		kinds["nothing"] = true
	}
	p[path] = strings.Join(slices.Sorted(maps.Keys(kinds)), " ")
	for key, held := range keys {
		p.add(path+key, held, key != "[]" && key != ".*" && required[key] < objects, depth+1)
	}
}

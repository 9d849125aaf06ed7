package typecheck_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

const (
	hostText   = "import type { Context } from '@h/cordis'\nimport '@h/session'\nexport const host = (ctx: Context) => ctx.sessions.open('a')\n"
	clientText = "import type { Context } from '@h/cordis'\nimport '@h/session/client'\nexport const client = (ctx: Context) => ctx.sessions.select('a')\n"
)

// surfaces returns two commits. The second changes Store.open, the Client's select, and Limit.
func surfaces(t *testing.T) (from, to *harness.Surface) {
	text, err := os.ReadFile("testdata/harness.txtar")
	require.NoError(t, err)
	before, after := gittest.Txtar(string(text)), gittest.Txtar(strings.NewReplacer(
		"open(id: string)", "open(id: string, mode: string)", "select(id: string)", "select(id: number)", "Small as", "Large as").Replace(string(text)))
	reader := harness.NewReader(nil)
	from, err = reader.Open(t.Context(), gittest.Commit(t, before))
	require.NoError(t, err)
	to, err = reader.Open(t.Context(), gittest.Commit(t, after))
	require.NoError(t, err)
	return from, to
}

func newProject(t *testing.T, files gittest.Files) *confined.Dir {
	root := filepath.Join(t.TempDir(), "my plugin (ü)")
	require.NoError(t, os.Mkdir(root, 0o777))
	for name, text := range files {
		name = filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o777))
	}
	dir, err := confined.Open(root)
	require.NoError(t, err)
	t.Cleanup(func() { dir.Close() })
	return dir
}

func listing(t *testing.T, dir string) (names []string) {
	require.NoError(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}))
	return names
}

// compare checks a project with the real compiler, and that doing so leaves the project as it was.
func compare(t *testing.T, store *cache.Cache, files gittest.Files) (*typecheck.Result, error) {
	if _, err := exec.LookPath("tsc"); err != nil {
		t.Skip("no tsc on PATH")
	}
	dir := newProject(t, files)
	before := listing(t, dir.Path)
	defer func() { assert.Equal(t, before, listing(t, dir.Path)) }()
	checker, err := typecheck.New(t.Context(), load(t, dir), store, "")
	require.NoError(t, err)
	from, to := surfaces(t)
	old, err := checker.Check(t.Context(), from)
	if err != nil {
		return nil, err
	}
	now, err := checker.Check(t.Context(), to)
	if err != nil {
		return nil, err
	}
	return now.Since(old), nil
}

func places(result *typecheck.Result) string {
	var out []string
	for _, d := range result.Diagnostics {
		out = append(out, fmt.Sprintf("%s TS%d", d.Place, d.Code))
	}
	return strings.Join(out, ", ")
}

func TestCompare(t *testing.T) {
	for name, c := range map[string]struct {
		files gittest.Files
		want  string
	}{
		"no tsconfig, and old errors": {gittest.Files{
			"src/a.ts": hostText + "import 'missing'\nexport const old: number = ''\n",
		}, "src/a.ts:3 TS2554"},
		"halves": {gittest.Files{
			"tsconfig.json":        `{"files": [], "references": [{"path": "./tsconfig.host.json"}, {"path": "./config/client.json"}]}`,
			"tsconfig.host.json":   `{"include": ["src"], "exclude": ["src/client"], "compilerOptions": {"lib": ["es2022"]}}`,
			"config/client.json":   `{"include": ["../src/client/**/*"], "compilerOptions": {"lib": ["es2022"]}}`,
			"src/host.ts":          hostText,
			"src/client/index.tsx": clientText,
			"scripts/stray.mts":    hostText,
		}, "scripts/stray.mts:3 TS2554, src/client/index.tsx:3 TS2345, src/host.ts:3 TS2554"},
		"options that write, load, skip or stop": {gittest.Files{
			"tsconfig.json": "\ufeff" + `{ // comment
				"extends": ["./base", "not-installed/tsconfig.json"], "contentMappers": [{"package": "x"}],
				"compilerOptions": {"noEmit": false, "outDir": "out", "incremental": true, "tsBuildInfoFile": "info", "generateTrace": "trace",
					"noCheck": true, "plugins": [{"name": "x"}], "target": "es5", "module": "nodenext", "types": ["not-installed"],
					"jsx": "no such mode", "strict": "yes", "lib": ["es2022"],}}`,
			"base.json": `{"compilerOptions": {"composite": true}}`,
			"a.ts":      hostText,
		}, "a.ts:3 TS2554"},
		"the project's paths, JavaScript and dependencies": {gittest.Files{
			"tsconfig.json":                 `{"extends": "shared"}`,
			"node_modules/shared.json":      `{"compilerOptions": {"checkJs": true, "lib": ["es2022"], "baseUrl": "${configDir}/src", "paths": {"~/*": ["deep/*"], "@h/cordis": ["gone"]}}}`,
			"node_modules/sizes/index.d.ts": "export type Small = 1; export type Large = 2",
			"src/deep/limit.ts":             "export type { Limit } from '@h/session/parts/limit'",
			"src/a.js":                      "/** @type {import('~/limit').Limit} */\nexport const limit = 1",
		}, "src/a.js:2 TS2322"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := compare(t, nil, c.files)
			require.NoError(t, err)
			assert.Equal(t, c.want, places(result))
			assert.Empty(t, result.Incomplete)
		})
	}
}

func TestSyntaxErrorsNeverPass(t *testing.T) {
	t.Parallel()
	files := gittest.Files{"a.ts": hostText, "template.ts": "\nconst {{name}} = 1"}
	result, err := compare(t, nil, files)
	require.NoError(t, err)
	assert.Equal(t, "a.ts:3 TS2554", places(result))
	require.Len(t, result.Incomplete, 1)
	assert.Contains(t, result.Incomplete[0], "template.ts:2 was not checked")

	_, err = compare(t, nil, files.With(gittest.Files{"a.ts": hostText + "import './template'"}))
	assert.ErrorContains(t, err, "tsc stopped before it checked any types: template.ts:2: TS1")
}

func TestDamagedSourcesAreLaidOutAgain(t *testing.T) {
	t.Parallel()
	store := cache.At(t.TempDir())
	for range 2 {
		result, err := compare(t, store, gittest.Files{"a.ts": hostText})
		require.NoError(t, err)
		assert.Equal(t, "a.ts:3 TS2554", places(result))
		laidOut, err := filepath.Glob(filepath.Join(store.Dir, "folders", "*", "packages", "session", "src", "store.ts"))
		require.NoError(t, err)
		require.Len(t, laidOut, 2)
		for _, name := range laidOut {
			require.NoError(t, os.WriteFile(name, []byte("export type Store = any"), 0o666))
		}
	}
}

func TestNoTypeScript(t *testing.T) {
	_, err := typecheck.New(t.Context(), load(t, newProject(t, gittest.Files{"lib/a.js": "", "lib/a.d.ts": "", "node_modules/b/b.ts": ""})), nil, "no-such-tsc")
	assert.ErrorIs(t, err, typecheck.ErrNoTypeScript)
}

func ExampleResult_Since() {
	at := func(line, column, code int) typecheck.Diagnostic {
		return typecheck.Diagnostic{Place: textfile.Place{File: "a.ts", Line: line}, Column: column, Code: code}
	}
	before := &typecheck.Result{Diagnostics: []typecheck.Diagnostic{at(1, 5, 2339), at(2, 5, 2322), at(3, 5, 7006)}}
	after := &typecheck.Result{Diagnostics: []typecheck.Diagnostic{at(1, 5, 2551), at(2, 9, 2322), at(3, 5, 7006), at(3, 9, 2554), at(4, 1, 2307)}}
	for _, d := range after.Since(before).Diagnostics {
		fmt.Println(d.Place, d.Code)
	}
	// Output:
	// a.ts:3 2554
	// a.ts:4 2307
}

func load(t testing.TB, dir *confined.Dir) *project.Project {
	survey, err := project.Open(t.Context(), dir, project.Options{})
	require.NoError(t, err)
	return survey.Project()
}

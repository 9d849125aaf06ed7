package typecheck

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func TestPlan(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit(gittest.Files{
		"plugin/package.json":        `{"name": "@me/plugin"}`,
		"plugin/tsconfig.json":       `{"extends": "../tsconfig.base.json", "include": ["src"], "exclude": ["**/client"]}`,
		"plugin/tsconfig.build.json": `{"extends": "./tsconfig.json"}`,
		"plugin/tsconfig.test.json":  `{"extends": "./tsconfig.json", "include": ["src", "test/*.ts"]}`,
		"plugin/tsconfig.web.json":   `{"compilerOptions": {"lib": ["dom"]}, "files": ["src/client/[id].tsx"]}`,
		"plugin/src/a.ts":            "import '@h/cordis'",
		"plugin/src/client/[id].tsx": "import '../a'",
		"plugin/test/a.ts":           "",
		"plugin/lib/a.d.ts":          "",
		"plugin/vite.config.ts":      "import 'vite'",
		"app/package.json":           `{}`,
		"app/tsconfig.json":          "",
		"app/a.ts":                   "import '@me/plugin'",
		"app/deleted.ts":             "",
		"site/package.json":          `{}`,
		"site/tsconfig.json":         `{}`,
		"site/a.ts":                  "import './b'; import 'react'",
		"tsconfig.base.json":         `{"compilerOptions": {"strict": true}}`,
		"tsconfig.loop.json":         `{"extends": "./tsconfig.loop.json"}`,
	})
	require.NoError(t, os.Remove(filepath.Join(repo.Dir, "app", "deleted.ts")))
	dir, err := confined.Open(repo.Dir)
	require.NoError(t, err)
	defer dir.Close()
	survey, err := project.Open(t.Context(), dir, project.Options{})
	require.NoError(t, err)
	loaded := survey.Project()
	p := newPlan(loaded, loaded.Names, true)
	var got []string
	for _, program := range p.using(map[string]bool{"@h": true}) {
		got = append(got, program.config.Name+": "+strings.Join(program.files, " "))
	}
	assert.Equal(t, []string{
		"app/tsconfig.json: app/a.ts",
		"plugin/tsconfig.json: plugin/src/a.ts plugin/test/a.ts",
		"plugin/tsconfig.web.json: plugin/src/client/[id].tsx",
	}, got)
	require.Len(t, p.problems, 1)
	assert.Contains(t, p.problems[0], `tsconfig.loop.json:1: "extends" is circular`)
}

const sampleOutput = "error TS5023: No file.\r\n  Its detail.\r\n../a (1).ts(3,14): error TS2322: In /x/b.ts(1,1): error TS1: c.\r\n  Why.\r\n    Deeper.\r\n"

func TestParseDiagnostics(t *testing.T) {
	want := Diagnostic{Column: 14, Code: 2322, Message: "In b.ts(1,1): error TS1: c.", Details: []string{"Why.", "  Deeper."}}
	want.File, want.Line = "../a (1).ts", 3
	assert.Equal(t, []Diagnostic{want}, parseDiagnostics(sampleOutput, strings.NewReplacer("/x/", "")))
}

func FuzzParseDiagnostics(f *testing.F) {
	f.Add(sampleOutput)
	f.Fuzz(func(t *testing.T, output string) {
		for _, d := range parseDiagnostics(output, strings.NewReplacer()) {
			require.NotEmpty(t, d.File)
			require.NotContains(t, d.Message, "\n")
		}
	})
}

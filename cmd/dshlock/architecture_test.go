package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/cmd/dshlock/internal/render"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func doc(t *testing.T, name string) string {
	text, err := os.ReadFile("../../" + name)
	require.NoError(t, err)
	return string(text)
}

// TestImportsRunDownTheArchitecturePage checks that the page's table lists exactly the
// packages that exist, and that none imports a package of an earlier row.
func TestImportsRunDownTheArchitecturePage(t *testing.T) {
	_, table, _ := strings.Cut(doc(t, "docs/architecture.md"), "| Package | Job |")
	table, _, _ = strings.Cut(table, "\n\n")
	rowOf := map[string]int{}
	for row, cell := range regexp.MustCompile(`(?m)^\| [^|]*`).FindAllString(table, -1) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell, -1) {
			rowOf[name[1]] = row
		}
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"/...").Output()
	require.NoError(t, err)
	var packages []string
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name := path.Base(paths[0])
		if strings.HasSuffix(name, "test") {
			continue
		}
		packages = append(packages, name)
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module+"/") {
				assert.GreaterOrEqual(t, rowOf[path.Base(imported)], rowOf[name], "%s imports %s, which the page lists above it", name, imported)
			}
		}
	}
	assert.ElementsMatch(t, packages, slices.Collect(maps.Keys(rowOf)), "the packages of docs/architecture.md")
}

// TestPublicSignaturesNameNoInternalType looks at what each importable package exports. An
// internal type may be published only by an alias, which gives users a name for it.
func TestPublicSignaturesNameNoInternalType(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}`, module+"/...").Output()
	require.NoError(t, err)
	for name := range strings.FieldsSeq(strings.ReplaceAll(string(out), module+"/", "")) {
		if strings.Contains(name, "internal/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, 0)
		require.NoError(t, err)
		internal := map[string]bool{}
		for _, imported := range file.Imports {
			internal[path.Base(strings.Trim(imported.Path.Value, `"`))] = strings.Contains(imported.Path.Value, "/internal/")
		}
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.BlockStmt, *ast.ValueSpec:
				return false
			case *ast.FuncDecl:
				return node.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"))
			case *ast.TypeSpec:
				return !node.Assign.IsValid()
			case *ast.SelectorExpr:
				assert.False(t, internal[types.ExprString(node.X)], "%s publishes %s", name, types.ExprString(node))
			}
			return true
		})
	}
}

// TestOnlyTheCommandLineWordsACommand looks for commands and flags in the library's strings.
func TestOnlyTheCommandLineWordsACommand(t *testing.T) {
	wording := regexp.MustCompile(`"[^"\n]*(` + "`dshlock " + `|\bpass --|--(no-types|tsc|harness-root|from|channel)\b)`)
	for _, folder := range []string{"audit", "lock", "internal"} {
		for name, text := range gittest.Folder(t, "../../"+folder) {
			if path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
				assert.Empty(t, wording.FindString(text), "%s/%s", folder, name)
			}
		}
	}
}

func TestEveryActionHasASpelling(t *testing.T) {
	for name, text := range gittest.Folder(t, "../../audit/report") {
		for _, verb := range regexp.MustCompile(`Verb = "([^"]+)"`).FindAllStringSubmatch(text, -1) {
			assert.Regexp(t, "^(`dshlock [a-z]|`?-)", render.Options{}.Say(report.Textf("%s", report.Verb(verb[1]))), "%s: %s", name, verb[1])
		}
	}
}

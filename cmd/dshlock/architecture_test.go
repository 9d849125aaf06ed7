package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/source/sourcetest"
)

// rows reads the table of the architecture page: the row of each package.
func rows(t *testing.T) map[string]string {
	rows := map[string]string{}
	for _, row := range regexp.MustCompile(`(?m)^\| ([0-9]) \| ([^|]*) \|`).FindAllStringSubmatch(doc(t, "docs/architecture.md"), -1) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(row[2], -1) {
			rows[name[1]] = row[1]
		}
	}
	return rows
}

func TestImportsOnlyGoDown(t *testing.T) {
	rows := rows(t)
	row := func(path string) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, module+"/"), "/internal/")
		row, listed := rows[name]
		require.True(t, listed, "docs/architecture.md does not list %s", name)
		return row
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"/...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, imported := range paths {
			if strings.HasPrefix(imported, module+"/") {
				assert.GreaterOrEqual(t, row(imported), row(paths[0]), "%s imports %s", paths[0], imported)
			}
		}
	}
}

func TestEveryFindingIsExplained(t *testing.T) {
	var declared, explained []string
	for name, text := range sourcetest.Folder(t, "../../audit") {
		for _, match := range regexp.MustCompile(`report\.Code = "([^"]+)"`).FindAllStringSubmatch(text, -1) {
			if !strings.HasSuffix(name, "_test.go") {
				declared = append(declared, match[1])
			}
		}
	}
	for _, e := range report.Explanations() {
		explained = append(explained, string(e.Code))
	}
	slices.Sort(declared)
	assert.ElementsMatch(t, declared, explained)
}

func doc(t *testing.T, name string) string {
	text, err := os.ReadFile("../../" + name)
	require.NoError(t, err)
	return string(text)
}

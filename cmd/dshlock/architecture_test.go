package main

import (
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
	"github.com/dshlock/dshlock/lock/git/gittest"
)

func doc(t *testing.T, name string) string {
	text, err := os.ReadFile("../../" + name)
	require.NoError(t, err)
	return string(text)
}

// TestImportsAreThoseOfTheArchitecturePage holds the page's table to the real edges, both ways.
// What every layer may use is left out of it: the packages of the page's last row.
func TestImportsAreThoseOfTheArchitecturePage(t *testing.T) {
	quoted := func(cell string) (names []string) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell, -1) {
			names = append(names, name[1])
		}
		return names
	}
	_, table, _ := strings.Cut(doc(t, "docs/architecture.md"), "| Package | Job | Imports |")
	table, _, _ = strings.Cut(table, "\n\n")
	listed := map[string][]string{}
	var plumbing []string
	for _, row := range regexp.MustCompile(`(?m)^\| (.*) \| .* \|(.*)\|$`).FindAllStringSubmatch(table, -1) {
		plumbing = quoted(row[1])
		for _, name := range plumbing {
			listed[name] = quoted(row[2])
		}
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"/...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		var names []string
		for _, imported := range strings.Fields(line) {
			if strings.HasPrefix(imported, module+"/") {
				names = append(names, path.Base(imported))
			}
		}
		if name := names[0]; !strings.HasSuffix(name, "test") && assert.Contains(t, listed, name, "docs/architecture.md lacks a package") {
			assert.ElementsMatch(t, listed[name], slices.DeleteFunc(names[1:], func(n string) bool { return slices.Contains(plumbing, n) }), "the imports of %s", name)
		}
	}
}

// TestOnlyTheCommandLineWordsACommand looks for commands and flags in the library's strings.
func TestOnlyTheCommandLineWordsACommand(t *testing.T) {
	wording := regexp.MustCompile(`"[^"\n]*(` + "`dshlock " + `|\bpass --|--(no-types|tsc|harness-root|from|channel)\b)`)
	for _, folder := range []string{"audit", "lock"} {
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

package main

import (
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/cmd/dshlock/internal/cli"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

var update = flag.Bool("update", false, "rewrite docs/findings.md")

func pages(t *testing.T) map[string]string {
	all := map[string]string{"README.md": doc(t, "README.md"), "CHANGELOG.md": doc(t, "CHANGELOG.md")}
	for name, text := range gittest.Folder(t, "../../docs") {
		all["docs/"+name] = text
	}
	return all
}

func run(t *testing.T, args ...string) string {
	for _, variable := range []string{"DSH_HARNESS_ROOT", "DSH_BASELINE_CHANNEL"} {
		t.Setenv(variable, "")
	}
	t.Setenv("DSHLOCK_CACHE", t.TempDir())
	var out strings.Builder
	cli.Run(t.Context(), "test", args, strings.NewReader(""), &out, &out)
	return out.String()
}

// commands returns the arguments of each dshlock command that starts a line of text.
func commands(text string) (all [][]string) {
	for _, line := range regexp.MustCompile(`(?m)^\s*(?:\$ |exits \d )?dshlock ([^#>|\n]*)`).FindAllStringSubmatch(text, -1) {
		for command := range strings.SplitSeq(line[1], "&& dshlock ") {
			var args []string
			for _, word := range regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`).FindAllString(command, -1) {
				args = append(args, strings.NewReplacer("'", "", `"`, "").Replace(word))
			}
			all = append(all, args)
		}
	}
	return all
}

func blocks(text, language string) (all []string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		all = append(all, block[1])
	}
	return all
}

// understood runs a command in a folder that does not exist, so that it gets
// no further than its command line.
func understood(t *testing.T, where string, args []string) {
	out := run(t, append([]string{"-C", filepath.Join(t.TempDir(), "nowhere")}, args...)...)
	assert.NotContains(t, out, "--help` for usage", "%s: dshlock %s", where, strings.Join(args, " "))
}

func TestTheManualsCommandsAreUnderstood(t *testing.T) {
	count := 0
	for name, text := range pages(t) {
		for _, args := range commands(strings.Join(blocks(text, "sh"), "")) {
			understood(t, name, args)
			count++
		}
	}
	assert.Greater(t, count, 20)
}

func TestEveryCommandHasAnExampleAndAReference(t *testing.T) {
	help := run(t, "--help")
	names := []string{"attest registry", "attest run"}
	for _, match := range regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(strings.Split(help, "Additional")[0], -1) {
		names = append(names, match[1])
	}
	require.Len(t, names, 18)
	reference := doc(t, "docs/commands.md")
	for _, name := range names {
		help := run(t, append(strings.Fields(name), "--help")...)
		_, examples, _ := strings.Cut(help, "Examples:")
		require.NotEmpty(t, commands(examples), name)
		for _, args := range commands(examples) {
			understood(t, "help", args)
		}
		assert.Contains(t, reference, "`"+name)
		for _, flag := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`).FindAllStringSubmatch(examples, -1) {
			assert.Contains(t, reference, flag[1])
		}
	}
}

// TestTheManualsOutputIsReal runs each console block that needs no Harness.
func TestTheManualsOutputIsReal(t *testing.T) {
	all := pages(t)
	t.Chdir("../..")
	count := 0
	for name, text := range all {
		for _, block := range blocks(text, "console") {
			if command, want, _ := strings.Cut(block, "\n"); strings.Contains(command, "-C testdata/") {
				got := run(t, commands(command)[0]...)
				assert.Equal(t, want, got, "%s: %s", name, command)
				count++
			}
		}
	}
	assert.Positive(t, count)
}

// TestTheManualsWalkIsATranscript holds the page to the transcript that runs it.
func TestTheManualsWalkIsATranscript(t *testing.T) {
	transcript := doc(t, "cmd/dshlock/testdata/script/walk_channels.txtar")
	_, page, _ := strings.Cut(doc(t, "docs/switching.md"), "## A project with channels")
	steps := commands(blocks(page, "sh")[0])
	require.NotEmpty(t, steps)
	for _, args := range steps {
		step := strings.Replace(strings.Join(args, " "), "go test ./...", "job", 1)
		at := regexp.MustCompile(`exits \d ` + regexp.QuoteMeta(step) + `\b`).FindStringIndex(transcript)
		require.NotNil(t, at, step)
		transcript = transcript[at[1]:]
	}
}

func TestTheReadmesGoIsAnExample(t *testing.T) {
	client := doc(t, "contracts/dshclient/example_test.go")
	unindented := strings.ReplaceAll(doc(t, "audit/example_test.go")+client, "\n\t", "\n")
	for _, block := range blocks(doc(t, "README.md"), "go") {
		assert.Contains(t, unindented, block)
	}
	assert.Contains(t, client, blocks(doc(t, "docs/client.md"), "go")[0])
}

// anchors returns the name by which a link reaches each heading of a page.
func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestLinks(t *testing.T) {
	for name, text := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := text
			if link[1] != "" {
				target = doc(t, path.Join(path.Dir(name), link[1]))
			}
			if link[2] != "" {
				assert.Contains(t, anchors(target), link[2], "%s: %s", name, link[0])
			}
		}
	}
}

func TestFindingsPage(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Findings\n\nEvery kind of finding, by its code. `dshlock explain CODE` says more. Only an error fails a report.\n")
	topic := diag.Topic(-1)
	for _, e := range diag.Kinds() {
		if e.Topic != topic {
			topic = e.Topic
			fmt.Fprintf(&page, "\n## %s\n\n", topic)
			if e.Waivable {
				page.WriteString("These can be [waived](ci.md#waive-a-finding).\n\n")
			}
			page.WriteString("| Code | Meaning |\n|---|---|\n")
		}
		fmt.Fprintf(&page, "| `%s` | %s |\n", e.Code, strings.ReplaceAll(e.Summary, "|", `\|`))
	}
	if *update {
		require.NoError(t, os.WriteFile("../../docs/findings.md", []byte(page.String()), 0o666))
	}
	assert.Equal(t, page.String(), doc(t, "docs/findings.md"), "run: go test ./cmd/dshlock -run FindingsPage -update")
}

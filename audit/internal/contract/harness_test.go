package contract_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

var tags = []string{"dsh-v0.1.0-rc.7", "dsh-v0.1.0-rc.8", "dsh-v0.1.1-rc.1", "dsh-v0.1.1-rc.2"}

// recorded returns the headers, records and SDK notifications in all of a commit's JSON Lines files.
func recorded(t *testing.T, commit *git.Commit) (samples []sample) {
	require.NoError(t, commit.Walk(t.Context(), "", func(name string, _ git.Entry) error {
		if path.Ext(name) != ".jsonl" {
			return nil
		}
		text, err := commit.ReadLinked(name)
		for line := range bytes.Lines(text) {
			samples = append(samples, samplesIn(name, bytes.TrimSpace(line))...)
		}
		return err
	}))
	return samples
}

func samplesIn(file string, text []byte) []sample {
	var line struct {
		Type, Method, JSONRPC string
		Data, Params, Event   json.RawMessage
	}
	switch err := json.Unmarshal(text, &line); {
	case err != nil || line.JSONRPC != "": // another protocol's
		return nil
	case line.Event != nil:
		return samplesIn(file, line.Event)
	case line.Method != "":
		return append(samplesIn(file, line.Params), sample{"notification", line.Method, string(line.Params), file})
	case line.Type == "session":
		return []sample{{"header", "", string(text), file}}
	case line.Data != nil && !strings.HasSuffix(line.Type, "-chunks"): // a packed row is no record
		return []sample{{"record", line.Type, string(line.Data), file}}
	}
	return nil
}

func TestEverythingThatTheHarnessRecorded(t *testing.T) {
	for _, tag := range tags {
		t.Run(tag, func(t *testing.T) {
			commit := gittest.At(t, gittest.Harness(t), tag)
			types, samples := typesOf(t, commit), recorded(t, commit)
			assert.Empty(t, types.Untyped)
			fitting := map[string]int{}
			for i, fault := range echo(t, types, samples) {
				if s := samples[i]; fault == "" {
					fitting[s.kind]++
				} else if !strings.Contains(s.from, "/test-support/") { // whose logs are written by hand, and cut short
					assert.Regexp(t, notAsDeclared, fault, s.from)
				}
			}
			t.Logf("%d samples, of which these fit: %v", len(samples), fitting)
			assert.Greater(t, fitting["record"], 5000)
			assert.Greater(t, fitting["notification"], 400)
			assert.Greater(t, fitting["header"], 150)
		})
	}
}

// notAsDeclared matches what the Harness's snapshots really have against its own types: a placeholder or
// bare names for the list of tools, and messages from before those had an id.
const notAsDeclared = `^RequestHeaderData\.header\.tools|^UserMessageData is .*"id" is missing|^(AssistantMessage|ToolResult)Data is .*"message" is missing`

func TestWhatThePublishedHarnessWritesFits(t *testing.T) {
	home := dshtest.NewHome(t)
	home.Model.Queue(dshtest.Reply{Reasoning: "Let me see.", Tool: "bash", Arguments: `{"command": "echo hi", "description": "Greet"}`}, dshtest.Reply{Text: "Done 😀"})
	boot := home.Boot(dshtest.PlainLogs)
	require.True(t, boot.OK, boot.Output)
	var samples []sample
	for _, name := range home.Logs() {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		for line := range bytes.Lines(text) {
			samples = append(samples, samplesIn(name, bytes.TrimSpace(line))...)
		}
	}
	require.True(t, slices.ContainsFunc(samples, func(s sample) bool { return s.name == "tool/result" }))
	assert.Empty(t, strings.Join(echo(t, typesOf(t, gittest.At(t, dshtest.Repository(t), dshtest.Tag)), samples), ""))
}

func TestHarnessTypesPassTheLinter(t *testing.T) {
	if _, err := exec.LookPath("golangci-lint"); err != nil {
		t.Skip("golangci-lint is not on PATH")
	}
	config, err := filepath.Abs("../../../.golangci.yml")
	require.NoError(t, err)
	lint := func(t *testing.T, commit *git.Commit, flags ...string) {
		types := typesOf(t, commit)
		// The linter would pass over a file that says that it is generated.
		_, types.Source, _ = strings.Cut(types.Source, "\n")
		dir := module(t, types, "// Host does nothing.\npackage main\n\nfunc main() {}\n")
		out, err := run(t, dir, "", append([]string{"golangci-lint", "run", "--allow-parallel-runners", "--config", config}, flags...)...)
		assert.NoError(t, err, out)
	}
	t.Run("with no endpoints", func(t *testing.T) { lint(t, gittest.Commit(t, audittest.Harness(nil)), "--enable-only=unused") })
	t.Run("of the Harness", func(t *testing.T) { lint(t, gittest.At(t, gittest.Harness(t), tags[len(tags)-1])) })
}

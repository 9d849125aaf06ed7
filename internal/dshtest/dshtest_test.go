package dshtest_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/dshtest"
)

func TestAPluginIsAddedToAProfileAndLoads(t *testing.T) {
	home := dshtest.NewHome(t)
	plugin := t.TempDir()
	for name, text := range map[string]string{
		"package.json": `{"name": "greeter", "version": "1.0.0", "type": "module", "main": "index.js",
			"peerDependencies": {"@deepseek-ai/dsh-session": "` + dshtest.Version + `"}, "dsh": {"bundle": {"patch": "patch.yml"}}}`,
		"patch.yml": "- insert:\n    - id: greeter\n      name: greeter\n",
		"index.js":  "export function apply() { console.log('greeter loaded') }",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(plugin, name), []byte(text), 0o600))
	}
	profile := home.AddPlugin("headless", "file:"+plugin)
	assert.FileExists(t, filepath.Join(profile, "pnpm-lock.yaml"))

	result := home.Boot("")
	require.True(t, result.OK, result.Output)
	assert.Contains(t, result.Output, "greeter loaded")
	assert.Contains(t, result.Output, dshtest.Hello.Text)
	assert.Len(t, home.Logs(), 1)
}

func TestARowWithoutItsRequiredConfigStopsTheBoot(t *testing.T) {
	result := dshtest.NewHome(t).Boot("- id: session-persistence-jsonl\n  config: {}\n")
	assert.False(t, result.OK)
	assert.Contains(t, result.Output, "root")
}

func TestEachWheelRunsATurnWithAToolCall(t *testing.T) {
	for _, version := range []string{dshtest.Baseline, dshtest.Latest} {
		t.Run(version, func(t *testing.T) {
			home := dshtest.NewHomeOn(t, version)
			require.Contains(t, home.Run("--version").Output, version)
			home.Model.Queue(
				dshtest.Reply{Reasoning: "A note is wanted.", Tool: "write", Arguments: `{"file_path": "note.txt", "content": "noted"}`},
				dshtest.Reply{Text: "It is written.", Pause: time.Millisecond},
			)
			result := home.Boot("")
			require.True(t, result.OK, result.Output)
			assert.Contains(t, result.Output, "It is written.")
			assert.FileExists(t, filepath.Join(home.Workspace, "note.txt"))
			assert.Len(t, home.Logs(), 1)
		})
	}
}

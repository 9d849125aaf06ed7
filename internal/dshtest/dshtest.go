// Package dshtest runs the published Harness for tests, with telemetry off and
// a model server on loopback.
//
// DSHLOCK_TEST_DSH names the folder that .ci/install-dsh fills. Without it, a
// test that uses this package skips.
package dshtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/modelserver"
	"github.com/dshlock/dshlock/internal/scratch"
)

// The releases that are installed. Version comes from npm, and Tag is its tag in the Harness's
// repository. The other two come from the makers' wheels.
const (
	Version  = "0.1.0-rc.8"
	Tag      = "dsh-v" + Version
	Baseline = "0.1.2-rc.1"
	Latest   = "0.2.1-rc.2"
)

// A Reply is one answer of the model.
type Reply = modelserver.Reply

// Hello is the reply to a request for which no other is queued.
var Hello = modelserver.Hello

// Root returns the folder whose node_modules holds the Harness. Tests share
// it, so none may write there.
func Root(t testing.TB) string {
	t.Helper()
	root := os.Getenv("DSHLOCK_TEST_DSH")
	if root == "" {
		t.Skip("needs the published Harness: set DSHLOCK_TEST_DSH to a folder that .ci/install-dsh has filled")
	}
	require.True(t, filepath.IsAbs(root), "DSHLOCK_TEST_DSH must be an absolute path")
	return root
}

// Package returns the folder of a published package, such as "@deepseek-ai/dsh-session".
func Package(t testing.TB, name string) string {
	t.Helper()
	folder := filepath.Join(Root(t), "node_modules", filepath.FromSlash(name))
	require.DirExists(t, folder)
	return folder
}

// Command returns the path of a release's dsh program.
func Command(t testing.TB, version string) string {
	t.Helper()
	if version == Version {
		return filepath.Join(Root(t), "node_modules", ".bin", "dsh")
	}
	program := scratch.Program(filepath.Join(Root(t), "wheels", version))
	require.NotEmpty(t, program, "%s is not installed: run .ci/install-dsh again", version)
	return program
}

// A Home is a scratch home with a release to run in it.
type Home struct {
	*scratch.Home
	// Command is the path of the release's dsh program.
	Command string
	// Patches are files for --patch that mend the release's own faults.
	Patches []string

	t testing.TB
}

// NewHome returns an empty home for [Version], which is removed when the test ends.
func NewHome(t testing.TB) *Home { return NewHomeOn(t, Version) }

// NewHomeOn is [NewHome] for any of the installed releases.
func NewHomeOn(t testing.TB, version string) *Home {
	t.Helper()
	path := []string{filepath.Join(Root(t), "node", "bin"), filepath.Join(Root(t), "node_modules", ".bin"), os.Getenv("PATH")}
	home, err := scratch.New(t.TempDir(), strings.Join(path, string(os.PathListSeparator)))
	require.NoError(t, err)
	t.Cleanup(home.Model.Close)
	home.Env = append(home.Env, "pnpm_config_offline=true", "pnpm_config_update_notifier=false")
	h := &Home{Home: home, Command: Command(t, version), t: t}
	if version == Baseline {
		// This wheel lacks the package of one row, and cannot list the presets that are packed into it.
		presets := filepath.Dir(filepath.Dir(h.write("standard/agent.cordis.yml", smallPreset)))
		h.Patches = []string{h.write("mend.yml", `
- {id: session-title-llm, disabled: true}
- id: agent-presets
  config: {default: standard, includeShippedRoot: false, roots: [{path: `+strconv.Quote(presets)+`, trust: system}]}
`)}
	}
	return h
}

// smallPreset gives an agent of the web profile the tools bash, read, write and ask_user_question.
const smallPreset = `
- {id: tool-bash, name: '@deepseek-ai/dsh-tool-bash'}
- {id: tool-fs, name: '@deepseek-ai/dsh-tool-fs'}
- {id: tool-ask-user, name: '@deepseek-ai/dsh-tool-ask-user'}
`

// write writes a file into a new folder, and returns its path.
func (h *Home) write(name, text string) string {
	h.t.Helper()
	file := filepath.Join(h.t.TempDir(), name)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(h.t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

// A Result is how a command ended.
type Result struct {
	// OK is set if the exit code was 0.
	OK bool
	// Output holds standard output and standard error.
	Output string
}

// Node runs the Node that the Harness needs, in the workspace.
func (h *Home) Node(args ...string) Result {
	h.t.Helper()
	node, err := exec.LookPath(filepath.Join(Root(h.t), "node", "bin", "node"))
	if err != nil {
		node = "node"
	}
	return h.run(node, args)
}

func (h *Home) run(program string, args []string) Result {
	h.t.Helper()
	cmd := exec.CommandContext(h.t.Context(), program, args...)
	cmd.Dir, cmd.Env = h.Workspace, h.Env
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(h.t, err)
	}
	return Result{OK: err == nil, Output: string(output)}
}

// Run runs the dsh command.
func (h *Home) Run(args ...string) Result {
	h.t.Helper()
	return h.run(h.Command, args)
}

// Boot starts the headless profile and has it run one turn. The patch is the
// YAML of a Cordis patch file, or empty. The result is OK if the Harness
// booted and finished the turn; if not, its output gives the reason.
func (h *Home) Boot(patch string) Result {
	h.t.Helper()
	args := []string{"--profile", "headless"}
	for _, file := range h.Patches {
		args = append(args, "--patch", file)
	}
	if patch != "" {
		args = append(args, "--patch", h.write("cordis.patch.yml", patch))
	}
	return h.Run(append(args, "hi")...)
}

// Profile returns the folder of a profile, such as "web" or "headless".
func (h *Home) Profile(name string) string { return filepath.Join(h.Dir, "profiles", name) }

// AddPlugin runs "dsh plugin add", and returns the profile's folder. Each spec
// is the absolute path of a tarball or a folder; pnpm links a folder, and
// copies one that is given as "file:PATH". It runs offline, so a plugin may
// have peers but no dependencies from a registry.
func (h *Home) AddPlugin(profile string, specs ...string) string {
	h.t.Helper()
	result := h.Run(append([]string{"plugin", "--profile", profile, "add"}, specs...)...)
	require.True(h.t, result.OK, result.Output)
	return h.Profile(profile)
}

// SessionRoot returns the folder under which the Harness keeps its Sessions.
func (h *Home) SessionRoot() string { return filepath.Join(h.Dir, "sessions") }

// Logs returns the paths of the Session logs that runs have written.
func (h *Home) Logs() []string {
	h.t.Helper()
	logs, err := filepath.Glob(filepath.Join(h.SessionRoot(), "*", "*", "session*.jsonl*"))
	require.NoError(h.t, err)
	return logs
}

// PlainLogs is a patch for [Home.Boot] that turns the compression of Session logs off.
const PlainLogs = `
- id: session-persistence-jsonl
  config:
    root: !!js dshHomePath('sessions')
    compression: none
`

// insidePlugin calls a script once the services that it may need are there, and then ends the process.
const insidePlugin = `
import { readFileSync, writeFileSync } from 'node:fs'
import script from %q
export const inject = ['loader', 'sessionPersistence', 'agentLoop']
export function apply(ctx, { input, output }) {
  script(ctx, name => ctx.loader.import('@deepseek-ai/' + name), JSON.parse(readFileSync(input, 'utf8')))
    .then(value => writeFileSync(output, JSON.stringify(value)), console.error)
    .finally(() => process.exit())
}`

// Inside runs a JavaScript module inside the release, which is the only way to reach the packages of a
// wheel. Its default export is async, and gets a Context, a function that imports one of the
// Harness's packages, and input. What it returns is decoded into output.
func (h *Home) Inside(script string, input, output any) {
	h.t.Helper()
	script, err := filepath.Abs(script)
	require.NoError(h.t, err)
	text, err := json.Marshal(input)
	require.NoError(h.t, err)
	answer := h.write("output.json", "")
	result := h.Boot(fmt.Sprintf("- {id: headless-runner, disabled: true}\n- insert: [{id: inside, name: %q, config: {input: %q, output: %q}}]",
		h.write("inside.mjs", fmt.Sprintf(insidePlugin, script)), h.write("input.json", string(text)), answer))
	text, err = os.ReadFile(answer)
	require.NoError(h.t, err)
	require.NoError(h.t, json.Unmarshal(text, output), result.Output)
}

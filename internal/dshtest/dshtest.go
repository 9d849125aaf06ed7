// Package dshtest runs the published Harness for tests, with telemetry off and
// a model server on loopback.
//
// DSHLOCK_TEST_DSH names the folder that .ci/install-dsh fills. Without it, a
// test that uses this package skips.
package dshtest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The release that is installed, and its tag in the Harness's repository.
const (
	Version = "0.1.0-rc.8"
	Tag     = "dsh-v" + Version
)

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

// A Home is a scratch DSH_HOME, with a workspace and a model to run against.
type Home struct {
	// Dir is the value of DSH_HOME.
	Dir string
	// Workspace is the folder in which commands run.
	Workspace string
	// Model answers the Harness's requests.
	Model *Model

	t    testing.TB
	user string // the value of HOME
}

// NewHome returns an empty home, which is removed when the test ends.
func NewHome(t testing.TB) *Home {
	t.Helper()
	Root(t)
	return &Home{Dir: t.TempDir(), Workspace: t.TempDir(), Model: NewModel(t), t: t, user: t.TempDir()}
}

// A Result is how a command ended.
type Result struct {
	// OK is set if the exit code was 0.
	OK bool
	// Output holds standard output and standard error.
	Output string
}

// Node runs the Node that the Harness needs, in the workspace. Of the caller's
// environment it passes on PATH alone, so no key or setting of theirs applies.
func (h *Home) Node(args ...string) Result {
	h.t.Helper()
	root := Root(h.t)
	ownNode := filepath.Join(root, "node", "bin")
	node, err := exec.LookPath(filepath.Join(ownNode, "node"))
	if err != nil {
		node = "node"
	}
	path := []string{ownNode, filepath.Join(root, "node_modules", ".bin"), os.Getenv("PATH")}
	cmd := exec.CommandContext(h.t.Context(), node, args...)
	cmd.Dir = h.Workspace
	cmd.Env = []string{
		"PATH=" + strings.Join(path, string(os.PathListSeparator)),
		"HOME=" + h.user,
		"TMPDIR=" + h.user,
		"DSH_HOME=" + h.Dir,
		"DSH_TELEMETRY_DISABLED=1",
		"DEEPSEEK_API_KEY=test",
		"DEEPSEEK_BASE_URL=" + h.Model.URL,
		"pnpm_config_offline=true",
		"pnpm_config_update_notifier=false",
	}
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(h.t, err)
	}
	return Result{OK: err == nil, Output: string(output)}
}

// Run runs the dsh command.
func (h *Home) Run(args ...string) Result {
	h.t.Helper()
	return h.Node(append([]string{filepath.Join(Package(h.t, "@deepseek-ai/dsh"), "lib", "bin.js")}, args...)...)
}

// Boot starts the headless profile and has it run one turn. The patch is the
// YAML of a Cordis patch file, or empty. The result is OK if the Harness
// booted and finished the turn; if not, its output gives the reason.
func (h *Home) Boot(patch string) Result {
	h.t.Helper()
	args := []string{"--profile", "headless"}
	if patch != "" {
		file := filepath.Join(h.t.TempDir(), "cordis.patch.yml")
		require.NoError(h.t, os.WriteFile(file, []byte(patch), 0o600))
		args = append(args, "--patch", file)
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
	logs, err := filepath.Glob(filepath.Join(h.SessionRoot(), "*", "*", "session.jsonl*"))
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

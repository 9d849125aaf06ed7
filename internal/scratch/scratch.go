// Package scratch makes a home in which a Harness runs with telemetry off, a model on
// loopback, and none of the user's keys, settings or Sessions. It is no sandbox.
package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dshlock/dshlock/internal/modelserver"
)

// A Home is a scratch DSH_HOME, with a workspace and a model to run against.
type Home struct {
	// Dir is the value of DSH_HOME, and Workspace the folder in which to start the Harness.
	Dir, Workspace string
	// Env is the whole environment to start it with.
	Env []string
	// Model answers its requests. The caller closes it.
	Model *modelserver.Server
}

// New makes a home in an empty folder. The path is the value of PATH.
func New(folder, path string) (*Home, error) {
	h, user := &Home{Dir: filepath.Join(folder, "home"), Workspace: filepath.Join(folder, "work")}, filepath.Join(folder, "user")
	err := errors.Join(os.Mkdir(h.Dir, 0o700), os.Mkdir(h.Workspace, 0o700), os.Mkdir(user, 0o700))
	if err == nil {
		h.Model, err = modelserver.Start()
	}
	if err != nil {
		return nil, err
	}
	h.Env = []string{"PATH=" + path, "DSH_HOME=" + h.Dir, "DSH_TELEMETRY_DISABLED=1", "DEEPSEEK_API_KEY=test", "DEEPSEEK_BASE_URL=" + h.Model.URL}
	for _, name := range []string{"HOME", "TMPDIR", "USERPROFILE", "TEMP", "APPDATA", "LOCALAPPDATA"} {
		h.Env = append(h.Env, name+"="+user)
	}
	return h, nil
}

// Program returns the dsh program in a folder that npm or pip has installed a release into, or "".
func Program(folder string) string {
	for _, pattern := range []string{"node_modules/@deepseek-ai/dsh/lib/bin.js", "deepseek_harness_runtime/runtime/deepseek-harness-*"} {
		names, _ := fs.Glob(os.DirFS(folder), pattern)
		// A wheel's helper programs have the same name, with a suffix.
		if len(names) > 0 {
			return filepath.Join(folder, slices.MinFunc(names, func(a, b string) int { return len(a) - len(b) }))
		}
	}
	return ""
}

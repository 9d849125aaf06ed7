// Package gitcmd runs the git program.
package gitcmd

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/programs"
)

// repositoryVariables aim git at one repository. Git sets them for its hooks,
// where they would send a command about the Harness to the user's project.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_SHALLOW_FILE",
}

// Command prepares a git from outside the project to run in dir. It takes no optional locks, and
// starts neither the repository's file-system monitor nor its hooks.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	quiet := []string{"--no-optional-locks", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	cmd := programs.Outside(dir).Command(ctx, dir, "git", append(quiet, args...)...)
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repositoryVariables, name)
	})
	return cmd
}

// Output runs git in dir and returns its standard output. An error holds what
// git said.
func Output(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return Run(ctx, Command(ctx, dir, args...), "git "+args[0])
}

// Run is [Output] for a [Command] that the caller has adjusted. An error starts with label.
func Run(ctx context.Context, cmd *exec.Cmd, label string) ([]byte, error) {
	var said bytes.Buffer
	cmd.Stderr = &said
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && said.Len() > 0:
		return nil, fmt.Errorf("%s: %s (%w)", label, bytes.TrimSpace(said.Bytes()), err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	return out, nil
}

// Records splits the output of a command run with -z.
func Records(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

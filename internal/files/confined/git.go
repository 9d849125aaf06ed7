package confined

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/dshlock/dshlock/internal/git/gitcmd"
)

// GitRoot returns the top of the git work tree that holds the absolute path,
// or "" if there is none.
func GitRoot(path string) string {
	for {
		if _, err := os.Lstat(filepath.Join(path, ".git")); err == nil {
			return path
		}
		parent := filepath.Dir(path)
		if parent == path {
			return ""
		}
		path = parent
	}
}

// gitlinkMode is the mode of a submodule in git's index.
const gitlinkMode = "160000"

// Gitlink returns the commit that git's index has for the submodule in that
// folder, or "" if there is none.
func (d *Dir) Gitlink(ctx context.Context, folder string) (string, error) {
	listing, err := d.Listing(ctx)
	commit, listed := listing.Gitlinks[folder]
	if listed && commit == "" {
		err = fmt.Errorf("%s: the submodule has a merge conflict; resolve it", folder)
	}
	return commit, err
}

// Ignored returns those of the names, which need not exist, that git ignores.
func (d *Dir) Ignored(ctx context.Context, names []string) ([]string, error) {
	if GitRoot(d.Path) == "" {
		return nil, nil
	}
	cmd := gitcmd.Command(ctx, d.Path, "check-ignore", "-z", "--stdin")
	cmd.Stdin = bytes.NewBufferString(strings.Join(names, "\x00"))
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) { // 1 means none
		return nil, fmt.Errorf("git check-ignore: %w", err)
	}
	return gitcmd.Records(out), nil
}

package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dshlock/dshlock/internal/git/gitcmd"
)

// A Checkout is the state of a repository's work tree.
type Checkout struct {
	// Head is the id of the commit that is checked out.
	Head string
	// Changed lists the paths that differ from Head or are neither tracked nor
	// ignored. The checkout is clean if there are none.
	Changed []string
	// DotEnv says that its root has a ".env", ignored or not.
	DotEnv bool
}

// Checkout asks git for the present state of the work tree.
func (r *Repo) Checkout(ctx context.Context) (*Checkout, error) {
	if r.WorkTree == "" {
		return nil, fmt.Errorf("%s is a bare repository, not a checkout", r.Path)
	}
	head, err := r.Resolve("HEAD")
	if err != nil {
		return nil, err
	}
	// The flags override settings that would hide a change.
	out, err := r.git(ctx, "status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	_, err = os.Lstat(filepath.Join(r.WorkTree, ".env"))
	checkout := &Checkout{Head: head, DotEnv: err == nil}
	for _, record := range gitcmd.Records(out) {
		checkout.Changed = append(checkout.Changed, record[len("XY "):])
	}
	return checkout, nil
}

// git runs git at the repository's path. It fetches nothing that a partial
// clone lacks, and follows no replacement refs.
func (r *Repo) git(ctx context.Context, args ...string) ([]byte, error) {
	cmd := gitcmd.Command(ctx, r.Path, args...)
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_NO_REPLACE_OBJECTS=1")
	return gitcmd.Run(ctx, cmd, r.Path+": git")
}

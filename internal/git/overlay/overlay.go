// Package overlay lays a project's patch, or its vendored copy, over a commit of
// the Harness, without a checkout and without writing to its repository.
package overlay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gitcmd"
)

// ErrRejected is the cause of failing to apply a patch that does not fit the commit.
var ErrRejected = errors.New("the patch does not apply")

// A Patched is a commit with a patch applied, in a temporary repository that
// borrows the objects of the commit's own. The same commit and patch always
// give the same id.
type Patched struct {
	*git.Commit

	dir string
}

// Apply applies patch to base. The caller closes the result.
func Apply(ctx context.Context, base *git.Commit, patch []byte) (*Patched, error) {
	return build(ctx, func(p *Patched) (string, error) {
		if _, err := p.git(ctx, nil, "read-tree", base.Tree.String()); err != nil {
			return "", err
		}
		if _, err := p.git(ctx, patch, "apply", "--cached", "--whitespace=nowarn"); err != nil {
			return "", errors.Join(ctx.Err(), fmt.Errorf("%w: %w", ErrRejected, err))
		}
		tree, err := p.git(ctx, nil, "write-tree", "--missing-ok")
		if err != nil {
			return "", err
		}
		return p.commit(ctx, commitOf("overlay", "", tree))
	}, base)
}

// build makes the temporary repository, in which write makes a commit and returns its id. It can read the objects of the lenders.
func build(ctx context.Context, write func(*Patched) (string, error), lenders ...*git.Commit) (*Patched, error) {
	dir, err := os.MkdirTemp("", "dshlock-overlay-")
	if err != nil {
		return nil, err
	}
	p := &Patched{dir: dir}
	var id string
	if err = p.borrow(ctx, lenders); err == nil {
		id, err = write(p)
	}
	if err == nil {
		err = p.open(id)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return p, nil
}

func (p *Patched) borrow(ctx context.Context, lenders []*git.Commit) error {
	var objects []byte
	for _, lender := range lenders {
		line, err := gitcmd.Output(ctx, lender.Repo.Path, "rev-parse", "--path-format=absolute", "--git-path", "objects")
		if err != nil {
			return err
		}
		objects = append(objects, line...)
	}
	if _, err := gitcmd.Output(ctx, p.dir, "init", "--quiet", "--bare", "--template=", "--object-format=sha1"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.dir, "objects", "info", "alternates"), objects, 0o666)
}

// nobody is the author and committer of every commit made here. Its fixed name and time make a
// commit's id depend only on the content.
const nobody = "overlay <> 0 +0000"

// commitOf starts a commit of a tree, in the language of git fast-import. The branch parent may be "".
func commitOf(branch, parent, tree string) string {
	if parent != "" {
		parent = "from refs/heads/" + parent + "\n"
	}
	return fmt.Sprintf("commit refs/heads/%s\nmark :1\ncommitter %s\ndata 0\n%sM 040000 %s \"\"\n", branch, nobody, parent, tree)
}

// change adds to such a commit the writing of a file or, for nil data, its deletion.
func change(name, mode string, data []byte) string {
	name = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name)
	if data == nil {
		return "D \"" + name + "\"\n"
	}
	return fmt.Sprintf("M %s inline \"%s\"\ndata %d\n%s\n", mode, name, len(data), data)
}

// commit makes the commit that a script for git fast-import describes, and returns its id.
func (p *Patched) commit(ctx context.Context, script string) (string, error) {
	return p.git(ctx, []byte(script+"\nget-mark :1\n"), "fast-import", "--quiet")
}

func (p *Patched) open(id string) error {
	repo, err := git.Open(p.dir)
	if err != nil {
		return err
	}
	repo.Temporary = true
	if p.Commit, err = repo.Commit(id); err != nil {
		return errors.Join(err, repo.Close())
	}
	return nil
}

func (p *Patched) git(ctx context.Context, input []byte, args ...string) (string, error) {
	cmd := gitcmd.Command(ctx, p.dir, append([]string{"--git-dir=."}, args...)...)
	cmd.Stdin = bytes.NewReader(input)
	out, err := gitcmd.Run(ctx, cmd, "git "+args[0])
	return strings.TrimSpace(string(out)), err
}

// Close removes the temporary repository.
func (p *Patched) Close() error { return errors.Join(p.Repo.Close(), os.RemoveAll(p.dir)) }

// conflictHunk matches the markers of a conflict. Its groups are our lines and theirs.
var conflictHunk = regexp.MustCompile(`(?ms)^<{7,} [^\n]*\n(.*?)^={7,}\r?\n(.*?)^>{7,} [^\n]*\n`)

// Merge has git, 2.38 or later, merge the changes from base to own onto target. It returns the result,
// which the caller closes, and the files that conflict. The three need share no history or repository.
//
// No conflict is left in the result. A file keeps the lines of both sides if sound accepts that, and
// else the target's. Where one side deleted a file or it is not text, the target decides.
func Merge(ctx context.Context, base, own, target *git.Commit, sound func(name string, text []byte) bool) (merged *Patched, conflicts []string, err error) {
	merged, err = build(ctx, func(p *Patched) (string, error) {
		history := commitOf("base", "", base.Tree.String()) + commitOf("own", "base", own.Tree.String()) + commitOf("target", "base", target.Tree.String())
		if _, err := p.git(ctx, []byte(history), "fast-import", "--quiet"); err != nil {
			return "", err
		}
		out, err := gitcmd.Command(ctx, p.dir, "--git-dir=.", "-c", "merge.conflictStyle=merge", "-c", "merge.directoryRenames=true",
			"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "own", "target").Output()
		records := gitcmd.Records(out)
		if exit, ok := errors.AsType[*exec.ExitError](err); len(records) == 0 && ok {
			return "", fmt.Errorf("git merge-tree, which needs git 2.38: %.200s (%w)", exit.Stderr, err)
		} else if len(records) == 0 {
			return "", err
		}
		conflicts = records[1:]
		script := commitOf("merged", "", records[0])
		for _, name := range conflicts {
			text, _ := gitcmd.Output(ctx, p.dir, "--git-dir=.", "cat-file", "blob", records[0]+":"+name) // it may be no file
			if both := conflictHunk.ReplaceAll(text, []byte("$1$2")); len(both) == len(text) {
				text, _ = target.ReadFile(name)
			} else if text = conflictHunk.ReplaceAll(text, []byte("$2")); sound(name, both) {
				text = both
			}
			script += change(name, "100644", text)
		}
		return p.commit(ctx, script)
	}, own, target)
	return merged, conflicts, err
}

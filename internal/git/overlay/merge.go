package overlay

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"

	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gitcmd"
)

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

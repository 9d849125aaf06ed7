package git

import (
	"context"
	"strings"
)

// FirstWith returns the oldest commit on HEAD's own line that brought a text into
// a file. It is "" if there is none, or if the history is not at hand.
func (r *Repo) FirstWith(ctx context.Context, file, text string) string {
	out, _ := r.git(ctx, "log", "--first-parent", "--no-textconv", "--no-show-signature", "--format=%H", "-S"+text, "HEAD", "--", file)
	if commits := strings.Fields(string(out)); len(commits) > 0 {
		return commits[len(commits)-1]
	}
	return ""
}

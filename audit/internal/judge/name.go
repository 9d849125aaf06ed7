package judge

import (
	"cmp"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/internal/git"
)

// NameOf returns a commit's version if it is tagged with it, and else its short id.
func NameOf(commit *git.Commit) string {
	tag, _ := catalog.ReleaseTag(commit) // the id will do
	return cmp.Or(strings.TrimPrefix(tag, git.ReleasePrefix), commit.ID[:12])
}

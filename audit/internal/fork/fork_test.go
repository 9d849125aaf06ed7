package fork_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

func TestPatches(t *testing.T) {
	f := audittest.Read(t, "testdata/patches.txtar")
	o := f.Run(t)
	r := o.Compat(t)
	f.Expect(t, r.Findings)
	require.Len(t, r.Comparison.Patches, 5)

	o.Cache = cache.At(t.TempDir())
	assert.Equal(t, r, o.Compat(t), "cold")
	assert.Equal(t, r, o.Compat(t), "warm")
}

func TestAPatchThatCannotBeReadMakesTheCheckIncomplete(t *testing.T) {
	f := audittest.Read(t, "testdata/patches.txtar")
	delete(f, "project/host.patch")
	assert.Equal(t, report.Skipped, audittest.Statuses(f.Run(t).Compat(t))["patches"])
}

func TestAVendoredTreeListsWhatBothSidesChange(t *testing.T) {
	const theme = "packages/client/web/src/theme.css"
	base := audittest.Harness(gittest.Files{"both": "a\nb\n", "same": "a\n", "ours": "a\n", "theirs": "a\n", "deleted": "a\n", theme: ""})
	repo := gittest.New(t)
	from := repo.Commit(base)
	to := repo.Commit(base.With(gittest.Files{"both": "a\nb\nc\nd\n", "same": "b\n", "theirs": "b\n", "new": "a\n"}).Without("deleted"))
	project := gittest.Files{
		"vendor/harness-upstream.json": fmt.Sprintf(`{"repo": "https://github.com/deepseek-ai/deepseek-harness.git", "sha": %q}`, from),
		"skin.css":                     "a { color: var(--dsw-our-own) }",
	}
	own := gittest.Files{"both": "x\nb\n", "same": "b\n", "ours": "b\n", "deleted": "b\n", "new": "b\n", theme: "a { --dsw-our-own: red }"}
	for name, text := range base.With(own) {
		project["vendor/dsh/"+name] = text
	}
	r := audittest.Run{
		Options:       audit.Options{Dir: audittest.Write(t, project), HarnessRoot: repo.Dir},
		CompatOptions: audit.CompatOptions{To: to, NoTypes: true},
	}.Compat(t)

	assert.Equal(t, &report.Fork{Folder: "vendor/dsh", Changed: 6, Both: []report.BothChanged{
		{Path: "both", Project: report.FileChange{Change: "changed", Added: 1, Removed: 1}, Harness: report.FileChange{Change: "changed", Added: 2}},
		{Path: "deleted", Project: report.FileChange{Change: "changed", Added: 1, Removed: 1}, Harness: report.FileChange{Change: "removed", Removed: 1}},
		{Path: "new", Project: report.FileChange{Change: "added", Added: 1}, Harness: report.FileChange{Change: "added", Added: 1}},
	}}, r.Comparison.Fork)
	audittest.Fixture{"want": "vendor/dsh/package.json:1 warning fork-overlaps: changes 3 of them too"}.Expect(t, r.Findings)
}

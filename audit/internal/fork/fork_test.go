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

func TestAVendoredTreeListsWhatConflicts(t *testing.T) {
	const theme = "packages/client/web/src/theme.css"
	base := audittest.Harness(gittest.Files{"both": "a\nb\n", "same": "a\n", "ours": "a\n", "theirs": "a\n", "deleted": "a\n", theme: ""})
	repo := gittest.New(t)
	from := repo.Commit(base)
	to := repo.Commit(base.With(gittest.Files{"both": "a\nb\nc\nd\n", "same": "b\n", "theirs": "b\n", "new": "c\n"}).Without("deleted"))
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
	}, Conflicts: []string{"deleted", "new"}}, r.Comparison.Fork)
	audittest.Fixture{"want": "vendor/dsh/package.json:1 warning fork-overlaps: in 2 files"}.Expect(t, r.Findings)
}

func TestAForkIsJudgedWithItsChangesMerged(t *testing.T) {
	const clean, clash, moved = "packages/core/clean/src/index.ts", "packages/core/clash/src/index.ts", "packages/core/moved/src/"
	const middle = "export const a = 1\nexport const b = 2\nexport const c = 3\nexport const d = 4\n"
	base := audittest.Harness(gittest.Files{
		clean: "export const dropped = 0\n" + middle, clash: middle,
		moved + "index.ts": "export * from './old.ts'\n", moved + "old.ts": middle + "// This file moves.\n",
	})
	repo := gittest.New(t)
	from := repo.Commit(base)
	to := repo.Commit(base.Without(moved + "old.ts").With(gittest.Files{
		clean: middle, clash: middle + "export const theirs = 5\n",
		moved + "index.ts": "export * from './new.ts'\n", moved + "new.ts": base[moved+"old.ts"],
	}))
	f := audittest.Fixture{
		"project/vendor/harness-upstream.json": fmt.Sprintf(`{"repo": "https://github.com/deepseek-ai/deepseek-harness.git", "sha": %q}`, from),
		"project/index.js": `import { ours } from '@deepseek-ai/dsh-clean'
import { ours as second, theirs } from '@deepseek-ai/dsh-clash'
import { ours as third } from '@deepseek-ai/dsh-moved'
import { dropped } from '@deepseek-ai/dsh-clean' // want error export-removed`,
		"want": "vendor/dsh/package.json:1 warning fork-overlaps: in 1 file",
	}
	for _, name := range []string{clean, clash, moved + "old.ts"} {
		base[name] += "export const ours = 6\n"
	}
	for name, text := range base {
		f["project/vendor/dsh/"+name] = text
	}
	r := audittest.Run{
		Options:       audit.Options{Dir: audittest.Write(t, f.Folder("project")), HarnessRoot: repo.Dir},
		CompatOptions: audit.CompatOptions{To: to, NoTypes: true},
	}.Compat(t)
	f.Expect(t, r.Findings)
	assert.Equal(t, []string{clash}, r.Comparison.Fork.Conflicts)
	assert.Equal(t, to, r.Commit)
}

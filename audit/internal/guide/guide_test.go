package guide_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

func fixture(t *testing.T) audittest.Fixture {
	return audittest.Read(t, "../judge/testdata/findings/upgrade-guide.txtar")
}

func TestEveryGuideBetweenIsListedWithItsUses(t *testing.T) {
	o := fixture(t).Run(t)
	r := o.Compat(t)
	uses := map[string][]string{}
	for _, g := range r.Comparison.Guides {
		uses[g.Title] = nil
		for _, use := range g.Uses {
			uses[g.Title] = append(uses[g.Title], use.String())
		}
	}
	assert.Len(t, uses, 7)
	assert.Subset(t, uses["The order of notes"], []string{"a.js:4", "a.js:8", "b.js:2"})
	assert.Contains(t, uses["Clearing asks first"], "b.js:2")
	assert.Equal(t, []string{"main.go:1"}, uses["One mode at a time"])
	assert.Empty(t, uses["Something else"])

	o.Cache = cache.At(t.TempDir())
	assert.Equal(t, r, o.Compat(t), "cold")
	assert.Equal(t, r, o.Compat(t), "warm")
}

func TestAMoveBackUndoesTheGuides(t *testing.T) {
	f := fixture(t)
	f["to/package.json"] = `{"name": "@deepseek-ai/dsh-root", "version": "1.1.0", "packageManager": "pnpm@11.0.0"}`
	o := f.Run(t)
	o.From, o.To = o.To, o.From
	guides := o.Compat(t).Comparison.Guides
	require.Len(t, guides, 7)
	assert.True(t, guides[0].Undone)
	assert.Equal(t, o.From, guides[0].Commit)
}

func TestLineEndsAndAByteOrderMarkChangeNothing(t *testing.T) {
	f := fixture(t)
	const name = "to/docs/upgrade-guide/v1.0.0/order/guide.md"
	f[name] = "\ufeff" + strings.ReplaceAll(f[name], "\n", "\r\n")
	f.Expect(t, f.Run(t).Compat(t).Findings)
}

func TestAServiceIsKnownByItsTypeHoweverThatIsWritten(t *testing.T) {
	f := fixture(t)
	const name = "from/packages/core/notes/src/index.ts"
	f[name] = strings.Replace(f[name], "notes: NoteStore", "notes: Readonly<NoteStore>", 1)
	f.Expect(t, f.Run(t).Compat(t).Findings)
}

func TestAGuideThatCannotBeReadMakesTheCheckIncomplete(t *testing.T) {
	o := fixture(t).Run(t)
	entry, err := gittest.At(t, o.HarnessRoot, o.To).Entry("docs/upgrade-guide/v1.0.0/pins/guide.md")
	require.NoError(t, err)
	id := entry.ID.String()
	require.NoError(t, os.Remove(filepath.Join(o.HarnessRoot, ".git", "objects", id[:2], id[2:])))
	assert.Equal(t, report.Skipped, audittest.Statuses(o.Compat(t))["guides"])
}

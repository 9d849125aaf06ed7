package mention_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

func fixture(t *testing.T, code string) audittest.Fixture {
	return audittest.Read(t, "../judge/testdata/findings/"+code+".txtar")
}

func TestNeitherTheCacheNorTheWayAFileIsSavedChangesAnAnswer(t *testing.T) {
	for _, code := range []string{"name-removed", "name-changed"} {
		f := fixture(t, code)
		for name, text := range f {
			if strings.HasPrefix(name, "project/") {
				f[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
			}
		}
		o := f.Run(t)
		without := o.Compat(t)
		f.Expect(t, without.Findings)
		o.Cache = cache.At(t.TempDir())
		assert.Equal(t, without, o.Compat(t), "cold")
		assert.Equal(t, without, o.Compat(t), "warm")
	}
}

func TestEveryChangeOfARecordIsListedWhileTheFormatKeepsItsNumber(t *testing.T) {
	f := fixture(t, "name-changed")
	assert.Empty(t, f.Run(t).Compat(t).Comparison.Reshaped)
	delete(f, "to/packages/core/session/src/records.ts")
	c := f.Run(t).Compat(t).Comparison
	assert.Equal(t, []string{"goal/noted", "goal/seen", "goal/set"}, c.Reshaped)
	assert.Equal(t, []string{"at is new", `by was "user" and is "agent" | "user"`}, c.ReshapedFields["goal/seen"])
}

func TestANameInAMissingBlobIsUnknown(t *testing.T) {
	o := fixture(t, "name-removed").Run(t)
	entry, err := gittest.At(t, o.HarnessRoot, o.To).Entry("packages/app/shell/src/b.module.css")
	require.NoError(t, err)
	id := entry.ID.String()
	require.NoError(t, os.Remove(filepath.Join(o.HarnessRoot, ".git", "objects", id[:2], id[2:])))
	r := o.Compat(t)
	assert.Equal(t, report.Skipped, audittest.Statuses(r)["names"])
	for _, f := range r.Findings {
		assert.NotContains(t, f.Message, "CSS")
	}
}

func TestRealHarness(t *testing.T) {
	const rc7, rc8, next = "0.1.0-rc.7", "0.1.0-rc.8", "0.1.1-rc.1"
	harness, store := gittest.Harness(t), cache.At(t.TempDir())
	for _, c := range []struct{ from, to, file, text, want string }{
		{rc8, rc7, "a.go", `exec.Command("dsh", "web", "--port", "0", "--no-open")`, "name-removed: the flag --no-open"},
		{rc8, rc7, "a.rs", `"team/task" | "user/message" => true`, "name-removed: the record type team/task"},
		{rc7, rc8, "a.html", `<script>__DSH_MODULES__.import(__DSH_BOOT__)</script>`, "name-removed: the global __DSH_MODULES__"},
		{rc7, rc8, "a.kt", `remote("commands", "execute", args(agentId, line))`, "name-changed: send images"},
		{rc8, next, "a.css", `[class*="_customTextarea"] { color: var(--dsw-alias-label-primary) }`, "name-removed: the CSS class customTextarea"},
		{rc8, next, "a.py", `open(home / ".credentials.yaml")`, "name-changed: from no version to version 1"},
	} {
		r := audittest.Run{
			Options:       audit.Options{Dir: audittest.Write(t, gittest.Files{c.file: c.text}), HarnessRoot: harness, Cache: store},
			CompatOptions: audit.CompatOptions{From: c.from, To: c.to},
		}.Compat(t)
		audittest.Fixture{"want": c.file + ":1 warning " + c.want}.Expect(t, r.Findings)
	}
}

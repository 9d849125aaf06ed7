package compare_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// A plugin is a real project at a commit, with a move of the real Harness.
type plugin struct {
	repository, commit, from, to string
	// errors are the lines of code, outside tests, that break. The compiler adds those of typed.
	errors, typed string
}

func plugins() []plugin {
	const rc7, rc8, next1, next2 = "0.1.0-rc.7", "0.1.0-rc.8", "0.1.1-rc.1", "0.1.1-rc.2"
	return []plugin{
		{"omdsh-dev/dsh-advisor", "4c4e86f", rc7, rc8, "src/client/advisor-card.tsx:68 src/client/advisor-store.ts:47 src/client/index.ts:19", ""},
		{"V1ki/dsh-plugin-subscriptions", "8589500", rc7, rc8, "src/client/ImageGenerateToolview.tsx:19", ""},
		{"Fisfzy/ego-browser", "956b3b7", rc7, rc8, "lib/client.js:41 lib/client.js:927 lib/client.js:929", ""},
		{"ysr666/dsh-vision-router", "d12ff269", "fb82698709", rc7, "lib/client.js:3570 lib/client.js:3573", ""},
		{"xmanrui/dsh-im", "2803bbcb", rc7, rc8, "plugin-src/host/harness-command-executor.mjs:15", ""},
		{"PGZXB/dsh-feishu", "9dc0575", rc7, rc8, "src/index.ts:690", ""},
		{"omdsh-dev/dsh-lark", "632807d", rc7, rc8, "src/commands.ts:113 src/host.ts:324 src/permission.ts:260", ""},
		{"omdsh-dev/dsh-notification", "ddec603", rc8, next1, "lib/index.js:15386 lib/index.js:15394 lib/index.js:15407 src/projection.ts:100 src/projection.ts:102 src/projection.ts:110", "src/index.ts:44 src/projection.ts:99"},
		{"omdsh-dev/dsh-advisor", "2c08ef9", rc8, next2, "", ""},
		{"omdsh-dev/dsh-advisor", "2c08ef9", rc8, rc7, "src/client/advisor-store.ts:47 src/client/index.ts:62 src/client/index.ts:77", ""},
		{"yuezengwu/dsh-explain", "9f0c928", rc7, rc8, "", ""},
		{"XMoon/dsh-pi-tui", "cbaa5b4", rc7, next2, "packages/dsh-pi-tui/src/commands.ts:1551 packages/dsh-pi-tui/src/index.ts:1976 packages/dsh-pi-tui/src/index.ts:3258", ""},
		{"omdsh-dev/dsh-llm-fallbacks", "478f786", rc7, next2, "src/client/FallbacksCard.tsx:89 src/client/GeneralFallbacksRow.tsx:31 src/client/index.ts:34", ""},
		{"omdsh-dev/dsh-genui", "dab48fa", rc7, next2, "", ""},
		{"omdsh-dev/dsh-mnemon", "a6f1ad3", rc7, next2, "", ""},
		{"omdsh-dev/DSH-better-sidebar", "14ef8e4", rc7, next2, "", ""},
		{"Vncntvx/dsh-zotero", "439e9d1", next2, rc7, "", ""},
		{"Aik358/dsh-auto-memory", "7266074", rc7, next2, "", ""},
		{"wingsky-1/dsh-plugin-hub", "39d5676", rc7, next2, "", ""},
	}
}

// options exports the plugin from its clone: NAME, OWNER/NAME or OWNER+NAME/repo
// in the folder that DSHLOCK_TEST_PLUGINS names.
func (p plugin) options(t testing.TB) audittest.Run {
	harness, clones := gittest.Harness(t), os.Getenv("DSHLOCK_TEST_PLUGINS")
	if clones == "" {
		t.Skip("DSHLOCK_TEST_PLUGINS does not name a folder of plugin clones")
	}
	places := []string{path.Base(p.repository), p.repository, strings.Replace(p.repository, "/", "+", 1) + "/repo"}
	i := slices.IndexFunc(places, func(place string) bool { _, err := os.Stat(filepath.Join(clones, place)); return err == nil })
	if i < 0 {
		t.Skipf("%s has no clone of %s", clones, p.repository)
	}
	commit, files := gittest.At(t, filepath.Join(clones, places[i]), p.commit), gittest.Files{}
	require.NoError(t, commit.Walk(t.Context(), "", func(name string, entry git.Entry) error {
		if !entry.Mode.IsRegular() || !ts.IsCode(name) && path.Ext(name) != ".json" && path.Ext(name) != ".yml" {
			return nil
		}
		data, err := commit.ReadEntry(name, entry)
		if _, missing := errors.AsType[*git.MissingError](err); missing && commit.Repo.Partial() {
			return nil // a clone with a size filter lacks the largest bundles
		}
		files[name] = string(data)
		return err
	}))
	return audittest.Run{
		Options:       audit.Options{Dir: audittest.Write(t, files), HarnessRoot: harness},
		CompatOptions: audit.CompatOptions{From: p.from, To: p.to, NoTypes: true},
	}
}

func brokenLines(r *report.Report) (lines []string) {
	for _, f := range r.Findings {
		at := fmt.Sprintf("%s:%d", f.File, f.Line)
		if f.Severity == report.Error && ts.IsCode(f.File) && !strings.Contains("/"+f.File, "/test") && !slices.Contains(lines, at) {
			lines = append(lines, at)
		}
	}
	return lines
}

func TestRealPlugins(t *testing.T) {
	store := cache.At(t.TempDir())
	for _, p := range plugins() {
		t.Run(path.Base(p.repository)+"@"+p.commit+"/"+p.to, func(t *testing.T) {
			o := p.options(t)
			o.Cache = store
			r := o.Compat(t)
			assert.ElementsMatch(t, strings.Fields(p.errors), brokenLines(r))
			assert.NotEqual(t, report.Skipped, audittest.Statuses(r)["uses"])
			assert.NotContains(t, audittest.Statuses(r), "files")

			t.Run("types", func(t *testing.T) {
				if _, err := exec.LookPath("tsc"); err != nil {
					t.Skip("no tsc on PATH")
				}
				o.NoTypes = false
				r := o.Compat(t)
				assert.ElementsMatch(t, strings.Fields(p.errors+" "+p.typed), brokenLines(r))
				assert.NotEqual(t, report.Incomplete, r.Status())
			})
		})
	}
}

func BenchmarkRun(b *testing.B) {
	for name, store := range map[string]*cache.Cache{"cold": nil, "warm": cache.At(b.TempDir())} {
		b.Run(name, func(b *testing.B) {
			o := plugins()[0].options(b)
			o.Cache = store
			o.Compat(b)
			for b.Loop() {
				o.Compat(b)
			}
		})
	}
}

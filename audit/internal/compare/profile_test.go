package compare_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// bundle returns a plugin with one row, which loads it, and further patches.
func bundle(name, row, code, patches string) gittest.Files {
	return gittest.Files{
		"package.json": `{"name": "` + name + `", "version": "1.0.0", "type": "module", "main": "index.js", "dsh": {"bundle": {"patch": "patch.yml"}}}`,
		"patch.yml":    fmt.Sprintf("- insert: [{id: %s, name: %s}]\n%s", row, name, patches),
		"index.js":     code,
	}
}

const (
	idle     = "export function apply(ctx) {}"
	provides = "export function apply(ctx) { ctx.provide('notes', {}) }"
	injects  = "export const inject = ['notes']\nexport function apply(ctx) { ctx.notes }"
)

// inProfile checks a profile that has 1.0.0 installed against 2.0.0, which loses
// the service notes and gains the row gallery. Its plugins are a, b and so on.
func inProfile(t *testing.T, home gittest.Files, plugins ...gittest.Files) *report.Report {
	repo := gittest.New(t)
	common := gittest.Files{
		"packages/bundle/base/package.json":   `{"name": "@deepseek-ai/dsh-base", "dsh": {"bundle": {"patch": "patch.yml"}}}`,
		"packages/bundle/base/patch.yml":      "- insert: [{id: tools, name: tools}]",
		"packages/bundle/web/package.json":    `{"name": "@deepseek-ai/dsh-web", "dsh": {"bundle": {"patch": "patch.yml"}}}`,
		"packages/bundle/web/patch.yml":       "- insert: [{id: server, name: server}]",
		"packages/x/todo/src/index.ts":        "import z from '@deepseek-ai/schemastery'\nexport const Config = z.object({ limit: z.number() })\nexport function apply() {}",
		"packages/boot/app-boot/src/index.ts": "export function assertEntriesActivated() {}",
		"vendor/loader/package.json":          `{"name": "@deepseek-ai/cordis-plugin-loader", "exports": {".": "./lib/index.js"}}`,
		"vendor/loader/src/index.ts":          "export function check(id: string) { throw new TypeError(`duplicate loader entry id: ${id}`) }",
	}
	repo.Commit(audittest.Harness(common.With(gittest.Files{
		"packages/core/notes/src/index.ts": "export {}\ndeclare module '@deepseek-ai/cordis' { interface Context { notes: object } }",
	})), "dsh-v1.0.0")
	repo.Commit(audittest.Harness(common.With(gittest.Files{
		"packages/bundle/web/patch.yml":  "- insert: [{id: server, name: server}, {id: album, name: album}]",
		"packages/bundle/base/patch.yml": "- insert: [{id: tools, name: tools}, {id: gallery, name: gallery}]",
	})), "dsh-v2.0.0")

	files, bundles := gittest.Files{"profiles/node_modules/@deepseek-ai/dsh/package.json": `{"version": "1.0.0"}`}, []string{"@deepseek-ai/dsh-base"}
	for i, p := range plugins {
		bundles = append(bundles, string(rune('a'+i)))
		for name, text := range p {
			files["profiles/p/node_modules/"+bundles[i+1]+"/"+name] = text
		}
	}
	list, err := json.Marshal(bundles)
	require.NoError(t, err)
	files["profiles/p/package.json"] = `{"name": "p", "dsh": {"profile": {"bundles": ` + string(list) + `}}}`
	dir := filepath.Join(audittest.Write(t, files.With(home)), "profiles", "p")
	return audittest.Run{Options: audit.Options{Dir: dir, HarnessRoot: repo.Dir}, CompatOptions: audit.CompatOptions{To: "2.0.0"}}.Compat(t)
}

func TestAProfileIsComposedInOrder(t *testing.T) {
	const own, disableA = "profiles/p/cordis.patch.yml", "- {id: a, disabled: true}"
	needy, provider := bundle("a", "a", injects, ""), bundle("b", "b", provides, "")
	misconfigured := bundle("a", "a", idle, "- insert: [{id: todo, name: '@deepseek-ai/dsh-todo', config: {limit: many}}]")
	for name, c := range map[string]struct {
		home    gittest.Files
		plugins []gittest.Files
		want    string
	}{
		"a service of the installed release is gone": {nil, []gittest.Files{needy}, "[a: breaks p: fine]"},
		"a row has a wrong config":                   {nil, []gittest.Files{misconfigured}, "[a: breaks p: fine]"},
		"a later patch replaces that config":         {gittest.Files{own: "- {id: todo, config: {limit: 1}}"}, []gittest.Files{misconfigured}, "[a: may break p: fine]"},
		"a later plugin provides it":                 {nil, []gittest.Files{needy, provider}, "[a: fine b: fine p: fine]"},
		"the provider is disabled":                   {gittest.Files{own: "- {id: b, disabled: true}"}, []gittest.Files{needy, provider}, "[a: breaks b: fine p: fine]"},
		"the broken plugin is disabled":              {gittest.Files{own: disableA}, []gittest.Files{needy}, "[a: may break p: fine]"},
		"the home enables it again": {
			gittest.Files{own: disableA, "cordis.patch.yml": "- {id: a, disabled: false}"}, []gittest.Files{needy}, "[a: breaks p: fine DSH's home: fine]",
		},
		"two take one id":                     {nil, []gittest.Files{bundle("a", "x", idle, ""), bundle("b", "x", idle, "")}, "[a: breaks b: breaks p: fine]"},
		"the user takes a plugin's id":        {gittest.Files{own: "- insert: [{id: a, name: other}]"}, []gittest.Files{bundle("a", "a", idle, "")}, "[a: breaks p: breaks]"},
		"a listed bundle gains the id":        {nil, []gittest.Files{bundle("a", "gallery", idle, "")}, "[a: breaks p: fine]"},
		"a bundle that is not listed does so": {nil, []gittest.Files{bundle("a", "album", idle, "")}, "[a: fine p: fine]"},
		"a patch follows its row":             {nil, []gittest.Files{bundle("a", "a", idle, ""), bundle("b", "b", idle, "- {id: a, config: {}}")}, "[a: fine b: fine p: fine]"},
		"a patch comes before its row":        {nil, []gittest.Files{bundle("a", "a", idle, "- {id: b, config: {}}"), bundle("b", "b", idle, "")}, "[a: may break b: fine p: fine]"},
		"the root file never runs":            {gittest.Files{"profiles/p/cordis.yml": "- {id: x, name: '@deepseek-ai/dsh-gone'}"}, nil, "[p: fine]"},
		"a plugin is not installed":           {nil, []gittest.Files{nil}, "[a: could not tell p: breaks]"},
		"the installed release is not here": {
			gittest.Files{"profiles/node_modules/@deepseek-ai/dsh/package.json": `{"version": "0.5.0"}`}, []gittest.Files{needy}, "[a: breaks p: could not tell]",
		},
		"a bundle brings a plugin": {
			gittest.Files{"profiles/p/node_modules/inner/package.json": `{"name": "inner"}`, "profiles/p/node_modules/inner/index.js": injects},
			[]gittest.Files{{
				"package.json": `{"name": "a", "dependencies": {"inner": "1"}, "dsh": {"bundle": {"patch": "patch.yml"}}}`,
				"patch.yml":    "- insert: [{id: a, name: inner}]",
			}},
			"[a: fine inner: breaks p: fine]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := inProfile(t, c.home, c.plugins...)
			assert.Equal(t, c.want, fmt.Sprint(verdicts(r)), "%v %v", r.Findings, r.Checks)
		})
	}
}

func TestTheLoadersRulesAreToldByTheirMarks(t *testing.T) {
	const boot, lenient = "to/packages/boot/app-boot/src/index.ts", "export const requiredStartupEntryIds = new Set(['loop'])"
	const waits = "export const inject = ['shelf']\nexport function apply() {}"
	for name, c := range map[string]struct {
		marks, row, installed string
		outcome               report.Outcome
		effect                report.Effect
	}{
		"a strict loader":            {"export function assertEntriesActivated() {}", "a", "", report.Stops, report.WillNotBoot},
		"a lenient one":              {lenient, "a", "", report.Degraded, report.LeftOut},
		"a row that it requires":     {lenient, "loop", "", report.Stops, report.WillNotBoot},
		"the installed one is alike": {lenient, "a", "from/packages/boot/app-boot/src/index.ts", report.Degraded, report.AlreadySo},
	} {
		t.Run(name, func(t *testing.T) {
			f := audittest.Fixture{boot: c.marks, "project/package.json": `{"dsh": {"profile": {"bundles": ["a"]}}}`}
			for file, text := range bundle("a", c.row, waits, "") {
				f["project/node_modules/a/"+file] = text
			}
			if c.installed != "" {
				f[c.installed] = c.marks + "\n// earlier"
			}
			r := f.Run(t).Compat(t)
			assert.Equal(t, c.outcome, r.Outcome)
			assert.Equal(t, c.effect, r.Several.Projects[0].Effect)
		})
	}
}

// Whether the published Harness boots is the oracle.
func TestAProfileMadeByTheRealHarness(t *testing.T) {
	home := dshtest.NewHome(t)
	packed := filepath.Join(t.TempDir(), "provider-1.0.0.tgz")
	pack(t, packed, bundle("provider", "provider", provides, ""))
	linked := audittest.Write(t, bundle("needy", "needy", injects, ""))
	profile := home.AddPlugin("headless", linked, packed)
	booted := home.Boot("")
	require.True(t, booted.OK, booted.Output)

	o := audittest.Run{Options: audit.Options{Dir: profile, HarnessRoot: dshtest.Repository(t)}, CompatOptions: audit.CompatOptions{To: dshtest.Version}}
	r := o.Compat(t)
	assert.Equal(t, []string{"needy: fine", "provider: fine", "dsh-profile-headless: fine"}, verdicts(r), "%v %v", r.Findings, r.Checks)
	assert.Equal(t, r.Commit, r.Several.Projects[0].From, "the installed release")

	require.NoError(t, os.WriteFile(filepath.Join(linked, "patch.yml"), []byte("- insert: [{id: provider, name: needy}]"), 0o666))
	assert.Contains(t, home.Boot("").Output, "duplicate loader entry id: provider")
	assert.Equal(t, []string{"needy: breaks", "provider: breaks", "dsh-profile-headless: fine"}, verdicts(o.Compat(t)))
}

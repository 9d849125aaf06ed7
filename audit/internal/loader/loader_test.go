package loader_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/files/cache"
)

const (
	bootCode  = "to/packages/boot/app-boot/src/index.ts"
	lenient   = "export const requiredStartupEntryIds = new Set(['loop'])\n"
	profile   = "project/profiles/p/"
	installed = profile + "node_modules/a/"
)

// home returns a home whose profile has the plugin a, on a Harness that goes on without a row that fails.
func home() audittest.Fixture {
	return audittest.Fixture{
		bootCode:                                    lenient,
		"to/packages/bundle/base/package.json":      `{"name": "@deepseek-ai/dsh-base", "dsh": {"bundle": {"patch": "patch.yml"}}}`,
		"to/packages/bundle/base/patch.yml":         "- insert: [{id: modules, name: '@deepseek-ai/dsh-client-modules'}, {id: chat, name: '@deepseek-ai/dsh-chat'}]",
		"to/packages/x/client-modules/src/index.ts": "export function apply() {}",
		"to/packages/x/chat/src/index.ts":           "export function apply() {}",
		profile + "package.json":                    `{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "a"]}}}`,
		installed + "package.json":                  `{"name": "a", "main": "index.js", "dsh": {"bundle": {"patch": "patch.yml"}}}`,
		installed + "patch.yml":                     "- insert: [{id: a, name: a}]",
		installed + "index.js":                      "export function apply(ctx) {}",
	}
}

func load(t *testing.T, run audittest.Run) *report.Report {
	r, err := run.Open(t).CompatAll(t.Context(), []string{"profiles/p"}, run.CompatOptions)
	require.NoError(t, err)
	return r
}

func has(r *report.Report, code report.Code) bool {
	for _, f := range r.Findings {
		if f.Code == code && f.Severity == report.Error {
			return true
		}
	}
	return false
}

func TestABundleThatCannotRequireStopsThePage(t *testing.T) {
	for code, want := range map[string]report.Effect{
		"const a = require('@deepseek-ai/dsh-gone')":                report.WillNotBoot,
		"const a = __toESM(require('@deepseek-ai/dsh-session'), 1)": report.WillNotBoot,
		"window.onclick = () => require('@deepseek-ai/dsh-gone')":   report.LosesFeature,
		"try { require('@deepseek-ai/dsh-gone') } catch {}":         "",
		"const a = require('react')":                                "",
	} {
		f := home()
		f[installed+"package.json"] = `{"name": "a", "exports": {".": "./index.js", "./client": "./client.js"}, "dsh": {"client": {"platform": "web"}, "bundle": {"patch": "patch.yml"}}}`
		f[installed+"client.js"] = "window.__ModuleLoader__.load({ id: 'a', factory: require => {\n" + code + "\nreturn { apply(ctx) {} } } })"
		r := load(t, f.Run(t))
		assert.Equal(t, want, r.Several.Projects[0].Effect, code)
		assert.Equal(t, want == report.WillNotBoot, r.Outcome == report.Stops, code)
	}
}

func TestTheSourceOfAnInstalledBundleDoesNotHideItsFault(t *testing.T) {
	f := home()
	f[installed+"package.json"] = `{"name": "a", "exports": {".": "./index.js", "./client": "./lib/client.js"}, "dsh": {"client": {"platform": "web"}, "bundle": {"patch": "patch.yml"}}}`
	f[installed+"src/client.jsx"] = "import '@deepseek-ai/dsh-gone'"
	f[installed+"lib/client.js"] = "window.__ModuleLoader__.load({ id: 'a', factory: require => {\nrequire('@deepseek-ai/dsh-gone')\nreturn { apply(ctx) {} } } })"
	assert.Equal(t, report.Stops, load(t, f.Run(t)).Outcome)
}

func TestAChannelNeedsTheConnectionToInjectTheServer(t *testing.T) {
	const mend = "\n- {id: connection, inject: [webServer]}"
	for name, c := range map[string]struct {
		injects, read, plugin, user string
		want                        report.Outcome
	}{
		"it does not":                {"", ".webServer", "", "", report.Degraded},
		"it does":                    {", 'webServer'", ".webServer", "", "", report.Boots},
		"it needs no inject":         {"", ".get('webServer')", "", "", report.Boots},
		"the plugin patches its row": {"", ".webServer", mend, "", report.Boots},
		"the user patches its row":   {"", ".webServer", "", mend, report.Boots},
	} {
		f := home()
		f["to/packages/bundle/base/patch.yml"] += "\n- insert: [{id: connection, name: '@deepseek-ai/dsh-client-connection'}, {id: server, name: '@deepseek-ai/dsh-server'}]"
		f["to/packages/x/server/src/index.ts"] = "export function apply(ctx) { ctx.provide('webServer', {}); ctx.provide('keys', {}) }"
		f["to/packages/x/client-connection/src/index.ts"] = "export const inject = ['keys'" + c.injects + "]\n" +
			"const handle = owner => owner.effect(() => owner" + c.read + ".register())\nexport function apply(ctx) { ctx.provide('connection', { rpc: { handle } }) }"
		f[installed+"index.js"] = "export const inject = ['connection']\nexport function apply(ctx) { ctx.connection.rpc.handle('/a') }"
		f[installed+"patch.yml"] += c.plugin
		f[profile+"cordis.patch.yml"] = cmp.Or(c.user, "[]")
		r := load(t, f.Run(t))
		assert.Equal(t, c.want, r.Outcome, "%s: %v", name, r.Findings)
		assert.Equal(t, c.want != report.Boots, has(r, "channel-throws"), name)
	}
}

func TestATypertManifestNeedsTheCodecsThatTheLoaderChecksFor(t *testing.T) {
	for _, c := range []struct {
		checked, codec string
		want           report.Outcome
	}{
		{"value.create", "schema", report.Degraded},
		{"codec.schema", "create: () => schema", report.Degraded},
		{"codec.schema", "schema", report.Boots},
		{"value.create", "schema, create: () => schema", report.Boots},
		{"value.create", "...made(schema)", report.Boots},
		{"other.thing", "schema", report.Boots},
	} {
		f := home()
		f["to/packages/bundle/base/patch.yml"] += "\n- insert: [{id: typert, name: '@deepseek-ai/dsh-typert-loader'}]"
		f["to/packages/x/typert-loader/src/index.ts"] = "export function apply() { if (typeof " + c.checked + " !== 'function') throw 1 }"
		f[installed+"package.json"] = strings.Replace(f[installed+"package.json"], "{", `{"exports": {".": "./index.js", "./typert": "./typert.js"},`, 1)
		f[installed+"typert.js"] = "const strict = schema => ({mode: 'strict', " + c.codec + "})\nexport const TYPERT = {invocations: [{method: 'apply', result: strict(1)}]}"
		r := load(t, f.Run(t))
		assert.Equal(t, c.want, r.Outcome, "%v: %v", c, r.Findings)
		assert.Equal(t, c.want != report.Boots, has(r, "codec-rejected"), c)
	}
}

func TestAVersionIsNeededOnlyWhileTheInventoryRefusesToDoWithout(t *testing.T) {
	const refuses = "throw new Error('it must declare non-empty name and version')"
	for _, c := range []struct {
		code, patch string
		want        report.Outcome
	}{
		{refuses, "[]", report.Stops},
		{"", "[]", report.Boots},
		{refuses, "- {id: list, disabled: true}", report.Boots},
		{refuses, "- {id: list, config: {enabled: false}}", report.Boots},
	} {
		f := home()
		f["to/packages/bundle/base/patch.yml"] += "\n- insert: [{id: list, name: '@deepseek-ai/dsh-plugin-package-inventory'}]"
		f["to/packages/x/plugin-package-inventory/src/index.ts"] = "export function apply() { " + c.code + " }"
		f[profile+"cordis.patch.yml"] = c.patch
		assert.Equal(t, c.want, load(t, f.Run(t)).Outcome, c)
	}
}

func TestAnImportOfACopyInTheProfileDoesNotFail(t *testing.T) {
	for folder, want := range map[string]report.Outcome{profile: report.Boots, installed: report.Boots, "project/profiles/": report.Degraded} {
		f := home()
		f[installed+"index.js"] = "import {\n  greet,\n} from '@deepseek-ai/dsh-session'\nexport function apply(ctx) { greet() }"
		f[folder+"node_modules/@deepseek-ai/dsh-session/package.json"] = `{"name": "@deepseek-ai/dsh-session", "version": "0.9.0", "main": "index.js"}`
		f[folder+"node_modules/@deepseek-ai/dsh-session/index.js"] = "export function greet() {}"
		r := load(t, f.Run(t))
		assert.Equal(t, want, r.Outcome, folder)
		assert.Equal(t, want != report.Boots, has(r, "import-unresolved"), folder)
	}
}

func TestANameThatTheHarnessRegistersIsTaken(t *testing.T) {
	for name, want := range map[string]bool{"clear": true, "undo": false, "mine": false} {
		for _, patch := range []string{"[]", "- {id: chat, disabled: true}"} {
			f := home()
			f["to/packages/x/chat/src/index.ts"] = "export function apply(ctx, config) {\n  ctx.commands.register({\n    id: Id('x'),\n    name: 'clear' })\n" +
				"  if (config.undo) {\n    ctx.commands.register({ name: 'undo' })\n  }\n}"
			f[installed+"index.js"] = "export function apply(ctx) { ctx.commands.register({ name: '" + name + "' }) }"
			f[profile+"cordis.patch.yml"] = patch
			assert.Equal(t, want && patch == "[]", has(load(t, f.Run(t)), "name-taken"), "%s with %s", name, patch)
		}
	}
}

func TestASectionOfTheSettingsNeedsARowOrANewName(t *testing.T) {
	for section, dropped := range map[string]bool{"a": false, "ui-old": false, "shell": false, "ui": true, "old": true, "ui-new": true} {
		f := home()
		f["to/packages/x/settings/src/index.ts"] = "const LEGACY_SECTION_ENTRIES = {\n  'ui-old': 'ui-new',\n  /* one of two */\n  shell: 'bash',\n}"
		f["project/settings.yaml"] = section + ":\n  size: 1\n"
		assert.Equal(t, dropped, has(load(t, f.Run(t)), "home-unreadable"), section)
	}
}

func TestALinkedPluginFindsOnlyItsPeers(t *testing.T) {
	const peer, routes = `"peerDependencies": {"@deepseek-ai/dsh-session": "*"}, `, "export function routeLinked() {}"
	for name, c := range map[string]struct {
		section, peers, marks string
		want                  report.Outcome
	}{
		"a declared peer":                {"dependencies", peer, routes, report.Boots},
		"an undeclared one":              {"dependencies", "", routes, report.Degraded},
		"a release that routes none":     {"dependencies", peer, "", report.Degraded},
		"a link that is for development": {"devDependencies", "", routes, report.Degraded},
	} {
		t.Run(name, func(t *testing.T) {
			f := home()
			f[bootCode] += c.marks
			f[profile+"package.json"] = `{"` + c.section + `": {"a": "link:../../a"}, "dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base"]}}}`
			f[profile+"cordis.patch.yml"] = f[installed+"patch.yml"]
			f[installed+"package.json"] = strings.Replace(f[installed+"package.json"], "{", "{"+c.peers, 1)
			f[installed+"index.js"] = "import { Session } from '@deepseek-ai/dsh-session'\nexport function apply(ctx) { new Session() }"
			run := f.Run(t)
			link, folder := filepath.Join(run.Dir, "profiles/p/node_modules/a"), filepath.Join(run.Dir, "a")
			require.NoError(t, os.Rename(link, folder))
			if err := os.Symlink(folder, link); err != nil {
				t.Skip("no link can be made:", err)
			}
			r := load(t, run)
			assert.Equal(t, c.want, r.Outcome, "%v", r.Findings)
			assert.Equal(t, c.want != report.Boots, has(r, "module-missing"))
			assert.Equal(t, "a", r.Several.Projects[0].Name)
		})
	}
}

func TestARowsCauseIsTheErrorBehindItsEffect(t *testing.T) {
	f := home()
	f[installed+"index.js"] = "export const later = () => import('@deepseek-ai/dsh-gone')\nexport const inject = ['shelf']\nexport function apply(ctx) {}"
	row := load(t, f.Run(t)).Several.Projects[0]
	assert.Equal(t, []any{1, report.Error}, []any{row.Findings[0].Line, row.Findings[0].Severity})
	assert.Equal(t, report.LeftOut, row.Effect)
	assert.Contains(t, row.Cause.String(), "index.js:2: the row 'a' waits")
}

func TestALonePluginIsLoadedInANewWebProfile(t *testing.T) {
	const waits = "export const inject = ['shelf']\nexport function apply(ctx) {}"
	for name, c := range map[string]struct {
		file, code string
		outcome    report.Outcome
		findings   string
	}{
		"sound, with nothing installed": {"lib/index.js", "import 'left-pad'\nexport function apply(ctx) {}", report.Boots, ""},
		"a row that waits":              {"lib/index.js", waits, "", "warning row-waits"},
		"the same, not yet built":       {"src/index.ts", waits, "", "warning row-waits"},
		"an import that fails":          {"lib/index.js", "import '@deepseek-ai/dsh-gone'", report.Degraded, "error import-unresolved"},
		"the same, in TypeScript":       {"src/index.ts", "import '@deepseek-ai/dsh-gone'", "", "error import-unresolved"},
		"a module that is not found":    {"other.js", waits, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := home()
			f[bootCode] += "export const PROFILE_TEMPLATES = { web: ['@deepseek-ai/dsh-base'] }"
			f["to/packages/x/shelf/src/index.ts"] = "declare module '@deepseek-ai/cordis' { interface Context { shelf: object } }\n" +
				"export function apply(ctx) { ctx.provide('shelf', {}) }"
			f[installed+"package.json"] = strings.Replace(f[installed+"package.json"], "index.js", "lib/index.js", 1)
			delete(f, installed+"index.js")
			f[installed+c.file] = c.code
			run := f.Run(t)
			folder := filepath.Join(t.TempDir(), "a")
			require.NoError(t, os.Rename(filepath.Join(run.Dir, "profiles/p/node_modules/a"), folder))
			run.Dir, run.Cache = folder, cache.At(t.TempDir())
			for range 2 { // the second answer is from the cache
				r := run.Compat(t)
				var found []string
				for _, f := range r.Findings {
					found = append(found, string(f.Severity)+" "+string(f.Code))
				}
				assert.Equal(t, c.findings, strings.Join(found, ", "))
				assert.Equal(t, c.outcome, r.Outcome)
			}
		})
	}
}

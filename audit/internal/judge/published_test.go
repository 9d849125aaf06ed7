package judge_test

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// A mending is a file's text that the published Harness rejects, and one that it takes.
type mending struct {
	code                 report.Code
	broken, mended, says string
}

// confirm checks that dshlock and the published Harness both reject the broken
// text, and both take the mended one. dshlock reads the repository at source, and
// start runs the project in a folder.
func (m mending) confirm(t *testing.T, source string, files func(text string) gittest.Files, start func(home *dshtest.Home, dir string) dshtest.Result) {
	t.Run(string(m.code), func(t *testing.T) {
		try := func(text string) ([]report.Code, dshtest.Result) {
			home, dir := dshtest.NewHome(t), audittest.Write(t, files(text))
			run := audittest.Run{
				Options:       audit.Options{Dir: dir, Unpinned: true, HarnessRoot: source},
				CompatOptions: audit.CompatOptions{To: dshtest.Tag, NoTypes: true},
			}
			var codes []report.Code
			for _, f := range run.Compat(t).Findings {
				if f.Severity == report.Error {
					codes = append(codes, f.Code)
				}
			}
			return codes, start(home, dir)
		}
		codes, result := try(m.broken)
		assert.Equal(t, []report.Code{m.code}, codes)
		assert.False(t, result.OK)
		assert.Contains(t, result.Output, m.says)
		codes, result = try(m.mended)
		assert.Empty(t, codes)
		assert.True(t, result.OK, result.Output)
	})
}

func TestRowsOnThePublishedHarness(t *testing.T) {
	source := dshtest.Repository(t)
	for _, m := range []mending{
		{"config-rejected", "- {id: tool-todo, config: {}}", "- {id: tool-todo, config: {allowParallelInProgress: true, unknown: 1}}", "missing required value"},
		{"config-rejected", "- {id: tool-subagent-report, config: {reportDelivery: wakeup}}", "- {id: tool-subagent-report, config: {reportDelivery: quiet}}", "wakeup"},
		{"row-taken", "- insert: [{id: tool-todo, name: a, disabled: true}]", "- insert: [{id: mine, name: a, disabled: true}]\n- {id: tool-todo, name: other, config: {}}", "duplicate loader entry id"},
	} {
		m.confirm(t, source, func(text string) gittest.Files { return gittest.Files{"cordis.patch.yml": text} }, func(home *dshtest.Home, dir string) dshtest.Result {
			return home.Run("--profile", "headless", "--patch", filepath.Join(dir, "cordis.patch.yml"), "hi")
		})
	}
}

func TestTheGatewayOfThePublishedHarness(t *testing.T) {
	// Endpoints are read from decorators, which only the source has.
	source := gittest.Harness(t)
	// The gateway looks for the agent only once it has taken the fields.
	const plugin = `export const inject = ['typertGateway', 'commands']
export function apply(ctx) {
  ctx.on('agent/created', () => ctx.typertGateway.invoke({ namespace: 'commands', method: 'execute', args: { %s } }).catch(error => {
    if (error.code !== 'arguments-invalid') return
    console.error(error.message)
    process.exit(1)
  }))
}`
	for _, m := range []mending{
		{"remote-call-rejected", "agentId: 'a', line: '/a'", "agentId: 'a', line: '/a', images: []", `missing "images"`},
		{"remote-call-rejected", "agentId: 'a', line: '/a', images: [], more: 1", "agentId: 'a', line: '/a', images: []", `unexpected "more"`},
	} {
		m.confirm(t, source, func(text string) gittest.Files { return gittest.Files{"index.mjs": fmt.Sprintf(plugin, text)} }, func(home *dshtest.Home, dir string) dshtest.Result {
			return home.Boot(fmt.Sprintf("- insert: [{id: sample, name: %q}]", &url.URL{Scheme: "file", Path: filepath.Join(dir, "index.mjs")}))
		})
	}
}

func TestTheFilesOfAPublishedPackage(t *testing.T) {
	m := mending{"subpath-unpublished", "@deepseek-ai/dsh-brand/src/index.ts", "@deepseek-ai/dsh-brand", "Cannot find module"}
	var script string
	m.confirm(t, dshtest.Repository(t), func(text string) gittest.Files {
		script = fmt.Sprintf("require(%q)", text)
		return gittest.Files{"index.cjs": script, "package.json": `{"devDependencies": {"@deepseek-ai/dsh-brand": "` + dshtest.Version + `"}}`}
	}, func(home *dshtest.Home, _ string) dshtest.Result {
		return home.Node("-e", "require = require('node:module').createRequire(process.argv[1]);"+script, filepath.Join(dshtest.Root(t), "index.cjs"))
	})
}

func TestBundlesOnThePublishedHarness(t *testing.T) {
	scope := filepath.Dir(dshtest.Package(t, "@deepseek-ai/dsh"))
	// The slot registry is published only inside the page's own bundle, so it runs from its source.
	source := gittest.Harness(t)
	commit, registry := gittest.At(t, source, dshtest.Tag), gittest.Files{"package.json": `{"type": "module"}`}
	require.NoError(t, commit.Walk(t.Context(), "packages/client/ui-slots/src", func(name string, _ git.Entry) error {
		text, err := commit.ReadFile(name)
		registry[path.Base(name)] = string(text)
		return err
	}))
	slots := filepath.Join(audittest.Write(t, registry), "index.ts")
	browser, err := filepath.Abs("testdata/browser.mjs")
	require.NoError(t, err)

	const bundle = `window.__ModuleLoader__.load({ id: 'sample', factory: require => ({
  inject: ['slots', 'remote', 'remote.commands'],
  async apply(ctx) { BODY },
}) })`
	for _, m := range []mending{
		{"slot-option-required", "ctx.slots.register({ name: 'settings.plugin.item', id: 'a' }, () => null)", "ctx.slots.register({ name: 'settings.plugin.item', key: 'a' }, () => null)", "requires options.key"},
		{"remote-call-rejected", "await ctx.remote.commands.list('a', 'b')", "await ctx.remote.commands.list('a')", "expected 1 argument"},
		{"module-unshared", "require('@deepseek-ai/dsh-session')", "require('@deepseek-ai/dsh-api-gateway').inject.length", "missed the module table"},
	} {
		m.confirm(t, source, func(text string) gittest.Files {
			return gittest.Files{"client.js": strings.Replace(bundle, "BODY", text, 1)}
		}, func(home *dshtest.Home, dir string) dshtest.Result {
			return home.Node("--experimental-transform-types", browser, scope, slots, filepath.Join(dir, "client.js"))
		})
	}
}

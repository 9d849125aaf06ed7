package loader_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// A plugin is a bundle with one row, which prints a line once it has started.
type plugin struct {
	name, id, module, imports, inject, body, rowKeys, userPatch string
	manifest                                                    map[string]any
	patch                                                       func(row string) string
	// off says that the profile means it not to run.
	off, exempt, uninstalled bool
}

// traits are what a generated plugin may have. Whether one does harm depends on the others, and on the release.
var traits = []func(p *plugin){
	func(p *plugin) { p.inject = "'shelf'" },
	func(p *plugin) { p.inject = "'tools', 'fs', 'loader'" },
	func(p *plugin) { p.inject = "'lsp'" },
	func(p *plugin) { p.rowKeys += ", inject: [shelf]" },
	func(p *plugin) { p.rowKeys, p.body = p.rowKeys+", inject: [llm]", "ctx.llm.toString()" },
	func(p *plugin) { p.body = "if (!ctx.get('shelf', false)) ctx.provide('shelf', {})" },
	func(p *plugin) { p.body = "if (!ctx.get('shelf', false)) ctx.provide('shelf', {})" },
	func(p *plugin) { p.body = "const sessions = ctx.sessions" },
	func(p *plugin) { p.body = "try { ctx.sessions.list() } catch {}; ctx.inject(['lsp'], () => {})" },
	func(p *plugin) {
		p.inject, p.body = "'commands'", "ctx.effect(() => ctx.commands.register({ name: 'same', description: 'd', handler: () => ({ kind: 'success', text: 't' }) }))"
	},
	func(p *plugin) { p.imports = "import 'no-such-package'" },
	func(p *plugin) { p.imports = "import './no-such-file.js'" },
	func(p *plugin) { p.imports = "import { noSuchName } from '@deepseek-ai/dsh-tools'" },
	func(p *plugin) {
		p.imports = "import { defineTool } from '@deepseek-ai/dsh-tools'; import 'fs'; import 'zod'"
	},
	func(p *plugin) { p.id = "shared" },
	func(p *plugin) { p.module = "./index.js" },
	func(p *plugin) { p.module = p.name + "/missing" },
	func(p *plugin) { p.manifest["peerDependencies"] = map[string]string{"@deepseek-ai/dsh-llm": "^0.0.1"} },
	func(p *plugin) { p.manifest["engines"] = map[string]string{"dsh": ">=0.1.0-0"} },
	func(p *plugin) { p.manifest["engines"], p.exempt = map[string]string{"dsh": "0.0.1"}, true },
	func(p *plugin) {
		p.manifest["dsh"] = map[string]any{"bundle": map[string]any{"patch": []string{"patch.yml"}}}
	},
	func(p *plugin) { p.uninstalled = true },
	func(p *plugin) { p.patch = func(row string) string { return "insert: [" + row + "]" } },
	func(p *plugin) { p.userPatch, p.off = "- {id: "+p.name+", disabled: true}\n", true },
	func(p *plugin) {
		p.userPatch, p.off = "- {id: around-"+p.name+", disabled: false}\n", false
		p.patch = func(row string) string {
			return "- insert: [{id: around-" + p.name + ", name: 'cordis:group', group: true, disabled: true, config: [" + row + "]}]"
		}
	},
	func(p *plugin) { p.userPatch += "- {id: commands, disabled: true}\n" },
	func(p *plugin) { p.userPatch += "- {id: tool-todo, disabled: true}\n" },
	func(p *plugin) { p.userPatch += "- {id: system-prompt, disabled: true}\n" },
}

// generate returns the files of a headless profile, and the plugins that it means to run.
func generate(seed uint64, version string) (files gittest.Files, wanted []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	files = gittest.Files{}
	bundles, exempt, patches := []string{"@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless"}, map[string][]string{}, ""
	text := func(value any) string { data, _ := json.Marshal(value); return string(data) }
	for _, name := range []string{"ash", "birch", "cedar"} {
		p := &plugin{name: name, id: name, module: name, patch: func(row string) string { return "- insert: [" + row + "]" }, manifest: map[string]any{
			"name": name, "version": "1.0.0", "type": "module", "main": "index.js", "dsh": map[string]any{"bundle": map[string]any{"patch": "patch.yml"}},
		}}
		for _, i := range random.Perm(len(traits))[:random.IntN(3)] {
			traits[i](p)
		}
		if strings.Count(p.rowKeys, "inject") > 1 {
			p.rowKeys = ", inject: [shelf, llm]"
		}
		if bundles, patches = append(bundles, name), patches+p.userPatch; p.exempt {
			exempt[name+"@1.0.0"] = []string{version}
		}
		if !p.off || p.id != name {
			wanted = append(wanted, name)
		}
		if dir := "node_modules/" + name + "/"; !p.uninstalled {
			files[dir+"package.json"] = text(p.manifest)
			files[dir+"patch.yml"] = p.patch(fmt.Sprintf("{id: %s, name: '%s'%s}", p.id, p.module, p.rowKeys))
			files[dir+"index.js"] = fmt.Sprintf("%s\nexport const inject = [%s]\nexport function apply(ctx) {\n  %s\n  console.log('started %s')\n}\n", p.imports, p.inject, p.body, name)
		}
	}
	files["package.json"] = text(map[string]any{"name": "p", "dsh": map[string]any{"profile": map[string]any{"bundles": bundles}}})
	files["cordis.patch.yml"], files["compatibility.json"] = cmp.Or(patches, "[]"), text(exempt)
	return files, wanted
}

// The running Harness is the oracle. DSHLOCK_TEST_HOMES says how many homes to try on each release.
func TestGeneratedHomesBootAsTheyAreRead(t *testing.T) {
	homes, _ := strconv.ParseUint(cmp.Or(os.Getenv("DSHLOCK_TEST_HOMES"), "6"), 10, 64)
	source := dshtest.Repository(t)
	for _, version := range []string{dshtest.Version, dshtest.Baseline, dshtest.Latest} {
		for seed := range homes {
			t.Run(fmt.Sprintf("%s/%d", version, seed), func(t *testing.T) {
				home := dshtest.NewHomeOn(t, version)
				files, wanted := generate(seed, version)
				profile := home.Profile("headless")
				require.NoError(t, os.MkdirAll(filepath.Dir(profile), 0o777))
				require.NoError(t, os.Rename(audittest.Write(t, files), profile))

				project := audittest.Run{Options: audit.Options{Dir: profile, HarnessRoot: source}}.Open(t)
				read, err := project.Compat(t.Context(), audit.CompatOptions{To: version, From: version})
				if err != nil && version != dshtest.Version {
					t.Skipf("needs the source of the release: %v", err)
				}
				require.NoError(t, err)

				booted, outcome := home.Boot(""), report.Boots
				if regexp.MustCompile(`did not activate|skipping profile bundle`).MatchString(booted.Output) {
					outcome = report.Degraded
				}
				for _, name := range wanted {
					if !strings.Contains(booted.Output, "started "+name) {
						outcome = report.Degraded
					}
				}
				if !booted.OK {
					outcome = report.Stops
				}
				assert.Equal(t, outcome, read.Outcome, "%v\n%s\n%v", files, booted.Output, read.Findings)
			})
		}
	}
}

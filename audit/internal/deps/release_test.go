package deps_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/internal/npm"
)

// releaseWith returns the small Harness as 0.2.0-rc.1. Its Cordis is 4.0.0.
func releaseWith(t *testing.T, files gittest.Files) deps.Release {
	repo := gittest.New(t)
	id := repo.Commit(audittest.Harness(files))
	commit, err := gittest.Open(t, repo.Dir).Commit(id)
	require.NoError(t, err)
	surface, err := harness.NewReader(nil).Open(t.Context(), commit)
	require.NoError(t, err)
	release, doubt := deps.ReleaseOf("0.2.0-rc.1", surface)
	require.Zero(t, doubt)
	return release
}

func treeOf(t *testing.T, files gittest.Files) *npm.Tree {
	for name, text := range files {
		files[name] = strings.ReplaceAll(text, "DSH", npm.CLI)
	}
	dir, err := confined.Open(audittest.Write(t, files))
	require.NoError(t, err)
	t.Cleanup(func() { dir.Close() })
	tree, err := npm.Read(t.Context(), dir)
	require.NoError(t, err)
	return tree
}

func severities(findings []diag.Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, string(f.Severity))
	}
	return strings.Join(all, " ")
}

func TestTheCommitsOwnBootGate(t *testing.T) {
	const peers = `const ranges = Object.values(plugin.peerDependencies ?? {})
		return ranges.every(range => semver.satisfies(running, range, { includePrerelease: true }))`
	boot := func(code string) deps.Release {
		return releaseWith(t, gittest.Files{
			"packages/boot/app-boot/src/index.ts":      "export const profile = { peerDependencies: {} } satisfies Manifest",
			"packages/boot/app-boot/src/gate/check.ts": "export function loads(plugin, running) {\n" + code + "\n}",
		})
	}
	releases := []deps.Release{
		boot("// Neither engines nor peerDependencies go through satisfies(...).\nreturn true"),
		boot("// engines.dsh is not read.\n" + peers),
		boot("if (plugin.engines?.dsh) return semver.satisfies(running, plugin.engines.dsh, { includePrerelease: true })\n" + peers),
	}
	// The columns are a commit with no gate, with a gate on peers, and with one that reads engines.dsh first.
	for manifest, want := range map[string][3]string{
		`"peerDependencies": {"DSH-session": "^0.2.0-rc.1", "DSH-web": "*", "DSH-slots": "workspace:^"}`: {"", "", ""},

		`"peerDependencies": {"DSH-session": "^0.1.0", "DSH-web": "^0.1.0"}`:           {"warning", "error", "error"},
		`"peerDependencies": {"DSH-session": ">=0.1.0", "DSH-web": ">=0.1.0"}`:         {"warning", "warning", "warning"},
		`"peerDependencies": {"DSH-session": "latest", "DSH-web": ""}`:                 {"", "error", "error"},
		`"engines": {"dsh": "^0.1.0"}, "peerDependencies": {"DSH-session": "*"}`:       {"warning", "warning", "error"},
		`"engines": {"dsh": ">=0.1.0"}, "peerDependencies": {"DSH-session": "^0.1.0"}`: {"warning", "error", "warning"},
		`"engines": {"dsh": "workspace:*"}`:                                            {"", "", "error"},
	} {
		tree := treeOf(t, gittest.Files{"package.json": "{" + manifest + "}"})
		for i, release := range releases {
			assert.Equal(t, want[i], severities(deps.Loadable(tree, release)), "gate %d: %s", i, manifest)
			assert.Zero(t, deps.GateDoubt(tree, release))
		}
	}

	tree := treeOf(t, gittest.Files{"package.json": `{"peerDependencies": {"DSH-session": "^0.1.0"}}`})
	assert.Contains(t, deps.GateDoubt(tree, releaseWith(t, nil)).String(), "no package that boots it")
}

func TestVendoredPackages(t *testing.T) {
	release := releaseWith(t, gittest.Files{"packages/boot/app-boot/src/index.ts": ""})
	for _, c := range []struct{ section, cordis, want string }{
		{"dependencies", "4.0.0", ""}, {"dependencies", "4.0.4", "error"}, {"devDependencies", "4.0.4", "warning"},
	} {
		findings := deps.Pinned(treeOf(t, gittest.Files{
			"package.json": fmt.Sprintf(`{%q: {"DSH-app-boot": "0.2.0-rc.1"}}`, c.section),
			"yarn.lock":    fmt.Sprintf("\"@deepseek-ai/cordis@^4\":\n  version %q\n", c.cordis),
		}), release)
		if assert.Equal(t, c.want, severities(findings)) && c.want != "" {
			assert.Contains(t, findings[0].Fix.String(), `"resolutions": {"@deepseek-ai/cordis": "4.0.0"}`)
		}
	}

	fork := deps.Pinned(treeOf(t, gittest.Files{"yarn.lock": "\"@deepseek-ai/cordis@github:fork/cordis\":\n  version \"4.0.0\"\n"}), release)
	require.Len(t, fork, 1)
	assert.Contains(t, fork[0].Message, "is a git copy")

	const host = `{"dependencies": {"DSH-app-boot": "0.2.0-rc.1"}%s}`
	assert.Contains(t, deps.Undecided(treeOf(t, gittest.Files{"package.json": fmt.Sprintf(host, "")}), release).String(), "which Cordis")
	for manager, want := range map[string]string{
		"npm@10.0.0": `package.json.*"overrides"`, "yarn@1.0.0": `package.json.*"resolutions"`,
		"pnpm@10.5.0": `pnpm-workspace.yaml.*"overrides"`, "pnpm@9.15.0": `"pnpm" object of package.json.*"overrides"`,
	} {
		unlocked := treeOf(t, gittest.Files{"package.json": fmt.Sprintf(host, `, "packageManager": "`+manager+`"`)})
		assert.Regexp(t, want, deps.Undecided(unlocked, release).String())
	}
	assert.Zero(t, deps.Undecided(treeOf(t, gittest.Files{"package.json": fmt.Sprintf(host, `, "overrides": {"@deepseek-ai/cordis": "4.0.0"}`)}), release))
}

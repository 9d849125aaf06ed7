package deps_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/internal/npm"
)

func TestPinned(t *testing.T) {
	release := deps.Release{Version: "0.1.1-rc.2", Whole: true, Packages: map[string]deps.Package{
		npm.CLI: {}, npm.CLI + "-tools": {Shared: true}, npm.CLI + "-storage": {Shared: true}, npm.CLI + "-json": {},
		npm.CLI + "-team": {Private: true}, npm.CLI + "-lab": {},
	}}
	for _, c := range []struct {
		name, manifest string
		files          gittest.Files
		want           []string
	}{
		{name: "a clean plugin", manifest: `"peerDependencies": {"DSH-tools": "^0.1.1-rc.1", "DSH-storage": "*"}, "dependencies": {"DSH-json": "^0.1.1-rc.2"}`},
		{name: "a host", manifest: `"dependencies": {"DSH": "0.1.1-rc.2", "DSH-tools": "0.1.1-rc.2"}`},
		{name: "host packages", manifest: `"dependencies": {"DSH-storage": "0.1.1-rc.2", "@deepseek-ai/cordis": "^4"}`,
			want: []string{"package.json:1 error host-dependency: DSH-storage", "package.json:1 error host-dependency: @deepseek-ai/cordis"}},
		{name: "a range rejects the pin", manifest: `"peerDependencies": {"DSH-tools": "^0.1.0-rc.6"}`,
			want: []string{`package.json:1 error range-rejects: the peer range ^0.1.0-rc.6 of DSH-tools rejects 0.1.1-rc.2, which is the project's own pin; use "^0.1.0-rc.6 || 0.1.1-rc.2"`}},
		{name: "engines.dsh rejects the pin", manifest: `"engines": {"dsh": "0.1.0-rc.8"}`,
			want: []string{"package.json:1 error range-rejects: engines.dsh 0.1.0-rc.8 rejects 0.1.1-rc.2, which is"}},
		{name: "missing", manifest: `"devDependencies": {"DSH-gone": "0.1.1-rc.2"}`, want: []string{"package.json:1 error dependency-missing"}},
		{name: "unpublished", manifest: `"peerDependencies": {"DSH-team": "*", "DSH-lab": "*"}`,
			want: []string{"package.json:1 error dependency-unpublished: DSH-team is private"}},
		{name: "private needs what it likes", manifest: `"private": true, "peerDependencies": {"DSH-team": "*"}`},
		{name: "a tarball", manifest: `"devDependencies": {"DSH-tools": "file:tools.tgz"}`, want: []string{"package.json:1 error dependency-modified"}},
		{name: "an alias", manifest: `"devDependencies": {"DSH-tools": "npm:@fork/tools@0.1.1-rc.2"}`, want: []string{"package.json:1 error dependency-modified"}},
		{name: "other versions", manifest: `"devDependencies": {"DSH-tools": "^0.1.0-rc.8"}`,
			files: gittest.Files{
				"pnpm-lock.yaml": "lockfileVersion: 9\npackages:\n  'DSH-a@0.1.0':\n  'DSH-b@0.1.0':\n  'DSH-tools@0.1.0':\n  'DSH-tools@0.1.1-rc.2':\n",

				"node_modules/@deepseek-ai/dsh-tools/package.json": `{"version": "0.0.1"}`,
			},
			want: []string{
				"package.json:1 error dependency-version: DSH-tools is asked for",
				"pnpm-lock.yaml:3 error dependency-version: DSH-a is locked at 0.1.0",
				"pnpm-lock.yaml:5 error dependency-version: DSH-tools is locked at 0.1.0",
				"node_modules/DSH-tools/package.json:1 error dependency-version: DSH-tools is installed at 0.0.1",
				"pnpm-lock.yaml:6 warning dependency-twice",
			}},
		{name: "optional peers that the release lacks", manifest: `"peerDependencies": {"DSH-gone": "0.1.0-rc.7", "DSH-team": "*"},
			"peerDependenciesMeta": {"DSH-gone": {"optional": true}, "DSH-team": {"optional": true}}`},
		{name: "a peer that the release lacks", manifest: `"peerDependencies": {"DSH-gone": "*"}`, want: []string{"package.json:1 error dependency-missing"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := gittest.Files{"package.json": "{" + c.manifest + "}"}.With(c.files)
			for name, text := range files {
				files[name] = strings.ReplaceAll(text, "DSH", npm.CLI)
			}
			repo := gittest.New(t)
			repo.Commit(files)
			dir, err := confined.Open(repo.Dir)
			require.NoError(t, err)
			defer dir.Close()
			tree, err := npm.Read(t.Context(), dir)
			require.NoError(t, err)

			findings := deps.Pinned(tree, release)
			require.Len(t, findings, len(c.want), "%v", findings)
			for i, f := range findings {
				assert.Contains(t, strings.ReplaceAll(fmt.Sprintf("%s %s %s: %s; %s", f.Place, f.Severity, f.Code, f.Message, f.Fix), npm.CLI, "DSH"), c.want[i])
			}
		})
	}
}

func TestTwoCopiesAreAnErrorOnlyWhereTheyAreShipped(t *testing.T) {
	const (
		host     = `"dependencies": {"DSH": "2.0.0"}`
		versions = "lockfileVersion: 9\npackages:\n  'DSH-tools@1.0.0':\n  'DSH-tools@2.0.0':\n"
		peers    = "lockfileVersion: 9\npackages:\n  'DSH-tools@2.0.0':\nsnapshots:\n  'DSH-tools@2.0.0(a)': {}\n  'DSH-tools@2.0.0(b)': {}\n"
	)
	for _, c := range []struct{ name, root, member, lockFolder, lock, want string }{
		{"a plugin", `"devDependencies": {"DSH-tools": "*"}`, "", "", versions, "warning"},
		{"a plugin with two sets of peers", "", "", "", peers, "warning"},
		{"a host", host, "", "", versions, "error"},
		{"a host with two sets of peers", host + `, "devDependencies": {"DSH-tools": "2.0.0"}`, "", "", peers, "error"},
		{"a host's tests", host + `, "devDependencies": {"DSH-llm": "1.0.0"}`, "", "", versions, "warning"},
		{"a package that the host does not share", host, "", "", strings.ReplaceAll(versions, "tools", "json"), "warning"},
		{"a profile", `"dsh": {"profile": {}}`, "", "", versions, "error"},
		{"a host in a workspace", `"workspaces": ["m"]`, host, "", versions, "error"},
		{"two sets of peers in a workspace", `"workspaces": ["m"]`, host, "", peers, "warning"},
		{"a host's own lockfile in a workspace", `"workspaces": ["m"]`, host, "m/", peers, "error"},
		{"a plugin's own lockfile beside a host", `"workspaces": ["m"], ` + host, "", "m/", versions, "warning"},
	} {
		tree := treeOf(t, gittest.Files{"package.json": "{" + c.root + "}", "m/package.json": "{" + c.member + "}", c.lockFolder + "pnpm-lock.yaml": c.lock})
		assert.Equal(t, c.want, severities(deps.Loadable(tree, deps.Release{Version: "2.0.0"})), c.name)
	}
}

func TestASecondCopyIsOnlyAWarningInAComparison(t *testing.T) {
	f := audittest.Fixture{"project/package.json": `{"dependencies": {"@deepseek-ai/dsh-session": "1.0.0"}}`, "want": "package.json:1 warning host-dependency"}
	f.Expect(t, f.Run(t).Compat(t).Findings)
}

func TestWarningsOfOtherVersionsAreFoldedForEachFile(t *testing.T) {
	const code report.Code = "dependency-version"
	at := func(file string, line int) textfile.Place { return textfile.Place{File: file, Line: line} }
	folded := deps.FoldVersions([]diag.Finding{
		diag.Warningf(code, at("a", 1), ""), diag.Warningf(code, at("a", 2), ""), diag.Warningf(code, at("b", 1), ""), diag.Errorf(code, at("a", 3), ""), diag.Errorf(code, at("a", 4), ""),
	})
	var got []string
	for _, f := range folded {
		got = append(got, fmt.Sprint(f.Place, f.Details))
	}
	assert.ElementsMatch(t, []string{"a:1 [the same goes for 1 more line of this file]", "b:1 []", "a:3 []", "a:4 []"}, got)
}

package npm

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// written returns the files under one folder of the archive that package managers wrote.
func written(t *testing.T, folder string) gittest.Files {
	text, err := os.ReadFile("testdata/managers.txtar")
	require.NoError(t, err)
	files := gittest.Files{}
	for name, text := range gittest.Txtar(string(text)) {
		if inside, ok := strings.CutPrefix(name, folder+"/"); ok {
			files[inside] = text
		}
	}
	require.NotEmpty(t, files, folder)
	return files
}

func names(copies []Copy) (all []string) {
	for _, c := range copies {
		all = append(all, strings.Join(strings.Fields(fmt.Sprint(strings.TrimPrefix(c.Name, Scope), " ", c.Version, " ", c.Origin)), " "))
	}
	return all
}

func TestAnAliasIsTheReleaseThatItNames(t *testing.T) {
	for _, manager := range []string{"npm", "pnpm", "pnpm13", "yarn1", "yarn4", "bun", "pnpm-locked-itself", "pnpm13-locked-itself", "bun-nested-override"} {
		files := written(t, manager)
		for name, text := range files {
			files[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		for _, saved := range []gittest.Files{written(t, manager), files} {
			tree, err := read(t, saved)
			require.NoError(t, err, manager)
			assert.Subset(t, names(tree.Lockfiles[0].Copies), []string{"dsh-brand 0.1.0-rc.8 registry", "dsh-invariants 0.1.0-rc.7 registry"}, manager)
			assert.Contains(t, names(tree.Lockfiles[0].Companions), "schemastery 3.18.4 registry", manager)
			assert.Empty(t, tree.Modified(), manager)
		}
	}
}

func TestLinesCountFromTheFirstDocument(t *testing.T) {
	files := written(t, "pnpm13-locked-itself")
	tree, err := read(t, files)
	require.NoError(t, err)
	require.NotEmpty(t, tree.Locked())
	for _, c := range tree.Locked() {
		assert.Contains(t, strings.Split(files[pnpmLockFile], "\n")[c.At.Line-1], c.key())
	}
}

func TestGroupedSettingsCatalogsAndSnapshots(t *testing.T) {
	tree, err := read(t, written(t, "pnpm13-grouped"))
	require.NoError(t, err)
	assert.Equal(t, []string{"dsh-brand 0.1.0-rc.8 registry"}, names(tree.Declared()))
	assert.Equal(t, []string{"dsh-invariants linked"}, names(tree.Replaced))
	assert.Contains(t, names(tree.Locked()), "dsh-invariants linked")

	tree, err = read(t, written(t, "pnpm13-peers"))
	require.NoError(t, err)
	assert.Equal(t, []string{"dsh-brand 0.1.0-rc.8 registry", "dsh-brand 0.1.0-rc.8 registry"}, names(tree.Locked())[:2], "one for each set of peers")

	tree, err = read(t, written(t, "yarn4-catalogs"))
	require.NoError(t, err)
	assert.Equal(t, []string{"dsh-brand 0.1.0-rc.8 registry", "dsh-invariants 0.1.0-rc.7 registry"}, names(tree.Declared()))

	tree, err = read(t, gittest.Files{
		pnpmWorkspaceFile: "patchedDependencies:\n  unused: warn\n  rules:\n    '@deepseek-ai/dsh-b': b.patch",
		pnpmLockFile:      "lockfileVersion: '9.0'\nsnapshots:\n  x@1.0.0:\n    dependencies:\n      '@deepseek-ai/dsh-a': link:a\n",
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"dsh-a linked"}, names(tree.Locked()))
	require.Len(t, tree.Patches, 1)
	assert.Equal(t, "b.patch", tree.Patches[0].File)
}

func TestSettingsThatPnpmIncludes(t *testing.T) {
	tree, err := read(t, gittest.Files{
		pnpmWorkspaceFile: "include:\n  ./config/a.yaml: '*'\n  some-package: [overrides]\n  ../outside.yaml: '*'\n",
		"config/a.yaml": "packages: [m*, '!mine']\nshared: &shared {'@deepseek-ai/dsh-a': 1.0.0, '@deepseek-ai/dsh-b': 1.0.0}\n" +
			"catalog: {<<: *shared, '@deepseek-ai/dsh-b': 2.0.0}\noverrides:\n  '@deepseek-ai/dsh-c': link:./c\npatchedDependencies:\n  '@deepseek-ai/dsh-d': d.patch\n",
		"config/m/package.json":    `{"dependencies": {"@deepseek-ai/dsh-a": "catalog:", "@deepseek-ai/dsh-b": "catalog:"}}`,
		"config/mine/package.json": `{"dependencies": {"@deepseek-ai/dsh-e": "3.0.0"}}`,
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"dsh-a 1.0.0 registry", "dsh-b 2.0.0 registry"}, names(tree.Declared()))
	assert.Equal(t, "5 dsh-c  linked\n7 dsh-d  patched\n", listed(tree.Replaced))
	require.Len(t, tree.Patches, 1)
	assert.Equal(t, "config/d.patch", tree.Patches[0].File, "a path leads from the file that has it")
	assert.Len(t, tree.Catalogs, 2)
}

func TestAnEscapeHidesNoPackage(t *testing.T) {
	tree, err := read(t, gittest.Files{"package-lock.json": `{"packages": {"node_modules/\u0040deepseek-ai/dsh": {"version": "1.0.0"}}}`})
	require.NoError(t, err)
	assert.Equal(t, []string{"dsh 1.0.0 registry"}, names(tree.Locked()))
}

func TestManager(t *testing.T) {
	for _, c := range []struct{ manifest, file, want string }{
		{"{}", "README", "npm"},
		{"{}", "yarn.lock", "yarn"},
		{"{}", ".yarnrc.yml", "yarn"},
		{"{}", "bun.lockb", "bun"},
		{"{}", pnpmWorkspaceFile, "pnpm"},
		{`{"packageManager": "pnpm@12.0.0"}`, "yarn.lock", "pnpm"},
		{`{"packageManager": "echo hello@1"}`, "README", "npm"},
	} {
		tree, err := read(t, gittest.Files{ManifestFile: c.manifest, c.file: ""})
		require.NoError(t, err)
		assert.Equal(t, c.want, tree.Manager, c)
	}
}

func TestBunsOtherOrigins(t *testing.T) {
	tree, err := read(t, written(t, "bun-modified"))
	require.NoError(t, err)
	assert.Subset(t, names(tree.Lockfiles[0].Copies), []string{"dsh-llm aliased", "dsh-scope linked", "dsh-timeout tarball"})
	require.Len(t, tree.Patches, 1)
	assert.Equal(t, "b.patch", tree.Patches[0].File)
}

func TestAMemberHasItsPartOfTheWorkspacesLockfile(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit(written(t, "workspace"))
	for member, want := range map[string][]string{
		"a": {"dsh-brand 0.1.0-rc.8 registry", "dsh-invariants 0.1.0-rc.8 registry"},
		"b": {"dsh-invariants 0.1.0-rc.7 registry"},
		// c depends on b.
		"c": {"dsh-invariants 0.1.0-rc.7 registry", "dsh-invariants 0.1.0-rc.8 registry"},
	} {
		dir, err := confined.Open(filepath.Join(repo.Dir, "packages", member))
		require.NoError(t, err)
		tree, err := Read(t.Context(), dir)
		require.NoError(t, errors.Join(err, dir.Close()))
		assert.Equal(t, "../../pnpm-lock.yaml", tree.Lockfiles[0].Name)
		assert.Equal(t, want, names(tree.Lockfiles[0].Copies), member)
		assert.Equal(t, "pnpm", tree.Manager)
	}
}

func TestAnUnknownLockfileIsNeverEmpty(t *testing.T) {
	for name, text := range map[string]string{
		"pnpm-lock.yaml": "lockfileVersion: '10.0'\n", "package-lock.json": `{"lockfileVersion": 9}`, "bun.lock": `{"lockfileVersion": 9,}`,
		"yarn.lock": "__metadata:\n  version: 99\n", "bun.lockb": "\x00", "deno.lock": "{}",
	} {
		tree, err := read(t, gittest.Files{name: text, ManifestFile: `{"dependencies": {"@deepseek-ai/dsh": "1.0.0"}}`})
		require.NoError(t, err)
		assert.ErrorIs(t, tree.Unreadable, ErrUnreadable)
		assert.ErrorContains(t, tree.Unreadable, name)

		tree, err = read(t, gittest.Files{name: text, ManifestFile: "{}"})
		require.NoError(t, err)
		assert.NoError(t, tree.Unreadable, "a project that has nothing of DSH")
	}
}

func TestOverrides(t *testing.T) {
	for rows, want := range map[string]string{
		`"DSH-a": "1.0.0"`:                       "dsh-a 1.0.0 registry",
		`"x>DSH-a@>=0.1": "work:1.0.0"`:          "dsh-a 1.0.0 registry",
		`"x/DSH-a@npm:^1": "npm:DSH-a@1.0.0"`:    "dsh-a 1.0.0 registry",
		`"x": {"DSH-a": {".": "1.0.0"}}`:         "dsh-a 1.0.0 registry",
		`"**/DSH-a": "npm:fork@1"`:               "dsh-a aliased",
		`"DSH-a": "$DSH-a"`:                      "",
		`"DSH-a>ms": "npm:is-number@7"`:          "",
		`"DSH-a/ms": "npm:is-number@7"`:          "",
		`"DSH-a": {"ms": "github:someone/ms#1"}`: "",
	} {
		tree, err := read(t, gittest.Files{ManifestFile: strings.ReplaceAll(`{"overrides": {`+rows+`}}`, "DSH", CLI)})
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(names(slices.Concat(tree.Declared(), tree.Replaced)), ", "), rows)
	}
}

func TestPatches(t *testing.T) {
	tree, err := read(t, gittest.Files{
		ManifestFile: `{"workspaces": ["m"], "scripts": {"postinstall": "patch-package --patch-dir fixes"},
			"resolutions": {"@deepseek-ai/dsh-a@npm:1.0.0": "patch:@deepseek-ai/dsh-a@npm%3A1.0.0#./a.patch&./b%20c.patch"}}`,
		"m/package.json": `{"dependencies": {"@deepseek-ai/cordis": "patch:@deepseek-ai/cordis@npm%3A4.0.1#~/.yarn/c.patch", "@deepseek-ai/dsh-t": "file:t.tgz"}}`,
		"m/t.tgz":        "",

		"fixes/x++@deepseek-ai+dsh-n+1.0.0+001+name.patch": "",
		"patches/@deepseek-ai+dsh-n++ms+1.0.0.patch":       "",
	})
	require.NoError(t, err)
	var got []string
	for _, p := range tree.Patches {
		got = append(got, path.Base(p.Package)+" "+p.File)
	}
	assert.ElementsMatch(t, []string{"dsh-a a.patch", "dsh-a b c.patch", "cordis .yarn/c.patch", "dsh-t m/t.tgz", "dsh-n fixes/x++@deepseek-ai+dsh-n+1.0.0+001+name.patch"}, got)
	assert.Empty(t, tree.Modified())
}

func TestPnpmsStoreCountsWithoutItsLeftovers(t *testing.T) {
	const store = "node_modules/.pnpm/"
	files := gittest.Files{ManifestFile: "{}"}
	for _, version := range []string{"1.0.0", "2.0.0"} {
		files[store+"@deepseek-ai+dsh-a@"+version+"_peer@1/node_modules/@deepseek-ai/dsh-a/package.json"] = `{"version": "` + version + `"}`
	}
	tree, err := read(t, files)
	require.NoError(t, err)
	assert.Len(t, tree.Installed(), 2)
	tree, err = read(t, files.With(gittest.Files{store + "lock.yaml": "lockfileVersion: '9.0'\npackages:\n  '@deepseek-ai/dsh-a@2.0.0':\n"}))
	require.NoError(t, err)
	assert.Equal(t, []string{"dsh-a 2.0.0 registry"}, names(tree.Installed()))
	tree, err = read(t, files.With(gittest.Files{
		store + "lock.yaml": written(t, "pnpm13-store")["lock.yaml"],
		store + "@deepseek-ai+dsh-brand@0.1.0-rc.8/node_modules/@deepseek-ai/dsh-brand/package.json": `{"version": "0.1.0-rc.8"}`,
	}))
	require.NoError(t, err)
	assert.Equal(t, []string{"dsh-brand 0.1.0-rc.8 registry"}, names(tree.Installed()))
}

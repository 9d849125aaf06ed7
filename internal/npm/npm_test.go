package npm

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func read(t *testing.T, files gittest.Files) (*Tree, error) {
	t.Helper()
	repo := gittest.New(t)
	repo.Commit(files)
	dir, err := confined.Open(repo.Dir)
	require.NoError(t, err)
	t.Cleanup(func() { dir.Close() })
	return Read(t.Context(), dir)
}

func listed(copies []Copy) string {
	var out strings.Builder
	for _, c := range copies {
		fmt.Fprintln(&out, c.At.Line, strings.TrimPrefix(c.Name, Scope), c.Version, c.Origin)
	}
	return out.String()
}

func samples(t testing.TB) gittest.Files {
	text, err := os.ReadFile("testdata/lockfiles.txtar")
	require.NoError(t, err)
	return gittest.Txtar(string(text))
}

func TestLockfiles(t *testing.T) {
	files := samples(t)
	for name, text := range files {
		if path.Base(name) == "want" {
			continue
		}
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			tree, err := read(t, gittest.Files{path.Base(name): saved})
			require.NoError(t, err, name)
			assert.Equal(t, files[path.Dir(name)+"/want"], listed(tree.Lockfiles[0].Copies), name)
		}
	}
}

func TestBadFiles(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c < 'k'; c++ {
		bomb += fmt.Sprintf("%c: &%[1]c [%s]\n", c, strings.Repeat("*"+string(c-1)+",", 9))
	}
	for want, files := range map[string]gittest.Files{
		"pnpm-lock.yaml:2: merge-conflict marker":          {"pnpm-lock.yaml": "lockfileVersion: 9\n<<<<<<< HEAD\n"},
		"pnpm-workspace.yaml:3: a mapping has the key 'a'": {"pnpm-workspace.yaml": "catalog:\n  a: 1\n  'a': 2\n"},
		"yarn.lock: its lines end in a bare carriage":      {"yarn.lock": "# yarn lockfile v1\r\r"},
		"pnpm-lock.yaml:1: no lockfileVersion":             {"pnpm-lock.yaml": "packages:\n"},
		`yarn.lock:1: @deepseek-ai/dsh is locked at ""`:    {"yarn.lock": `"@deepseek-ai/dsh@1":`},
		"package-lock.json:2: not valid JSON":              {"package-lock.json": "{\"packages\": {\n\"a\": "},
		"package-lock.json:1: nested deeper":               {"package-lock.json": strings.Repeat(`{"dependencies": {"a":`, 200) + `"` + CLI + `"` + strings.Repeat("}}", 200)},
		"package-lock.json:2: expected an object":          {"package-lock.json": "{\n\"packages\": []}"},
		"package.json:1: the version of @deepseek-ai/ds":   {"package.json": `{"dependencies": {"@deepseek-ai/dsh": 1}}`},
		"pnpm-workspace.yaml:2: document contains excess":  {"pnpm-workspace.yaml": bomb + "packages: *j\n"},
	} {
		_, err := read(t, files)
		assert.ErrorContains(t, err, want)
	}
}

func TestWorkspace(t *testing.T) {
	tree, err := read(t, gittest.Files{
		"pnpm-workspace.yaml": "packages: ['./packages/**', '!**/fixtures/**']\ncatalog:\n  '@deepseek-ai/dsh-a': 1.0.0\n" +
			"patchedDependencies:\n  '@deepseek-ai/dsh-b@1.0.0': b.patch\n",
		"package.json":              `{"overrides": {"@deepseek-ai/dsh-c": "1.0.0"}, "resolutions": {"**/@deepseek-ai/dsh-d": "file:../d"}}`,
		"packages/one/package.json": `{"name": "@deepseek-ai/dsh-own", "dependencies": {"@deepseek-ai/dsh-a": "catalog:"}}`,
		"packages/two/package.json": `{"dependencies": {"@deepseek-ai/dsh-own": "workspace:*", "@deepseek-ai/dsh-e": "npm:@deepseek-ai/dsh-e@1.0.0"}}`,

		"packages/two/fixtures/x/package.json":                      `{"dependencies": {"@deepseek-ai/dsh": "0.0.1"}}`,
		"packages/two/node_modules/@deepseek-ai/dsh-e/package.json": `{"version": "0.9.0"}`,
		"patches/@deepseek-ai+dsh-f+1.0.0.patch":                    "",
	})
	require.NoError(t, err)
	assert.Equal(t, "1 dsh-a 1.0.0 registry\n1 dsh-e 1.0.0 registry\n1 dsh-c 1.0.0 registry\n", listed(tree.Declared()))
	assert.Equal(t, "5 dsh-b  patched\n1 dsh-d  linked\n1 dsh-f  patched\n", listed(tree.Replaced))
	assert.Equal(t, "1 dsh-e 0.9.0 registry\n", listed(tree.Installed()))
	require.Len(t, tree.Links, 1)
	assert.Equal(t, "../d", tree.Links[0].Path)
}

func TestCatalogsOfPnpmAndBun(t *testing.T) {
	const rows = `"catalog": {"DSH-a": "1.0.0"}, "catalogs": {"next": {"DSH-b": "2.0.0"}}`
	const asks = `"dependencies": {"DSH-a": "catalog:", "DSH-b": "catalog:next", "DSH-c": "catalog:next"}`
	for _, files := range []gittest.Files{
		{ManifestFile: "{" + asks + "}", pnpmWorkspaceFile: "{" + rows + "}"},
		{ManifestFile: "{" + asks + "," + rows + "}"},
		{ManifestFile: "{" + asks + `, "workspaces": {` + rows + "}}"},
	} {
		for name, text := range files {
			files[name] = strings.ReplaceAll(text, "DSH", CLI)
		}
		tree, err := read(t, files)
		require.NoError(t, err)
		var specs []string
		for _, request := range tree.Requests() {
			specs = append(specs, request.Spec)
		}
		assert.Equal(t, []string{"1.0.0", "2.0.0", "catalog:next"}, specs, files)
	}
}

// TestAdmitsAsNpmDoes compares with the semver package inside npm itself, on chosen ranges and on seeded random ones.
func TestAdmitsAsNpmDoes(t *testing.T) {
	program, err := exec.LookPath("npm")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	library := filepath.Join(filepath.Dir(program), "..", "node_modules", "semver")
	if _, statErr := os.Stat(library); err != nil || statErr != nil {
		t.Skip("needs npm and its semver package")
	}
	ranges := []string{
		"^0.1.0-rc.6", "~0.1.1", "^0.1.1", ">=0.1.0", ">=0.1.1", ">0.1.0", "<0.1.1", "<=0.1.1", "0.1.x", "0.x", "0.1", "^0.0.1", "^0.1", "~0.1",
		">=0.1.0-rc.6 <0.2.0", ">=0.1.0-0 <0.2.0-0", "0.1.0-rc.8 || 0.1.1-rc.2", "0.1.1-rc.2", "0.1.0 - 0.1.2", "^0.1.1-rc.1", "~0.1.1-0", "<0.2", "x",
		">= 0.1.0-rc.6 < 0.2", ">0.1.0-rc.8", ">0.1", "<=0.1", ">=0.1 <=0.1.2-alpha.4", "0.1.0-rc.6 - 0.1.1-rc.1", "^0.0.1 || >0.1.1",
	}
	versions := []string{"0.0.1", "0.1.0-rc.5", "0.1.0-rc.8", "0.1.0", "0.1.1-rc.2", "0.1.1", "0.1.2-alpha.4", "0.1.3-alpha.1", "0.2.0-alpha.1", "0.2.0", "1.0.0-rc.1"}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	version := func() string {
		return pick("0", "0", "1") + pick(".0", ".1", ".2") + pick(".0", ".1", ".2") + pick("", "", "-0", "-rc.1", "-rc.8", "-rc.10", "-alpha.4")
	}
	bound := func() string {
		return pick(version(), version(), version(), pick("0", "1", "0.0", "0.1", "1.2")+pick("", ".x", ".*"), pick("*", "v"+version()))
	}
	comparator := func() string { return pick("", "=", "^", "^", "~", ">=", ">= ", ">", "<", "<=") + bound() }
	set := func() string {
		return pick(comparator(), comparator(), comparator()+" "+comparator(), bound()+" - "+bound())
	}
	for range 600 {
		if spec := pick(set(), set(), set()+" || "+set()); spec != "*" { // npm's installer takes anything for that
			ranges = append(ranges, spec)
		}
	}
	for range 30 {
		versions = append(versions, version())
	}
	script := `const [lib, rs, vs] = process.argv.slice(1), semver = require(lib), lines = []
		for (const r of rs.split(',')) for (const v of vs.split(','))
			lines.push([r, v, semver.satisfies(v, r), semver.satisfies(v, r, {includePrerelease: true})].join(' '))
		process.stdout.write(lines.join('\n'))`
	out, err := exec.Command("node", "-e", script, library, strings.Join(ranges, ","), strings.Join(versions, ",")).Output()
	require.NoError(t, err)
	var differing []string
	for i, want := range strings.Split(string(out), "\n") {
		spec, version := ranges[i/len(versions)], versions[i%len(versions)]
		if installs, boots := Admits(spec, version); fmt.Sprintf("%s %s %t %t", spec, version, installs, boots) != want {
			differing = append(differing, want)
		}
	}
	assert.Zero(t, len(differing), "npm says:\n%s", strings.Join(differing[:min(len(differing), 20)], "\n"))
}

func FuzzLockfiles(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, reader := range lockfileReaders {
			if reader.read == nil {
				continue
			}
			copies, _ := reader.read(reader.name, []byte(text))
			for _, c := range copies {
				assert.True(t, inScope(c.Name))
				assert.True(t, 1 <= c.At.Line && c.At.Line <= strings.Count(text, "\n")+1)
			}
		}
	})
}

func BenchmarkPnpmLock(b *testing.B) {
	text := []byte("lockfileVersion: '9.0'\npackages:\n")
	for i := 0; len(text) < 20<<20; i++ {
		text = fmt.Appendf(text, "\n  package-%d@1.0.0:\n    resolution: {integrity: sha512-%s}\n    peerDependencies:\n      react: ^18\n", i, strings.Repeat("A", 86))
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := readPnpmLock("pnpm-lock.yaml", text); err != nil {
			b.Fatal(err)
		}
	}
}

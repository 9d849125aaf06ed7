package compare_test

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// pack writes the tarball of a package.
func pack(t testing.TB, name string, files gittest.Files) {
	inside := gittest.Files{}
	for file, text := range files {
		inside["package/"+file] = text
	}
	out, err := os.Create(name)
	require.NoError(t, err)
	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	require.NoError(t, archive.AddFS(os.DirFS(audittest.Write(t, inside))))
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	require.NoError(t, out.Close())
}

func compatAll(t testing.TB, o audittest.Run, paths ...string) *report.Report {
	r, err := o.Open(t).CompatAll(t.Context(), paths, o.CompatOptions)
	require.NoError(t, err)
	return r
}

func verdicts(r *report.Report) (all []string) {
	for _, p := range r.Several.Projects {
		all = append(all, p.Name+": "+string(p.Verdict))
	}
	return all
}

func TestEachProjectHasItsRow(t *testing.T) {
	o := releases(t, gittest.Files{
		"sound/package.json":   `{"name": "sound"}`,
		"sound/a.js":           "export const a = 1",
		"waits/a.js":           "export const inject = ['other']\nexport function apply(ctx) {}",
		"garbled/package.json": "{",
		"junk.tgz":             "junk",
	}, has, lacks)
	pack(t, filepath.Join(o.Dir, "broken.tgz"), gittest.Files{
		"package.json": `{"name": "broken", "version": "1.0.0", "main": "lib/a.js"}`,
		".gitignore":   "lib",
		"lib/a.js":     usesTrim,
		"lib/a.js.map": `{"version": 3, "sources": ["../src/a.ts"], "mappings": "AAIA"}`,
		"src/a.ts":     usesTrim,
	})
	o.From, o.To = "1.0.0-rc.1", "latest"
	t.Setenv("PATH", "") // built code needs no compiler
	paths := []string{"junk.tgz", "broken.tgz", "sound", "./sound/", "waits", "garbled", "nowhere"}
	r := compatAll(t, o, paths...)
	assert.Equal(t, []string{
		"junk.tgz: could not tell", "broken: breaks", "sound: fine", "waits: may break", "garbled: could not tell", "nowhere: could not tell",
	}, verdicts(r))
	assert.Equal(t, "1.0.0-rc.2", r.Latest)
	assert.Equal(t, "broken.tgz/lib/a.js:1", r.Findings[0].String())
	broken := r.Several.Projects[1]
	require.Len(t, broken.Findings, 1)
	assert.Contains(t, broken.Findings[0].Details, "source: the line that this was built from (src/a.ts:5)")
	assert.NotEmpty(t, compatAll(t, o, "sound", "nowhere").Unchecked(), "what was not read keeps the run from passing")

	o.Cache = cache.At(t.TempDir())
	for _, run := range []string{"cold", "warm"} {
		again := compatAll(t, o, paths...)
		assert.Equal(t, verdicts(r), verdicts(again), run)
		assert.Equal(t, broken.Findings[0].Details, again.Findings[0].Details, run)
	}
}

func TestWhatOnlyDevelopersMeetDoesNotBreakAPackage(t *testing.T) {
	o := releases(t, nil, has, lacks)
	pack(t, filepath.Join(o.Dir, "a.tgz"), gittest.Files{
		"package.json":    `{"name": "a", "main": "lib/a.js", "devDependencies": {"@deepseek-ai/dsh-gone": "1.0.0-rc.1"}}`,
		"lib/a.js":        "export const a = 1",
		"lib/a.d.ts":      usesTrim,
		"tests/a.test.js": usesTrim,
	})
	pack(t, filepath.Join(o.Dir, "unbuilt.tgz"), gittest.Files{"package.json": `{"name": "unbuilt", "main": "lib/a.js"}`, "build.js": ""})
	o.To = "latest"
	assert.Equal(t, []string{"a: fine", "unbuilt.tgz: could not tell"}, verdicts(compatAll(t, o, "a.tgz", "unbuilt.tgz")))
}

func TestAMatrixNamesTheNewestReleaseThatSuitsThemAll(t *testing.T) {
	const pad = "\nexport const pad = 1"
	o := releases(t, gittest.Files{"a/a.js": usesTrim, "b/b.js": "import { pad } from '@deepseek-ai/dsh-util'"}, has, has+pad, has, lacks+pad)
	r, err := o.Open(t).MatrixAll(t.Context(), []string{"a", "b"}, o.CompatOptions)
	require.NoError(t, err)
	assert.Equal(t, "1.0.0-rc.2", *r.Matrix.Newest)
	assert.Equal(t, "1.0.0-rc.3", *r.Several.Projects[0].Matrix.Newest)
	assert.Equal(t, []string{"a: breaks", "b: fine"}, verdicts(r))
	assert.Equal(t, report.Failed, r.Status(), "no range keeps either off the releases that break it")

	o = releases(t, gittest.Files{"a/a.js": usesTrim, "b/b.js": "import { pad } from '@deepseek-ai/dsh-util'"}, has, lacks+pad)
	r, err = o.Open(t).MatrixAll(t.Context(), []string{"a", "b"}, o.CompatOptions)
	require.NoError(t, err)
	assert.Nil(t, r.Matrix.Newest)
	assert.Equal(t, report.Failed, r.Status())
}

func TestAMatrixOfPathsHoldsEachToItsOwnRange(t *testing.T) {
	for claim, want := range map[string]string{">=1.0.0-rc.1": "[p.tgz/package.json:1 p/package.json:1]", "1.0.0-rc.1": "[]"} {
		files := gittest.Files{"a.js": usesTrim, "package.json": `{"engines": {"dsh": "` + claim + `"}}`}
		o := releases(t, gittest.Files{"p/a.js": files["a.js"], "p/package.json": files["package.json"]}, has, lacks)
		pack(t, filepath.Join(o.Dir, "p.tgz"), files)
		r, err := o.Open(t).MatrixAll(t.Context(), []string{"p.tgz", "p"}, o.CompatOptions)
		require.NoError(t, err)
		var places []report.Place
		for _, f := range r.Findings {
			places = append(places, f.Place)
		}
		assert.Equal(t, want, fmt.Sprint(places))
		o.Dir = filepath.Join(o.Dir, "p")
		assert.Equal(t, matrix(t, o).Status(), r.Status(), claim)
	}
}

func TestAProfilesMatrixAsksOnlyForOneReleaseThatSuitsIt(t *testing.T) {
	files := gittest.Files{"package.json": `{"dsh": {"profile": {"bundles": ["a"]}}}`}
	for name, text := range bundle("a", "a", usesTrim, "") {
		files["node_modules/a/"+name] = text
	}
	r := matrix(t, releases(t, files, has, lacks))
	assert.Equal(t, "1.0.0-rc.1", *r.Matrix.Newest)
	assert.Empty(t, r.Findings)
}

func TestASecondCopyOfTheHarnessIsNotPassedOver(t *testing.T) {
	f := audittest.Fixture{"project/a.js": "export {}"}
	for _, folder := range []string{"one", "two"} {
		for name, text := range audittest.Harness(nil) {
			f["project/"+folder+"/"+name] = text
		}
		o := f.Run(t)
		for _, r := range []*report.Report{o.Compat(t), compatAll(t, o, ".")} {
			assert.Equal(t, folder == "two", strings.Contains(fmt.Sprint(r.Unchecked()), "two is another"), r.Checks)
			assert.Equal(t, folder == "two", r.Status() == report.Incomplete, r.Checks)
		}
	}
}

func TestAMatrixFailsTheReleasesThatOneComparisonFails(t *testing.T) {
	o := releases(t, gittest.Files{"a.js": usesTrim, "package.json": `{"peerDependencies": {"@deepseek-ai/dsh-secret": "*"}}`})
	repo := gittest.New(t)
	for version, private := range map[string]string{"1.0.0": "false", "1.1.0": "true"} {
		repo.Commit(audittest.Harness(gittest.Files{
			"package.json": `{"version": "` + version + `"}`, "packages/core/util/src/index.ts": has,
			"packages/core/secret/package.json": `{"name": "@deepseek-ai/dsh-secret", "private": ` + private + `}`,
		}), "dsh-v"+version)
	}
	o.HarnessRoot = repo.Dir
	r := matrix(t, o)
	for _, row := range r.Matrix.Rows {
		o.To = row.Version
		assert.Equal(t, o.Compat(t).Status(), row.Status, row.Version)
	}
	assert.Equal(t, "1.0.0", *r.Matrix.Newest)
}

// Each rule of the judge must be able to read its project from memory.
func TestATarballIsJudgedAsItsFolderIs(t *testing.T) {
	names, err := filepath.Glob("../judge/testdata/findings/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			fixture, folder := audittest.Read(t, name), t.TempDir()
			o, files := fixture.Run(t), gittest.Files{"package.json": "{}"}.With(fixture.Folder("project"))
			installed, packed := filepath.Join(folder, "node_modules", "a"), filepath.Join(folder, "a.tgz")
			pack(t, packed, files)
			require.NoError(t, os.CopyFS(installed, os.DirFS(audittest.Write(t, files))))
			if projects := compatAll(t, o, packed, installed).Several.Projects; projects[len(projects)-1].Kind != "profile" {
				assert.Equal(t, projects[1].Findings, projects[0].Findings)
			}
		})
	}
}

func TestWhatCouldNotBeFollowedIsListedUnderItsProject(t *testing.T) {
	o := releases(t, gittest.Files{"a/a.js": "import { wrap } from 'elsewhere'\nexport const inject = []\nexport function apply(ctx) { wrap(ctx) }"}, has, lacks)
	o.To = "latest"
	unfollowed := compatAll(t, o, "a").Read.Unfollowed
	require.Len(t, unfollowed, 1)
	assert.Equal(t, "a/a.js:3", unfollowed[0].String())
}

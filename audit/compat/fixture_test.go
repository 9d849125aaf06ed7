package compat_test

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/compat"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source/sourcetest"
)

// A fixture is an archive with the folders from/ and to/, which are laid over
// testdata/harness.txtar, and project/. A comment "want SEVERITY CODE: TEXT" marks
// each line that has a finding; TEXT, if given, is a part of it. The file "want"
// has a line "FILE:LINE SEVERITY CODE: TEXT" for each that no comment can mark.
type fixture sourcetest.Files

func readFixture(t testing.TB, name string) fixture {
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return fixture(sourcetest.Txtar(string(data)))
}

func (f fixture) folder(name string) sourcetest.Files {
	files := sourcetest.Files{}
	for file, text := range f {
		if inside, ok := strings.CutPrefix(file, name+"/"); ok {
			files[inside] = text
		}
	}
	return files
}

func harness(t testing.TB, overlay sourcetest.Files) sourcetest.Files {
	files := sourcetest.Files(readFixture(t, "testdata/harness.txtar")).With(overlay)
	manifests := sourcetest.Files{}
	for name := range files {
		if dir, ok := strings.CutSuffix(name, "/src/index.ts"); ok {
			manifests[dir+"/package.json"] = fmt.Sprintf(`{"name": "@deepseek-ai/dsh-%s", "version": "1.0.0", "exports": {".": "./lib/index.js"}}`, path.Base(dir))
		}
	}
	return manifests.With(files)
}

func newProject(t testing.TB, files sourcetest.Files) *project.Dir {
	root := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Join(root, path.Dir(name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
	}
	dir, err := project.Open(root)
	require.NoError(t, err)
	t.Cleanup(func() { dir.Close() })
	return dir
}

func (f fixture) options(t testing.TB) compat.Options {
	repo := sourcetest.New(t)
	from := repo.Commit(harness(t, f.folder("from")))
	to := repo.Commit(harness(t, f.folder("to")))
	return compat.Options{Project: newProject(t, f.folder("project")), From: repo.At(from), To: repo.At(to), NoTypes: true}
}

func run(t testing.TB, o compat.Options) *report.Report {
	r, err := compat.Run(t.Context(), o)
	require.NoError(t, err)
	return r
}

// expect checks that the findings are exactly those that the fixture wants.
func (f fixture) expect(t *testing.T, findings []report.Finding) {
	wants := slices.Collect(strings.Lines(f["want"]))
	mark := regexp.MustCompile(`(?://|#) want (.*)`)
	for name, text := range f.folder("project") {
		for i, line := range strings.Split(text, "\n") {
			if m := mark.FindStringSubmatch(line); m != nil {
				wants = append(wants, fmt.Sprintf("%s:%d %s", name, i+1, m[1]))
			}
		}
	}
	for _, found := range findings {
		head := fmt.Sprintf("%s %s %s", found.Place, found.Severity, found.Code)
		text := strings.Join(slices.Concat([]string{found.Message, found.Fix}, found.Details), "\n")
		i := slices.IndexFunc(wants, func(want string) bool {
			wantHead, part, _ := strings.Cut(strings.TrimRight(want, "\r\n"), ": ")
			return wantHead == head && strings.Contains(text, part)
		})
		if assert.GreaterOrEqual(t, i, 0, "not wanted: %s\n%s", head, text) {
			wants = slices.Delete(wants, i, i+1)
		}
		if found.Severity == report.Error {
			assert.True(t, found.File != "" && found.Line > 0 && found.Fix != "", "%s lacks a place or a next step", head)
		}
	}
	assert.Empty(t, wants, "not found")
}

func TestFixtures(t *testing.T) {
	names, err := filepath.Glob("testdata/*/*.txtar")
	require.NoError(t, err)
	for _, name := range names {
		code := strings.TrimSuffix(filepath.Base(name), ".txtar")
		t.Run(code, func(t *testing.T) {
			f := readFixture(t, name)
			if f["snapshot"] != "" {
				f.expectOfLedger(t)
				return
			}
			o := f.options(t)
			switch code {
			case "type-error":
				if _, err := exec.LookPath("tsc"); err != nil {
					t.Skip("no tsc on PATH")
				}
				o.NoTypes = false
			case "compiler-missing":
				t.Setenv("PATH", "")
				o.NoTypes = false
			}
			f.expect(t, run(t, o).Findings)
		})
	}
}

func TestEveryFindingHasAFixtureAndAnExplanation(t *testing.T) {
	sources, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var codes []string
	for _, name := range sources {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		for _, m := range regexp.MustCompile(`report\.Code += "([a-z-]+)"`).FindAllSubmatch(text, -1) {
			codes = append(codes, string(m[1]))
		}
	}
	require.NotEmpty(t, codes)
	for _, code := range codes {
		_, explained := report.Explain(report.Code(code))
		assert.True(t, explained, code)
		assert.FileExists(t, "testdata/findings/"+code+".txtar")
	}
}

// Package audittest runs dshlock's library on small projects and a small Harness, for tests.
package audittest

import (
	_ "embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// A Fixture is an archive with the folders from/ and to/, which are laid over
// harness.txtar, and project/. A comment "want SEVERITY CODE: TEXT" marks
// each line that has a finding; TEXT, if given, is a part of it. The file "want"
// has a line "FILE:LINE SEVERITY CODE: TEXT" for each that no comment can mark.
//
// A fixture with no file under from/ is judged against one commit alone.
type Fixture gittest.Files

//go:embed harness.txtar
var smallHarness string

// Read reads the archive in a file.
func Read(t testing.TB, name string) Fixture {
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return Fixture(gittest.Txtar(string(data)))
}

// Folder returns the files under one of the fixture's folders.
func (f Fixture) Folder(name string) gittest.Files {
	files := gittest.Files{}
	for file, text := range f {
		if inside, ok := strings.CutPrefix(file, name+"/"); ok {
			files[inside] = text
		}
	}
	return files
}

// Harness returns the small Harness with other files laid over it.
func Harness(overlay gittest.Files) gittest.Files {
	files := gittest.Txtar(smallHarness).With(overlay)
	manifests := gittest.Files{}
	for name := range files {
		if dir, ok := strings.CutSuffix(name, "/src/index.ts"); ok {
			manifests[dir+"/package.json"] = fmt.Sprintf(`{"name": "@deepseek-ai/dsh-%s", "version": "1.0.0", "exports": {".": "./lib/index.js"}}`, path.Base(dir))
		}
	}
	return manifests.With(files)
}

// Write writes files into a new folder, which is no git repository, and returns its path.
func Write(t testing.TB, files gittest.Files) string {
	root := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Join(root, path.Dir(name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
	}
	return root
}

// A Run is a project, a Harness, and what to compare.
type Run struct {
	audit.Options
	audit.CompatOptions
}

// Run writes the fixture's project and commits its Harness. The compiler is skipped.
func (f Fixture) Run(t testing.TB) Run {
	repo := gittest.New(t)
	run := Run{audit.Options{Dir: Write(t, f.Folder("project")), Unpinned: true, HarnessRoot: repo.Dir}, audit.CompatOptions{NoTypes: true}}
	if from := f.Folder("from"); len(from) > 0 {
		run.From = repo.Commit(Harness(from))
	}
	run.To = repo.Commit(Harness(f.Folder("to")))
	return run
}

// Open opens the project, until the test ends.
func (r Run) Open(t testing.TB) *audit.Project {
	p, err := audit.Open(t.Context(), r.Options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return p
}

// Compat returns the report of that command.
func (r Run) Compat(t testing.TB) *report.Report {
	found, err := r.Open(t).Compat(t.Context(), r.CompatOptions)
	require.NoError(t, err)
	return found
}

// Statuses returns the status of each check of a report.
func Statuses(r *report.Report) map[string]report.Status {
	all := map[string]report.Status{}
	for _, check := range r.Checks {
		all[check.ID] = check.Status
	}
	return all
}

// Expect checks that the findings are exactly those that the fixture wants.
func (f Fixture) Expect(t testing.TB, findings []report.Finding) {
	wants := slices.Collect(strings.Lines(f["want"]))
	mark := regexp.MustCompile(`(?://|#) want (.*)`)
	for name, text := range f.Folder("project") {
		for i, line := range strings.Split(text, "\n") {
			if m := mark.FindStringSubmatch(line); m != nil {
				wants = append(wants, fmt.Sprintf("%s:%d %s", name, i+1, m[1]))
			}
		}
	}
	for _, found := range findings {
		head := fmt.Sprintf("%s %s %s", found.Place, found.Severity, found.Code)
		text := strings.Join(slices.Concat([]string{found.Message, found.Fix.String()}, found.Details), "\n")
		i := slices.IndexFunc(wants, func(want string) bool {
			wantHead, part, _ := strings.Cut(strings.TrimRight(want, "\r\n"), ": ")
			return wantHead == head && strings.Contains(text, part)
		})
		if assert.GreaterOrEqual(t, i, 0, "not wanted: %s\n%s", head, text) {
			wants = slices.Delete(wants, i, i+1)
		}
		if found.Severity == report.Error {
			assert.True(t, found.File != "" && found.Line > 0 && !found.Fix.IsZero(), "%s lacks a place or a next step", head)
		}
	}
	assert.Empty(t, wants, "not found")
}

package edit_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// move returns the fixture, and a comparison of its two releases that has no project yet.
func move(t *testing.T) (audittest.Fixture, audittest.Run) {
	f, repo := audittest.Read(t, "testdata/move.txtar"), gittest.New(t)
	repo.Commit(audittest.Harness(f.Folder("from")), "dsh-v1.0.0")
	repo.Commit(audittest.Harness(f.Folder("to")), "dsh-v2.0.0")
	return f, audittest.Run{
		Options:       audit.Options{Unpinned: true, HarnessRoot: repo.Dir, Cache: cache.At(t.TempDir())},
		CompatOptions: audit.CompatOptions{From: "1.0.0", To: "2.0.0", NoTypes: true},
	}
}

func saved(files gittest.Files, save func(string) string) gittest.Files {
	out := gittest.Files{}
	for name, text := range files {
		out[name] = save(text)
	}
	return out
}

func assertFiles(t *testing.T, dir string, want gittest.Files) {
	for name, text := range want {
		got, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, text, string(got), name)
	}
}

func TestFixKeepsEveryOtherByte(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			data, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return data
		}
	}
	// The forms share a cache, so offsets that were kept for one would show in the next.
	f, run := move(t)
	for name, save := range map[string]func(string) string{
		"plain":    func(text string) string { return text },
		"BOM":      func(text string) string { return "\ufeff" + text },
		"CRLF":     func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16LE": utf16(unicode.LittleEndian),
		"UTF-16BE": utf16(unicode.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			before := saved(f.Folder("project"), save)
			run.Dir = audittest.Write(t, before)
			offered := run.Compat(t).Edits()
			assertFiles(t, run.Dir, before)

			r, err := run.Open(t).Fix(t.Context(), run.CompatOptions)
			require.NoError(t, err)
			assertFiles(t, run.Dir, before.With(saved(f.Folder("fixed"), save)))
			assert.Equal(t, offered, r.Fixed.Edits)
			assert.Equal(t, "pnpm install", r.Fixed.Install)
			assert.Empty(t, r.Edits())
			var left []string
			for _, found := range r.Findings {
				if found.Severity == report.Error {
					left = append(left, found.String())
				}
			}
			assert.ElementsMatch(t, []string{"src/imports.ts:9", "src/names.js:8", "other/lib/a.js:2"}, left)
		})
	}
}

func TestNothingIsWrittenIfOneFileChanged(t *testing.T) {
	f, run := move(t)
	files := f.Folder("project")
	run.Dir = audittest.Write(t, files)
	edits := run.Compat(t).Edits()
	files["src/names.js"] = "\n" + files["src/names.js"]
	require.NoError(t, os.WriteFile(filepath.Join(run.Dir, "src/names.js"), []byte(files["src/names.js"]), 0o666))

	dir, err := confined.Open(run.Dir)
	require.NoError(t, err)
	defer dir.Close()
	_, err = edit.Apply(t.Context(), dir, edits)
	require.ErrorContains(t, err, "src/names.js:2: the file changed")
	assertFiles(t, run.Dir, files)
}

func TestACommitThatIsNoReleaseMovesNoVersion(t *testing.T) {
	f := audittest.Read(t, "testdata/move.txtar")
	edits := f.Run(t).Compat(t).Edits()
	require.NotEmpty(t, edits)
	for _, e := range edits {
		assert.True(t, strings.HasPrefix(e.File, "src/"), e.File)
	}
}

// fix makes the edits in a new project, once prepare, which may be nil, has seen its folder.
func fix(t *testing.T, files gittest.Files, prepare func(dir string)) (string, *report.Report) {
	_, run := move(t)
	if run.Dir = audittest.Write(t, files); prepare != nil {
		prepare(run.Dir)
	}
	r, err := run.Open(t).Fix(t.Context(), run.CompatOptions)
	require.NoError(t, err)
	return run.Dir, r
}

const (
	oldListener = "export function apply(ctx) { ctx.on('keys/updated', () => {}) }"
	newListener = "export function apply(ctx) { ctx.on('keys/reference-updated', () => {}) }"
)

func TestANameThatASupportedReleaseNeedsIsKept(t *testing.T) {
	for peers, want := range map[string]string{"1.0.0 || 2.0.0": oldListener, "^1.0.0": oldListener, "*": oldListener, "^2.0.0": newListener} {
		files := gittest.Files{"index.js": oldListener, "package.json": `{"peerDependencies": {"@deepseek-ai/dsh-keys": "` + peers + `"}}`}
		dir, r := fix(t, files, nil)
		assertFiles(t, dir, files.With(gittest.Files{"index.js": want}))
		if want == oldListener {
			assert.Contains(t, r.Findings[0].Fix.String(), "admits 1.0.0")
		}
	}
}

func TestWhatIsInstalledMoves(t *testing.T) {
	const keys, peers = `"@deepseek-ai/dsh-keys": `, `"peerDependencies": {"@deepseek-ai/dsh-keys": "*"}}`
	for before, after := range map[string]string{
		`{` + peers:                                          `{ "devDependencies": { ` + keys + `"2.0.0" }, ` + peers,
		`{"devDependencies": {}, ` + peers:                   `{"devDependencies": {` + keys + `"2.0.0" }, ` + peers,
		`{"devDependencies": {"a": "1"}, ` + peers:           `{"devDependencies": {` + keys + `"2.0.0", "a": "1"}, ` + peers,
		`{"devDependencies": {` + keys + `"*"}, ` + peers:    `{"devDependencies": {` + keys + `"2.0.0"}, ` + peers,
		`{"devDependencies": {` + keys + `"next"}, ` + peers: `{"devDependencies": {` + keys + `"2.0.0"}, ` + peers,
		// Aliases that are there to test against another release stay.
		`{"devDependencies": {` + keys + `"1.0.0", "old": "npm:@deepseek-ai/dsh-keys@1.0.0", "web1": "npm:@deepseek-ai/dsh-web@1.0.0"}}`: `{"devDependencies": {` + keys + `"2.0.0", "old": "npm:@deepseek-ai/dsh-keys@1.0.0", "web1": "npm:@deepseek-ai/dsh-web@1.0.0"}}`,
	} {
		dir, r := fix(t, gittest.Files{
			"package.json": before, "index.js": newListener,
			"node_modules/@deepseek-ai/dsh-keys/package.json": `{"name": "@deepseek-ai/dsh-keys", "version": "1.0.0"}`,
		}, nil)
		got, err := os.ReadFile(filepath.Join(dir, "package.json"))
		require.NoError(t, err)
		assert.JSONEq(t, after, string(got))
		assert.Equal(t, "npm install", r.Fixed.Install)
	}
}

func TestAReadOnlyFileIsLeftAlone(t *testing.T) {
	files := gittest.Files{"package.json": "{}", "index.js": oldListener, "other.js": oldListener}
	dir, r := fix(t, files, func(dir string) { require.NoError(t, os.Chmod(filepath.Join(dir, "index.js"), 0o444)) })
	assertFiles(t, dir, files.With(gittest.Files{"other.js": newListener}))
	assert.Contains(t, r.Fixed.Then[0].String(), "edit index.js yourself")
}

func TestTheTargetDefaultsToTheNewestRelease(t *testing.T) {
	_, run := move(t)
	run.To, run.Dir = "", audittest.Write(t, gittest.Files{"package.json": "{}", "index.js": oldListener})
	r, err := run.Open(t).Fix(t.Context(), run.CompatOptions)
	require.NoError(t, err)
	assertFiles(t, run.Dir, gittest.Files{"index.js": newListener})
	assert.Equal(t, "2.0.0", r.Version)
}

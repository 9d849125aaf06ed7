package lock_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock"
)

const (
	commit   = "0123456789abcdef0123456789abcdef01234567"
	digest   = commit + "0123456789abcdef01234567"
	official = "https://github.com/deepseek-ai/deepseek-harness.git"
)

func find(t *testing.T, files gittest.Files, from string) (*lock.Project, error) {
	t.Helper()
	repo := gittest.New(t)
	repo.Commit(files)
	p, err := lock.Find(t.Context(), filepath.Join(repo.Dir, from), lock.FindOptions{})
	if err == nil {
		t.Cleanup(func() { p.Dir.Close() })
	}
	return p, err
}

// onePin returns a lock with the upstream's keys on line 3, and further keys on line 4.
func onePin(upstream, more string) string {
	return fmt.Sprintf("{\n\"schemaVersion\": 2,\n\"upstream\": {%s}\n%s\n}", upstream, more)
}

func TestBadLocksNameTheLineAndTheCause(t *testing.T) {
	const good = `"commit": "` + commit + `"`
	bound := func(key, path string) string {
		return fmt.Sprintf(`,%q: {"path": %q, "sha256": %q}`, key, path, digest)
	}
	for text, want := range map[string]string{
		"":                                   ":1: the file is empty",
		"[]":                                 ":1: the file holds an array",
		"{\n}":                               `:1: "schemaVersion" is missing`,
		"{\n\"schemaVersion\": 3}":           ":2: unknown schemaVersion 3",
		"{\n\"schemaVersion\": \"2\"}":       `:2: "schemaVersion" is a string`,
		"{\"schemaVersion\": 1}":             `:1: "upstream" is missing`,
		onePin(`"version": "0.1.0"`, ""):     `:3: "commit" is missing`,
		onePin(`"commit": "a66e470"`, ""):    ":3: commit \"a66e470\" is a short commit id",
		onePin(`"commit": "^0.1.2"`, ""):     "is a version or a range",
		onePin(`"commit": "release/x"`, ""):  "is a branch or tag name",
		onePin(`"commit": 7`, ""):            `:3: "commit" is a number`,
		onePin(good[:len(good)-2]+`g"`, ""):  "is malformed",
		onePin(good+`,"version":"^1.0"`, ""): `:3: version "^1.0" is a range`,
		onePin(good+`,"tag":"--x"`, ""):      "is not the name of a tag",
		onePin(good+`,"docsDigest":"1"`, ""): "is not a SHA-256 digest",
		onePin(good, `,"upstream": {}`):      `:4: duplicate key "upstream"`,
		onePin(good, "<<<<<<< HEAD"):         ":4: merge-conflict marker",
		onePin(good, ","):                    "not valid JSON",

		onePin(good, bound("catalog", "../catalog.json")):                                              `:4: "../catalog.json" is not a path inside the project`,
		onePin(good, bound("registry", `C:\registry.json`)):                                            "is not a path inside the project",
		onePin(good, bound("verification", `a\..\..\b`)):                                               "is not a path inside the project",
		onePin(good, bound("catalog", ".GIT/config")):                                                  "git's own folder",
		onePin(good, `,"overlay": {"patch": "/etc/passwd", "sha256": "`+digest+`"}`):                   ":4: \"/etc/passwd\" is not a path",
		onePin(good, `,"overlay": {}`):                                                                 `:4: "patch" is missing`,
		onePin(good, `,"localResolution": {"environmentVariable": "AWS_SECRET"}`):                      "starts with DSH_",
		onePin(good, `,"localResolution": {"environmentVariable": "DSH_HOME"}`):                        "other than DSH_HOME",
		onePin(good, `,"localResolution": {"fallbackRelativePath": "/srv/dsh"}`):                       "must be a relative path",
		onePin(good, `,"channels": {}`):                                                                `:3: "upstream" beside "channels"`,
		onePin(good, `,"x": `+strings.Repeat("[", 300)):                                                ":4: nested deeper",
		`{"schemaVersion": 2, "channels": {"../x": {"upstream": {` + good + `}}}}`:                     "channel name",
		`{"schemaVersion": 2, "channels": {"a": {"upstream": {` + good + `}}}}`:                        `"defaultChannel" is missing`,
		`{"schemaVersion": 2, "defaultChannel": "b", "channels": {"a": {"upstream": {` + good + `}}}}`: `unknown channel "b"; the channels are: a`,
	} {
		_, err := lock.Parse([]byte(text))
		require.ErrorContains(t, err, want, text)
		var fault *textfile.Error
		require.ErrorAs(t, err, &fault)
		assert.Equal(t, lock.FileName, fault.File)
		assert.Positive(t, fault.Line, text)
	}
}

func TestALockAsPeopleSaveIt(t *testing.T) {
	clean := onePin(`"commit": "`+commit+`"`, `,"note": "说明"`)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), string(wide), strings.Replace(clean, commit, strings.ToUpper(commit), 1)} {
		p, err := find(t, gittest.Files{lock.FileName: text}, ".")
		require.NoError(t, err)
		assert.Equal(t, commit, p.File.Default.Commit)
		assert.Equal(t, 3, p.File.Default.At.Line)
	}
}

func TestPrecedence(t *testing.T) {
	files := gittest.Files{
		lock.FileName:                  onePin(`"commit": "`+commit+`"`, ""),
		"upstream.json":                `{"repository": "git@github.com:someone/deepseek-harness", "commit": "` + commit + `"}`,
		"vendor/harness-upstream.json": `{"repo": "` + official + `", "ref": "dsh-v0.2.0", "sha": "` + commit + `", "npm": "0.2.1"}`,
		"dsh-source.json":              `{"source": "npm", "package": "@deepseek-ai/dsh", "version": "0.3.0"}`,
		"yarn.lock":                    "\"@deepseek-ai/dsh@^0.4.0\":\n  version \"0.4.0\"\n",
		"package.json":                 `{"dependencies": {"@deepseek-ai/dsh": "=0.5.0"}}`,
	}
	for _, want := range []struct{ file, version string }{
		{lock.FileName, ""}, {"upstream.json", ""}, {"vendor/harness-upstream.json", "0.2.0"},
		{"dsh-source.json", "0.3.0"}, {"yarn.lock", "0.4.0"}, {"package.json", "0.5.0"},
	} {
		p, err := find(t, files, ".")
		require.NoError(t, err)
		assert.Equal(t, want.file, p.File.Name)
		assert.Equal(t, want.version, p.File.Default.Version.Text)
		others, err := p.Others(t.Context())
		require.NoError(t, err)
		assert.Len(t, others, len(files)-1)
		files = files.Without(want.file)
	}
}

func TestWhatIsNoPin(t *testing.T) {
	for name, text := range map[string]string{
		"upstream.json":        `{"repository": "https://example.com/deepseek-harness-desktop.git", "commit": "main"}`,
		"package.json":         `{"dependencies": {"@deepseek-ai/dsh": "^0.1.2-rc.1", "@deepseek-ai/dshx": "1.0.0"}}`,
		"sub/" + lock.FileName: onePin(`"commit": "`+commit+`"`, ""),
	} {
		p, err := find(t, gittest.Files{name: text}, ".")
		require.NoError(t, err)
		assert.Nil(t, p.File, name)
	}
}

func TestTheProjectRoot(t *testing.T) {
	const exact = `{"dependencies": {"@deepseek-ai/dsh": "0.1.0"}}`
	files := gittest.Files{
		lock.FileName: onePin(`"commit": "`+commit+`"`, ""), "pnpm-workspace.yaml": "packages: [apps/*]",
		"apps/member/package.json": exact, "examples/alone/package.json": exact, "examples/alone/src/a.ts": "", "docs/a.md": "",
	}
	for from, want := range map[string]string{"docs": lock.FileName, "apps/member": lock.FileName, "examples/alone/src": "package.json"} {
		p, err := find(t, files, from)
		require.NoError(t, err)
		assert.Equal(t, want, p.File.Name, from)
	}

	p, err := find(t, files, ".")
	require.NoError(t, err)
	inner := filepath.Join(p.Dir.Path, "docs")
	gittest.Git(t, inner, "init")
	p, err = lock.Find(t.Context(), inner, lock.FindOptions{})
	require.NoError(t, err)
	defer p.Dir.Close()
	assert.Nil(t, p.File, "the search ends at the top of the git repository")
}

func TestLocksOfPublicProjects(t *testing.T) {
	samples, err := filepath.Glob(filepath.Join(gittest.Shared(t, "locks"), "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		name := lock.FileName
		switch base := filepath.Base(sample); {
		case strings.Count(base, ".") > 1:
			continue // an evidence file
		case strings.HasPrefix(base, "upstream"):
			name = "upstream.json"
		case strings.HasPrefix(base, "harness"):
			name = "vendor/" + base
		}
		text, err := os.ReadFile(sample)
		require.NoError(t, err)
		p, err := find(t, gittest.Files{name: string(text)}, ".")
		require.NoError(t, err, sample)
		for _, pin := range p.File.Pins {
			assert.Contains(t, strings.Split(string(text), "\n")[pin.At.Line-1], pin.Commit, sample)
			assert.Len(t, pin.Commit, 40)
		}
		if name == lock.FileName {
			assert.Equal(t, string(text), string(p.File.Edit().Bytes()), "%s is written back as it was", sample)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(onePin(`"commit": "`+commit+`"`, `,"overlay": {"patch": "a", "sha256": "`+digest+`"}, "delivery": {"mode": "source"}`))
	f.Add(`{"schemaVersion": 2, "defaultChannel": "a", "channels": {"a": {"upstream": {"commit": "` + commit + `"}, "catalog": {"path": "c", "sha256": "` + digest + `", "skillCount": 1}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := lock.Parse([]byte(text))
		if err != nil {
			return
		}
		again, err := lock.Parse(file.Edit().Bytes())
		require.NoError(t, err)
		assert.Equal(t, file.Default.Commit, again.Default.Commit)
	})
}

func ExampleParse() {
	file, err := lock.Parse([]byte(`{
	  "schemaVersion": 1,
	  "upstream": {"version": "0.1.2-rc.1", "commit": "a66e4702047846cdaa10c66c9d3df3951f5ea70d"}
	}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(file.Default.Channel, file.Default.Commit, file.Default.At)
	// Output: stable a66e4702047846cdaa10c66c9d3df3951f5ea70d dsh-reference.lock.json:3
}

package pinfiles_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/internal/pinfiles"
	"github.com/dshlock/dshlock/lock"
)

const (
	commit   = "0123456789abcdef0123456789abcdef01234567"
	official = "https://github.com/deepseek-ai/deepseek-harness.git"
)

func find(t *testing.T, files gittest.Files, from string) (*pinfiles.Project, error) {
	t.Helper()
	repo := gittest.New(t)
	repo.Commit(files)
	p, err := pinfiles.Find(t.Context(), filepath.Join(repo.Dir, from), pinfiles.Options{})
	if err == nil {
		t.Cleanup(func() { p.Dir.Close() })
	}
	return p, err
}

// onePin returns a lock with the commit on line 3, and further keys on line 4.
func onePin(more string) string {
	return fmt.Sprintf("{\n\"schemaVersion\": 2,\n\"upstream\": {\"commit\": %q}\n%s\n}", commit, more)
}

func TestALockAsPeopleSaveIt(t *testing.T) {
	clean := onePin(`,"note": "说明"`)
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
		lock.FileName:                  onePin(""),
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
		"sub/" + lock.FileName: onePin(""),
	} {
		p, err := find(t, gittest.Files{name: text}, ".")
		require.NoError(t, err)
		assert.Nil(t, p.File, name)
	}
}

func TestTheProjectRoot(t *testing.T) {
	const exact = `{"dependencies": {"@deepseek-ai/dsh": "0.1.0"}}`
	files := gittest.Files{
		lock.FileName: onePin(""), "pnpm-workspace.yaml": "packages: [apps/*]",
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
	p, err = pinfiles.Find(t.Context(), inner, pinfiles.Options{})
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

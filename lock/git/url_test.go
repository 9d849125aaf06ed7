package git_test

import (
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/lock/git"
)

func TestRedact(t *testing.T) {
	for given, want := range map[string]string{
		"https://me:secret@example.com/a.git":      "https://example.com/a.git",
		"git+https://secret@example.com:8443/a":    "git+https://example.com:8443/a",
		"https://me:se/c#r?et@example.com/a":       "https://example.com/a",
		"https://me:se@c/ret@example.com/@scope/a": "https://example.com/@scope/a",
		"https://me:/secret@example.com/a":         "https://example.com/a",
		"https://me:secret/@example.com/a":         "https://example.com/a",
		"https://example.com/a?token=secret#main":  "https://example.com/a",
		"http://me:secret@[::1]:80/a":              "http://[::1]:80/a",
		"ssh://git:secret@example.com/a":           "ssh://git@example.com/a",
		"me:secret@example.com:a.git":              "me@example.com:a.git",
	} {
		assert.Equal(t, want, git.Redact(given))
	}
	for _, plain := range []string{"", "https://example.com:8443/@scope/a@2.git", "git@example.com:a/b.git", "example.com:a/b", "ssh://git@example.com/a", "../a@b#c", `C:\a@b`, "file:///a/b"} {
		assert.Equal(t, plain, git.Redact(plain))
	}
}

func TestCanonical(t *testing.T) {
	for _, spelling := range []string{
		"https://github.com/Owner/Name.git", "git+https://me:secret@GitHub.com:443/owner/name/#main",
		"git@github.com:owner/name.git", "ssh://git@github.com:22/owner/name", "git+ssh://git@github.com:owner/name.git",
	} {
		assert.Equal(t, "github.com/owner/name", git.Canonical(spelling), spelling)
	}
	assert.Equal(t, "example.com:8443/Owner/Name", git.Canonical("https://example.com:8443/Owner/Name.git"))
	dir := t.TempDir()
	assert.Equal(t, dir, git.Canonical(dir+string(filepath.Separator)))
}

func FuzzRedact(f *testing.F) {
	f.Add("https://example.com/a.git", "me", "p@ss/word")
	f.Add("x:y@z://", "", "")
	f.Fuzz(func(t *testing.T, text, user, password string) {
		assert.LessOrEqual(t, len(git.Redact(text)), len(text))
		git.Canonical(text)
		assert.Equal(t, "https://example.com/a", git.Redact("https://"+url.UserPassword(user, password).String()+"@example.com/a"))
	})
}

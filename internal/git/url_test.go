package git_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/internal/git"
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
	for _, plain := range []string{"", "https://example.com:8443/@scope/a@2.git", "git@example.com:a/b.git", "example.com:a/b", "ssh://git@example.com/a", "../a@b#c", `C:\a@b`, "file:///a/b", "http://localhost:80/a@v1.2.3/b"} {
		assert.Equal(t, plain, git.Redact(plain))
	}
}

func TestRedactText(t *testing.T) {
	passwords := []string{"hunter2", "hun ter2", " hunter2", "hunter2 ", "12 hunter2", "hun\tter2", `hun\"ter2`, "hun'ter2", "<hunter2>", "hun`ter2", "h@n ter2", "h/n t?r#2", "1. hunter2", "12/hunter2", "a://hun ter2", "密码 2"}
	for _, line := range []string{
		`  "repository": "https://%sexample.com/a.git", "by": "Ada"`,
		`	url = https://%sexample.com/a.git`,
		`fatal: unable to access 'https://%sexample.com/a.git/': no route`,
		`from http://localhost:4873 or git+https://%sexample.com/a.git, again`,
		"a\nhttps://%sexample.com/@scope/a\nb@c",
	} {
		for _, password := range passwords {
			assert.Equal(t, fmt.Sprintf(line, ""), git.RedactText(fmt.Sprintf(line, "ada:"+password+"@")))
		}
		assert.Equal(t, fmt.Sprintf(line, ""), git.RedactText(fmt.Sprintf(line, "Ada Lovelace:hunter2@")))
	}
	for given, want := range map[string]string{
		`"https:\/\/ada:hunter2@example.com\/a"`:         `"https://example.com/a"`,
		`"https://hun ter2@example.com"`:                 `"https://example.com"`,
		`at https://ada:hun ter2@example.com.`:           `at https://example.com.`,
		`"https://example.com/a?token=hun ter2", 1`:      `"https://example.com/a", 1`,
		`https://example.com/?to=https://b/&k=hunter2 x`: `https://example.com/ x`,
		`"url": "ada:hun ter2@example.com:a/b.git"`:      `"url": "ada@example.com:a/b.git"`,
	} {
		assert.Equal(t, want, git.RedactText(given))
	}
	for _, plain := range []string{
		"http://localhost:4873 has no @scope/a@1.0.0", "http://localhost:4873: npm view a@1 failed", "http://[::1]:80 lacks a@1",
		`{"url":"http://localhost:80","by":"ada@example.com"}`, "see https://example.com/a#b, or ask ada@example.com",
		`"a@patch:a@npm:1.0.0"`, "fatal: git@example.com:a/b.git", "ssh://git@example.com/a: no a@1", `"https:\/\/example.com\/@a"`,
	} {
		assert.Equal(t, plain, git.RedactText(plain))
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
		assert.LessOrEqual(t, len(git.RedactText(text)), len(text))
		assert.Equal(t, "https://example.com/a", git.Redact("https://"+url.UserPassword(user, password).String()+"@example.com/a"))
	})
}

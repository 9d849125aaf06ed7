// Package gittest makes real git repositories for tests, and finds the real
// data that some tests need.
package gittest

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gitcmd"
)

// Files maps slash-separated paths to their content. As ls -F shows them, a
// path that ends in "@" is a symbolic link to its content, and one that ends
// in "*" is executable; the mark is no part of the name.
type Files map[string]string

// Txtar returns the files of a txtar archive.
func Txtar(archive string) Files {
	files := Files{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// Folder returns the files under dir.
func Folder(t testing.TB, dir string) Files {
	t.Helper()
	files, folder := Files{}, os.DirFS(dir)
	require.NoError(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		files[path] = string(data)
		return err
	}))
	return files
}

// With returns a copy of f with other files added or replaced.
func (f Files) With(other Files) Files {
	files := Files{}
	maps.Copy(files, f)
	maps.Copy(files, other)
	return files
}

// Without returns a copy of f that lacks those files and folders.
func (f Files) Without(paths ...string) Files {
	files := maps.Clone(f)
	maps.DeleteFunc(files, func(name, _ string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return name == path || strings.HasPrefix(name, path+"/") })
	})
	return files
}

// A Repo is a checkout of the branch main in a temporary folder. Authors and
// dates are fixed, so the same files give the same commit ids everywhere.
type Repo struct {
	// Dir is the checkout's folder.
	Dir string

	t testing.TB
}

// New makes a repository with no commits.
func New(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{Dir: t.TempDir(), t: t}
	r.Git("init", "--quiet", "--template=", "--initial-branch=main")
	return r
}

// Commit commits and checks out exactly those files, gives the commit the
// tags, and returns its id.
func (r *Repo) Commit(files Files, tags ...string) string {
	r.t.Helper()
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter " + name + " <" + email + "> " + date + "\ndata 7\nCommit\n")
	if parent := r.Git("for-each-ref", "--format=%(objectname)", "refs/heads/main"); parent != "" {
		stream.WriteString("from " + parent + "\ndeleteall\n")
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		mode, content := "100644", files[path]
		if link, ok := strings.CutSuffix(path, "@"); ok {
			mode, path, content = "120000", link, strings.TrimSuffix(content, "\n")
		} else if program, ok := strings.CutSuffix(path, "*"); ok {
			mode, path = "100755", program
		}
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path)
		fmt.Fprintf(&stream, "M %s inline \"%s\"\ndata %d\n%s\n", mode, quoted, len(content), content)
	}
	for _, tag := range tags {
		stream.WriteString("reset refs/tags/" + tag + "\nfrom refs/heads/main\n")
	}
	Pipe(r.t, r.Dir, stream.String(), "fast-import", "--quiet", "--force")
	r.Git("reset", "--quiet", "--hard")
	return r.Git("rev-parse", "HEAD")
}

// Git runs git in the checkout; see [Git].
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return Git(r.t, r.Dir, args...)
}

// At opens the commit that ref names, until the test ends.
func (r *Repo) At(ref string) *git.Commit {
	r.t.Helper()
	return At(r.t, r.Dir, ref)
}

// Commit returns a commit of those files, in a repository of its own.
func Commit(t testing.TB, files Files, tags ...string) *git.Commit {
	t.Helper()
	r := New(t)
	return r.At(r.Commit(files, tags...))
}

// Open opens the repository at path, until the test ends.
func Open(t testing.TB, path string) *git.Repo {
	t.Helper()
	repo, err := git.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, repo.Close()) })
	return repo
}

// At opens a commit of the repository at path, until the test ends.
func At(t testing.TB, path, ref string) *git.Commit {
	t.Helper()
	commit, err := Open(t, path).Commit(ref)
	require.NoError(t, err)
	return commit
}

const name, email, date = "Test", "test@example.com", "1767225600 +0000"

// Git runs git in dir, with none of the user's settings, and returns its
// trimmed output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	return Pipe(t, dir, "", args...)
}

// Pipe is [Git] with a standard input.
func Pipe(t testing.TB, dir, input string, args ...string) string {
	t.Helper()
	cmd := gitcmd.Command(t.Context(), dir, append([]string{"-c", "maintenance.auto=false"}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_DEFAULT_HASH=sha1",
		"GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_AUTHOR_DATE="+date,
		"GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+email, "GIT_COMMITTER_DATE="+date)
	var said bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &said
	out, err := cmd.Output()
	require.NoError(t, err, "git %q: %s", args, &said)
	return strings.TrimSpace(string(out))
}

// Harness returns the path of a clone of the real Harness, which
// DSHLOCK_TEST_HARNESS names, or skips the test.
func Harness(t testing.TB) string {
	t.Helper()
	path := os.Getenv("DSHLOCK_TEST_HARNESS")
	if path == "" {
		t.Skip("set DSHLOCK_TEST_HARNESS to a clone of the Harness")
	}
	return path
}

// Shared returns the path of a file or folder of other projects' data, such as
// "golden/project", in the folder "shared" beside this repository. It skips the
// test if that is not there.
func Shared(t testing.TB, name string) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	path := filepath.Join(dir, "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs ../shared/%s beside the repository", name)
	}
	return path
}

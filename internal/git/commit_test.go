package git_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	gogitcache "github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/internal/git/internal/objects"
	"github.com/dshlock/dshlock/internal/parallel"
)

func TestPaths(t *testing.T) {
	commit := gittest.Commit(t, gittest.Files{"a/b": "text", "a.x": "", "run*": "", "link@": "a"})
	entries, err := commit.ReadDir(".")
	require.NoError(t, err)
	var listed []string
	for _, entry := range entries {
		listed = append(listed, fmt.Sprint(entry.Name, entry.Mode))
	}
	assert.Equal(t, []string{fmt.Sprint("a", git.Dir), fmt.Sprint("a.x", git.File), fmt.Sprint("link", git.Symlink), fmt.Sprint("run", git.Executable)}, listed)

	for _, path := range []string{"gone", "a", "a/", "/a/b", "a/b/c", "a/../a/b", "link", "link/b", "A/b"} {
		_, err := commit.ReadFile(path)
		assert.ErrorIs(t, err, fs.ErrNotExist, path)
	}
	_, err = commit.ReadDir("a/b")
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = commit.Repo.Blob(commit.Tree)
	assert.ErrorContains(t, err, "is a tree, not a blob")
}

func TestReadLinked(t *testing.T) {
	commit := gittest.Commit(t, gittest.Files{
		"x/y/file": "text", "x/up@": "../dir/../y/./file", "dir@": "x/y", "chain@": "x/up",
		"out@": "../x/y/file", "absolute@": "/x/y/file", "loop@": "loop", "dangling@": "gone",
	})
	for _, path := range []string{"x/y/file", "dir/file", "chain"} {
		data, err := commit.ReadLinked(path)
		require.NoError(t, err, path)
		assert.Equal(t, "text", string(data))
	}
	for _, path := range []string{"out", "absolute", "loop", "dangling", "dir"} {
		_, err := commit.ReadLinked(path)
		assert.ErrorContains(t, err, "leads to no file", path)
		assert.NotErrorIs(t, err, fs.ErrNotExist)
	}
}

// writeTree stores a tree of entries "MODE NAME", all for one object, unchecked.
func writeTree(t *testing.T, r *gittest.Repo, object string, entries ...string) string {
	id := plumbing.NewHash(object)
	end := "\x00" + string(id[:])
	return gittest.Pipe(t, r.Dir, strings.Join(entries, end)+end, "hash-object", "-w", "-t", "tree", "--literally", "--stdin")
}

func walkTree(t *testing.T, r *gittest.Repo, tree string) error {
	return r.At(r.Git("commit-tree", "-m", "Commit", tree)).Walk(t.Context(), "", func(string, git.Entry) error { return nil })
}

func TestBadTreesAreRefused(t *testing.T) {
	r := gittest.New(t)
	blob := r.Git("hash-object", "-w", "--stdin")
	for _, name := range []string{"..", ".", "", ".git", ".GIT", "a/b", "/etc"} {
		assert.ErrorContains(t, walkTree(t, r, writeTree(t, r, blob, "100644 "+name)), "unsafe name", name)
	}
	assert.ErrorContains(t, walkTree(t, r, writeTree(t, r, blob, "120000 a", "40000 a")), `"a" twice`)
	assert.ErrorContains(t, walkTree(t, r, writeTree(t, r, blob, "file a")), "malformed")

	doubling := writeTree(t, r, blob, "100644 a")
	for range 25 {
		doubling = writeTree(t, r, doubling, "40000 a", "40000 b")
	}
	assert.ErrorContains(t, walkTree(t, r, doubling), "limit of 500000 files")

	deep := gittest.Commit(t, gittest.Files{strings.Repeat("a/", git.MaxDepth+1) + "a": ""})
	assert.ErrorContains(t, deep.Walk(t.Context(), "", func(string, git.Entry) error { return nil }), "limit of 256 folders")
}

func TestFilePastTheLimit(t *testing.T) {
	r := gittest.New(t)
	id := gittest.Pipe(t, r.Dir, strings.Repeat(" ", objects.MaxSize+100), "hash-object", "-w", "--stdin")
	_, err := gittest.Open(t, r.Dir).Blob(plumbing.NewHash(id))
	assert.ErrorContains(t, err, "limit of 64 MiB")
}

func TestAnObjectMustMatchItsID(t *testing.T) {
	r := gittest.New(t)
	r.Commit(gittest.Files{"a": "one", "b": "two"})
	file := func(name string) string {
		id := r.Git("rev-parse", "HEAD:"+name)
		return filepath.Join(r.Dir, ".git", "objects", id[:2], id[2:])
	}
	other, err := os.ReadFile(file("b"))
	require.NoError(t, err)
	write(t, file("a"), string(other))
	_, err = r.At("HEAD").ReadFile("a")
	assert.ErrorContains(t, err, "damaged")
}

func TestWalk(t *testing.T) {
	commit := gittest.Commit(t, gittest.Files{"top": "", "p/a/1": "", "p/b/2": "", "p/c": ""})
	var paths []string
	visit := func(path string, _ git.Entry) error {
		if paths = append(paths, path); path == "p/a" {
			return fs.SkipDir
		}
		return nil
	}
	require.NoError(t, commit.Walk(t.Context(), "p", visit))
	assert.Equal(t, []string{"p/a", "p/b", "p/b/2", "p/c"}, paths)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, commit.Walk(ctx, "", visit), context.Canceled)
}

func TestDiff(t *testing.T) {
	r := gittest.New(t)
	from := r.Commit(gittest.Files{"same/a": "", "edited": "1", "mode": "", "gone/a": "x", "flip": ""})
	to := r.Commit(gittest.Files{"same/a": "", "edited": "2", "mode*": "", "new/a": "y", "flip/a": "z"})
	shared := r.Git("rev-parse", "HEAD:same")
	require.NoError(t, os.Remove(filepath.Join(r.Dir, ".git", "objects", shared[:2], shared[2:])), "a shared folder is not read")

	diff := func(dir string) (lines []string) {
		changes, err := git.Diff(t.Context(), r.At(from), r.At(to), dir)
		require.NoError(t, err)
		for _, change := range changes {
			lines = append(lines, fmt.Sprint(change.Path, " ", change.From.Mode != 0, change.To.Mode != 0))
		}
		return lines
	}
	assert.Equal(t, []string{"edited true true", "flip true false", "flip/a false true", "gone/a true false", "mode true true", "new/a false true"}, diff(""))
	assert.Equal(t, []string{"new/a false true"}, diff("new"))
	assert.Empty(t, diff("nowhere"))
}

func TestMapKeepsOrderAndTheFirstError(t *testing.T) {
	words := strings.Fields(strings.Repeat("1 2 3 ", 100))
	numbers, err := parallel.Map(t.Context(), words, strconv.Atoi)
	require.NoError(t, err)
	assert.Equal(t, slices.Repeat([]int{1, 2, 3}, 100), numbers)

	_, err = parallel.Map(t.Context(), slices.Concat(words, []string{"first", "second"}), strconv.Atoi)
	assert.ErrorContains(t, err, "first")
}

// readEverything reads each file under dir, which checks it against its id.
func readEverything(t testing.TB, commit *git.Commit, dir string, wanted func(path string) bool) int {
	var ids []git.ID
	require.NoError(t, commit.Walk(t.Context(), dir, func(path string, entry git.Entry) error {
		if entry.Mode != git.Dir && wanted(path) {
			ids = append(ids, entry.ID)
		}
		return nil
	}))
	_, err := parallel.Map(t.Context(), ids, func(id git.ID) (int, error) {
		data, err := commit.Repo.Blob(id)
		return len(data), err
	})
	require.NoError(t, err)
	return len(ids)
}

func TestRealHarness(t *testing.T) {
	path := gittest.Harness(t)
	for _, tag := range []string{"dsh-v0.1.0-rc.7", "dsh-v0.1.1-rc.2"} {
		listed := gittest.Git(t, path, "ls-tree", "-r", tag)
		assert.Equal(t, strings.Count(listed, "\n")+1, readEverything(t, gittest.At(t, path, tag), "", func(string) bool { return true }))
	}
}

func BenchmarkReadSources(b *testing.B) {
	path := gittest.Harness(b)
	b.ReportAllocs()
	for b.Loop() {
		readEverything(b, gittest.At(b, path, "dsh-v0.1.1-rc.2"), "packages", func(path string) bool { return strings.Contains(path, "/src/") })
	}
}

// BenchmarkReadSourcesWithGoGit does the job of BenchmarkReadSources with the library's own storage.
func BenchmarkReadSourcesWithGoGit(b *testing.B) {
	path := gittest.Harness(b)
	id := plumbing.NewHash(gittest.At(b, path, "dsh-v0.1.1-rc.2").ID)
	if _, err := os.Stat(filepath.Join(path, ".git")); err == nil {
		path = filepath.Join(path, ".git")
	}
	b.ReportAllocs()
	for b.Loop() {
		store := filesystem.NewStorageWithOptions(osfs.New(path), gogitcache.NewObjectLRUDefault(), filesystem.Options{KeepDescriptors: true, ExclusiveAccess: true})
		commit, err := object.GetCommit(store, id)
		require.NoError(b, err)
		root, err := commit.Tree()
		require.NoError(b, err)
		packages, err := root.Tree("packages")
		require.NoError(b, err)
		walker := object.NewTreeWalker(packages, true, nil)
		for name, entry, err := walker.Next(); err == nil; name, entry, err = walker.Next() {
			if entry.Mode.IsFile() && strings.Contains(name, "/src/") {
				file, err := packages.TreeEntryFile(&entry)
				require.NoError(b, err)
				_, err = file.Contents()
				require.NoError(b, err)
			}
		}
		require.NoError(b, store.Close())
	}
}

package git_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func TestResolve(t *testing.T) {
	origin, ids := history(t)
	origin.Git("branch", "feature/é", ids[1])
	dir := clone(t, origin.Dir)
	run := func(args ...string) string { return gittest.Git(t, dir, args...) }
	run("branch", "dsh-v1.0.0", ids[2])
	run("tag", "--annotate", "--message=Again", "nested", "dsh-v1.0.3")
	run("tag", "--force", "dsh-v1.0.1", ids[0]) // now loose, over a packed one
	run("update-ref", "refs/pull/7/head", ids[2])
	run("update-ref", "ORIG_HEAD", ids[1])
	repo := gittest.Open(t, dir)

	for ref, n := range map[string]int{
		ids[1]: 1, strings.ToUpper(ids[1]): 1, ids[2][:7]: 2, strings.ToUpper(ids[2][:9]): 2, run("rev-parse", "nested"): 3,
		"HEAD": 3, "@": 3, "main": 3, "origin": 3, "origin/feature/é": 1, "feature/é": 1, "pull/7/head": 2, "ORIG_HEAD": 1,
		"dsh-v1.0.0": 0, "heads/dsh-v1.0.0": 2, "refs/tags/dsh-v1.0.2": 2, "dsh-v1.0.1": 0, "nested": 3,
		"dsh-v1.0.3~2": 1, "HEAD^": 2, "nested^{}": 3, "dsh-v1.0.0-2-g" + ids[2][:8]: 2,
	} {
		got, err := repo.Resolve(ref)
		require.NoError(t, err, ref)
		assert.Equal(t, ids[n], got, ref)
	}
	for _, ref := range []string{"", "gone", "config", "../HEAD", "feature", "main/x", "dead", "HEAD~9", "--all", "^HEAD", "HEAD~1..HEAD", "a\x00b", "$(x)"} {
		_, err := repo.Resolve(ref)
		var missing *git.MissingError
		require.ErrorAs(t, err, &missing, ref)
	}
	_, err := repo.Resolve("HEAD:src")
	assert.ErrorContains(t, err, "is a tree: not a commit")

	tags, err := repo.Tags()
	require.NoError(t, err)
	assert.Equal(t, []string{"dsh-v1.0.0", "dsh-v1.0.1", "dsh-v1.0.2", "dsh-v1.0.3", "nested"}, tags)
	for tag, want := range map[string]string{"nested": ids[3], "main": "", "../heads/main": "", "dsh-v1.0": ""} {
		got, err := repo.Tag(tag)
		require.NoError(t, err)
		assert.Equal(t, want, got, tag)
	}

	run("tag", "--force", "nested", ids[1])
	moved, err := repo.Tag("nested")
	require.NoError(t, err)
	assert.Equal(t, ids[1], moved, "a tag is read afresh")

	write(t, filepath.Join(dir, ".git/refs/tags/loop"), "ref: refs/tags/loop\n")
	_, err = repo.Resolve("loop")
	assert.ErrorContains(t, err, "refs/tags/loop is damaged")
}

func TestAmbiguousAbbreviation(t *testing.T) {
	r := gittest.New(t)
	var stream strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Test <test@example.com> %d +0000\ndata 0\n", i)
	}
	gittest.Pipe(t, r.Dir, stream.String(), "fast-import", "--quiet")
	seen := map[string]string{}
	for id := range strings.FieldsSeq(r.Git("rev-list", "main")) {
		if other, ok := seen[id[:4]]; ok {
			_, err := gittest.Open(t, r.Dir).Resolve(id[:4])
			assert.ErrorContains(t, err, id)
			assert.ErrorContains(t, err, other)
			return
		}
		seen[id[:4]] = id
	}
	t.Fatal("no two commits share four digits")
}

func TestSHA256RepositoryIsRefused(t *testing.T) {
	dir := t.TempDir()
	gittest.Git(t, dir, "init", "--object-format=sha256")
	gittest.Git(t, dir, "commit", "--allow-empty", "--message=Commit")
	_, err := git.Open(dir)
	assert.ErrorContains(t, err, "only SHA-1 repositories are read")
}

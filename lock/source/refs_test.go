package source_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/source/sourcetest"
)

func TestResolve(t *testing.T) {
	origin, ids := history(t)
	origin.Git("branch", "feature/é", ids[1])
	dir := clone(t, origin.Dir)
	git := func(args ...string) string { return sourcetest.Git(t, dir, args...) }
	git("branch", "dsh-v1.0.0", ids[2])
	git("tag", "--annotate", "--message=Again", "nested", "dsh-v1.0.3")
	git("tag", "--force", "dsh-v1.0.1", ids[0]) // now loose, over a packed one
	git("update-ref", "refs/pull/7/head", ids[2])
	git("update-ref", "ORIG_HEAD", ids[1])
	repo := sourcetest.Open(t, dir)

	for ref, n := range map[string]int{
		ids[1]: 1, strings.ToUpper(ids[1]): 1, ids[2][:7]: 2, strings.ToUpper(ids[2][:9]): 2, git("rev-parse", "nested"): 3,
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
		var missing *source.MissingError
		require.ErrorAs(t, err, &missing, ref)
		assert.NotContains(t, err.Error(), "fetch $(")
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

	git("tag", "--force", "nested", ids[1])
	moved, err := repo.Tag("nested")
	require.NoError(t, err)
	assert.Equal(t, ids[1], moved, "a tag is read afresh")

	write(t, filepath.Join(dir, ".git/refs/tags/loop"), "ref: refs/tags/loop\n")
	_, err = repo.Resolve("loop")
	assert.ErrorContains(t, err, "refs/tags/loop is damaged")
}

func TestAmbiguousAbbreviation(t *testing.T) {
	r := sourcetest.New(t)
	var stream strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Test <test@example.com> %d +0000\ndata 0\n", i)
	}
	sourcetest.Pipe(t, r.Dir, stream.String(), "fast-import", "--quiet")
	seen := map[string]string{}
	for id := range strings.FieldsSeq(r.Git("rev-list", "main")) {
		if other, ok := seen[id[:4]]; ok {
			_, err := sourcetest.Open(t, r.Dir).Resolve(id[:4])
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
	sourcetest.Git(t, dir, "init", "--object-format=sha256")
	sourcetest.Git(t, dir, "commit", "--allow-empty", "--message=Commit")
	_, err := sourcetest.Open(t, dir).Resolve("HEAD")
	assert.ErrorContains(t, err, "not of a SHA-1 repository")
}

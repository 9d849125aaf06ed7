package git_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// release returns the files of a small history, in which git finds deltas.
func release(n int) gittest.Files {
	var long strings.Builder
	for i := range 400 + n {
		fmt.Fprintf(&long, "export const value%d = %d\n", i, i*i)
	}
	return gittest.Files{
		"package.json":     fmt.Sprintf(`{"version": "1.0.%d"}`, n),
		"src/long.ts":      long.String(),
		"src/a b/é.ts":     "export {}\n",
		"docs/empty.md":    "",
		"docs/deep/ly/.md": "text\n",
	}
}

// history makes releases 0 to 3, tagged dsh-v1.0.N. The last tag is annotated.
func history(t *testing.T) (*gittest.Repo, []string) {
	r := gittest.New(t)
	var ids []string
	for n := range 4 {
		ids = append(ids, r.Commit(release(n), fmt.Sprintf("dsh-v1.0.%d", n)))
	}
	r.Git("tag", "--force", "--annotate", "--message=Release", "dsh-v1.0.3")
	r.Git("config", "uploadpack.allowFilter", "true")
	return r, ids
}

func readAll(t *testing.T, commit *git.Commit) gittest.Files {
	t.Helper()
	files := gittest.Files{}
	require.NoError(t, commit.Walk(t.Context(), "", func(path string, entry git.Entry) error {
		if !entry.Mode.IsRegular() {
			return nil
		}
		data, err := commit.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func clone(t *testing.T, from string, flags ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a clöne")
	gittest.Git(t, from, append(append([]string{"clone", "--quiet", "--template="}, flags...), from, dir)...)
	return dir
}

func TestEveryShapeOfRepository(t *testing.T) {
	origin, ids := history(t)
	packed := func(t *testing.T, settings ...string) string {
		dir := clone(t, origin.Dir, "--bare")
		gittest.Git(t, dir, append(settings, "repack", "-adf")...)
		return dir
	}
	shapes := map[string]func(t *testing.T) string{
		"loose":         func(*testing.T) string { return origin.Dir },
		"git directory": func(*testing.T) string { return filepath.Join(origin.Dir, ".git") },
		"offset deltas": func(t *testing.T) string { return packed(t) },
		"id deltas":     func(t *testing.T) string { return packed(t, "-c", "repack.useDeltaBaseOffset=false") },
		"uncompressed":  func(t *testing.T) string { return packed(t, "-c", "pack.compression=0") },
		"large offsets": func(t *testing.T) string {
			dir := packed(t)
			index := only(t, dir, "objects/pack/*.idx")
			require.NoError(t, os.Remove(index))
			gittest.Git(t, dir, "index-pack", "--index-version=2,64", strings.TrimSuffix(index, "idx")+"pack")
			return dir
		},
		"no config": func(t *testing.T) string {
			dir := packed(t)
			require.NoError(t, os.Remove(filepath.Join(dir, "config")))
			return dir
		},
		"several packs": func(t *testing.T) string {
			dir := clone(t, origin.Dir, "--bare", "--no-local", "--single-branch", "--branch=dsh-v1.0.1")
			gittest.Git(t, dir, "-c", "fetch.unpackLimit=1", "fetch", "--tags", origin.Dir, "main:main")
			gittest.Git(t, dir, "multi-pack-index", "write")
			gittest.Git(t, dir, "symbolic-ref", "HEAD", "refs/heads/main")
			return dir
		},
		"shallow": func(t *testing.T) string { return clone(t, origin.Dir, "--no-local", "--depth=1") },
		"partial": func(t *testing.T) string { return clone(t, origin.Dir, "--no-local", "--filter=blob:none") },
		"sparse": func(t *testing.T) string {
			dir := clone(t, origin.Dir)
			gittest.Git(t, dir, "sparse-checkout", "set", "--sparse-index", "docs")
			return dir
		},
		"alternates of alternates": func(t *testing.T) string { return clone(t, clone(t, origin.Dir, "--shared"), "--shared") },
		"relative and circular alternates": func(t *testing.T) string {
			dir := clone(t, origin.Dir, "--shared", "--bare")
			lender, err := filepath.Rel(filepath.Join(dir, "objects"), filepath.Join(origin.Dir, ".git", "objects"))
			require.NoError(t, err)
			write(t, filepath.Join(dir, "objects/info/alternates"), "# comment\n../objects\ngone\n"+lender+"\n")
			return dir
		},
		"linked worktree": func(t *testing.T) string {
			dir := filepath.Join(t.TempDir(), "linked")
			gittest.Git(t, clone(t, origin.Dir, "--branch=dsh-v1.0.0"), "worktree", "add", "--detach", dir, "dsh-v1.0.3")
			return dir
		},
		"submodule": func(t *testing.T) string {
			outer := gittest.New(t)
			outer.Git("-c", "protocol.file.allow=always", "submodule", "add", origin.Dir, "vendor/harness")
			return filepath.Join(outer.Dir, "vendor", "harness")
		},
		"replaced commit": func(t *testing.T) string {
			dir := clone(t, origin.Dir)
			gittest.Git(t, dir, "replace", ids[3], ids[0])
			return dir
		},
		"reftable": func(t *testing.T) string {
			if usage, _ := exec.CommandContext(t.Context(), "git", "clone", "-h").CombinedOutput(); !strings.Contains(string(usage), "ref-format") {
				t.Skip("needs git 2.45 or later")
			}
			return clone(t, origin.Dir, "--ref-format=reftable")
		},
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.Open(t, shape(t))
			for _, ref := range []string{"HEAD", "dsh-v1.0.3", ids[3][:7]} {
				commit, err := repo.Commit(ref)
				require.NoError(t, err)
				assert.Equal(t, ids[3], commit.ID)
				assert.Equal(t, release(3), readAll(t, commit))
			}
			if name != "shallow" && name != "partial" {
				assert.Equal(t, release(0), readAll(t, gittest.At(t, repo.Path, "dsh-v1.0.0")))
			}
			tags, err := repo.Tags()
			require.NoError(t, err)
			assert.Contains(t, tags, "dsh-v1.0.3")
			if repo.WorkTree != "" {
				checkout, err := repo.Checkout(t.Context())
				require.NoError(t, err)
				assert.Equal(t, &git.Checkout{Head: ids[3]}, checkout)
			}
		})
	}
}

func only(t *testing.T, dir, pattern string) string {
	t.Helper()
	names, err := fs.Glob(os.DirFS(dir), pattern)
	require.NoError(t, err)
	require.Len(t, names, 1)
	return filepath.Join(dir, names[0])
}

// write replaces a file, even one that git made read-only.
func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.RemoveAll(path))
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
}

func TestWhatIsMissingIsNeverAbsent(t *testing.T) {
	origin, ids := history(t)
	missing := func(err error, kind, name string) {
		t.Helper()
		var lack *git.MissingError
		require.ErrorAs(t, err, &lack)
		assert.NotErrorIs(t, err, fs.ErrNotExist)
		assert.Equal(t, kind, lack.Kind)
		assert.ErrorContains(t, err, name)
		assert.ErrorContains(t, err, "git fetch")
	}
	_, err := gittest.Open(t, clone(t, origin.Dir, "--no-local", "--depth=1")).Commit(ids[0])
	missing(err, "commit", ids[0])

	_, err = gittest.At(t, clone(t, origin.Dir, "--no-local", "--bare", "--filter=blob:none"), ids[0]).ReadFile("src/long.ts")
	missing(err, "blob", origin.Git("rev-parse", ids[0]+":src/long.ts")+" (src/long.ts)")

	treeless := gittest.At(t, clone(t, origin.Dir, "--no-local", "--bare", "--filter=tree:1"), ids[0])
	_, err = treeless.Entry("src/absent.ts")
	missing(err, "tree", "(src)")
	missing(treeless.Walk(t.Context(), "", func(string, git.Entry) error { return nil }), "tree", "(docs)")
	_, err = git.Diff(t.Context(), treeless, origin.At("HEAD"), "")
	missing(err, "tree", "(src)")
}

func TestOpenNeedsARepositoryAtThePath(t *testing.T) {
	r, _ := history(t)
	stray := t.TempDir()
	write(t, filepath.Join(stray, ".git"), "gitdir: gone\n")
	for _, path := range []string{t.TempDir(), stray, filepath.Join(r.Dir, "src"), filepath.Join(r.Dir, "gone"), filepath.Join(r.Dir, "package.json")} {
		_, err := git.Open(path)
		assert.ErrorIs(t, err, git.ErrNotRepository, path)
		assert.ErrorContains(t, err, path)
	}
}

func TestReadingGoesOnThroughARepack(t *testing.T) {
	r, _ := history(t)
	commit := r.At("HEAD")
	r.Git("gc", "--quiet", "--prune=now")
	assert.Equal(t, release(3), readAll(t, commit))
}

func TestCheckout(t *testing.T) {
	r := gittest.New(t)
	id := r.Commit(gittest.Files{".gitignore": ".env\nlib/\n", "a.ts": "", "b.ts": "b"})
	r.Git("config", "status.showUntrackedFiles", "no")
	for _, name := range []string{".env", "lib/a.js", "a.ts", "new é.ts"} {
		write(t, filepath.Join(r.Dir, name), "changed")
	}
	r.Git("mv", "b.ts", "c.ts")
	checkout, err := gittest.Open(t, r.Dir).Checkout(t.Context())
	require.NoError(t, err)
	assert.Equal(t, &git.Checkout{Head: id, Changed: []string{"a.ts", "b.ts", "c.ts", "new é.ts"}, DotEnv: true}, checkout)

	_, err = gittest.Open(t, clone(t, r.Dir, "--bare")).Checkout(t.Context())
	assert.ErrorContains(t, err, "not a checkout")
}

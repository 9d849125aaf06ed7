package harness_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// everything returns all answers about a commit, from a reader of its own, and saves them.
func everything(t testing.TB, store *cache.Cache, commit *git.Commit) string {
	s := openCommit(t, store, commit)
	defer s.Save()
	d, err := s.Describe()
	require.NoError(t, err)
	return string(jsondoc.Stored([]any{d, s.Facts()}))
}

func removeBlob(t *testing.T, repo *gittest.Repo, path string) {
	id := repo.Git("rev-parse", "HEAD:"+path)
	require.NoError(t, os.Remove(filepath.Join(repo.Dir, ".git", "objects", id[:2], id[2:])))
}

func cacheEntries(t *testing.T, store *cache.Cache) []string {
	entries, err := filepath.Glob(filepath.Join(store.Dir, "entries", "*"))
	require.NoError(t, err)
	return entries
}

func TestCacheChangesNoAnswer(t *testing.T) {
	for _, files := range []gittest.Files{
		fixture(t, "workspace"),
		fixture(t, "workspace").With(gittest.Files{"packages/core/session/src/ids.ts": "export {"}),
		fixture(t, "later"),
	} {
		commit, store := gittest.Commit(t, files), cache.At(t.TempDir())
		cold := everything(t, nil, commit)
		partial := openCommit(t, store, commit)
		partial.Export("@h/web", "PLATFORM_MODULES")
		partial.Save()
		assert.Equal(t, cold, everything(t, store, commit), "partly warm")
		assert.Equal(t, cold, everything(t, store, commit), "warm")
		for _, entry := range cacheEntries(t, store) {
			require.NoError(t, os.Truncate(entry, 40))
			assert.Equal(t, cold, everything(t, store, commit), "damaged")
		}
	}
}

func TestWarmRunReadsNoSource(t *testing.T) {
	repo, store := gittest.New(t), cache.At(t.TempDir())
	repo.Commit(fixture(t, "workspace"))
	cold := everything(t, store, repo.At("HEAD"))
	removeBlob(t, repo, "packages/core/session/src/index.ts")
	assert.Equal(t, cold, everything(t, store, repo.At("HEAD")))
}

func TestCommitsShareFiles(t *testing.T) {
	repo, store, files := gittest.New(t), cache.At(t.TempDir()), fixture(t, "workspace")
	repo.Commit(files, "one")
	repo.Commit(files.With(gittest.Files{"packages/core/goal/code/spec.ts": "export const VERSION = 4"}), "two")
	reader := harness.NewReader(store)
	var stores []harness.Symbol
	for _, tag := range []string{"one", "two"} {
		s, err := reader.Open(t.Context(), repo.At(tag))
		require.NoError(t, err)
		s.Sources()
		stores = append(stores, s.Export("@h/session", "SessionStore"))
		s.Save()
	}
	assert.Same(t, stores[0].Decls[0].Decl, stores[1].Decls[0].Decl)
	assert.Len(t, cacheEntries(t, store), 4, "an index and a segment for each")
	assert.Equal(t, everything(t, nil, repo.At("two")), everything(t, store, repo.At("two")))
}

func TestMissingBlobIsUnknownAndNotKept(t *testing.T) {
	for _, path := range []string{"src/index.ts", "package.json"} {
		repo, store, files := gittest.New(t), cache.At(t.TempDir()), fixture(t, "workspace")
		repo.Commit(files)
		whole := everything(t, nil, repo.At("HEAD"))
		path = "packages/core/session/" + path
		removeBlob(t, repo, path)
		s := openCommit(t, store, repo.At("HEAD"))
		for _, symbol := range []harness.Symbol{s.Export("@h/session", "SessionStore"), s.Services(ledger.Host).Get("sessions")} {
			assert.Equal(t, ledger.Unknown, symbol.State)
			assert.Contains(t, symbol.Reason, path)
		}
		s.Save()
		repo.Git("hash-object", "-w", path)
		assert.Equal(t, whole, everything(t, store, repo.At("HEAD")))
	}
}

func TestGuessMakesTheSurfaceUnsound(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit(fixture(t, "workspace"))
	removeBlob(t, repo, "packages/core/goal/tsconfig.json")
	s := openCommit(t, nil, repo.At("HEAD"))
	assert.True(t, s.Sound())
	s.Entry("@h/goal")
	assert.False(t, s.Sound(), "the guess would be cached")
}

package catalog_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

const newest = "dsh-v0.1.1-rc.2"

func golden(t testing.TB, channel string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(gittest.Shared(t, "golden/project"), "baselines", channel, "catalog.json"))
	require.NoError(t, err)
	return text
}

func TestGoldenCatalogs(t *testing.T) {
	for _, channel := range []string{"stable", "edge"} {
		t.Run(channel, func(t *testing.T) {
			want := golden(t, channel)
			parsed, err := catalog.Parse("catalog.json", want)
			require.NoError(t, err)
			assert.Equal(t, string(want), string(parsed.Stored()))

			commit := gittest.At(t, gittest.Harness(t), parsed.Upstream.Commit)
			tag, err := catalog.ReleaseTag(commit)
			require.NoError(t, err)
			scanned, err := catalog.Scan(t.Context(), commit, catalog.Origin{Repository: parsed.Upstream.Repository, Tag: tag})
			require.NoError(t, err)
			assert.Equal(t, string(want), string(scanned.Stored()))
		})
	}
}

// onHarness times work on the real Harness, opened afresh for each run.
func onHarness(b *testing.B, work func(*git.Commit) error) {
	path := gittest.Harness(b)
	b.ReportAllocs()
	for b.Loop() {
		repo, err := git.Open(path)
		require.NoError(b, err)
		commit, err := repo.Commit(newest)
		require.NoError(b, err)
		require.NoError(b, work(commit))
		require.NoError(b, repo.Close())
	}
}

func BenchmarkScanOutline(b *testing.B) {
	for name, store := range map[string]*cache.Cache{"cold": nil, "warm": cache.At(b.TempDir())} {
		b.Run(name, func(b *testing.B) {
			onHarness(b, func(commit *git.Commit) error {
				_, err := catalog.ScanOutline(b.Context(), store, commit, catalog.Origin{})
				return err
			})
		})
	}
}

func BenchmarkCompare(b *testing.B) {
	onHarness(b, func(to *git.Commit) error {
		from, err := to.Repo.Commit("dsh-v0.1.0-rc.8")
		require.NoError(b, err)
		_, err = catalog.Compare(b.Context(), nil, from, to)
		return err
	})
}

func BenchmarkParseOutline(b *testing.B) {
	text := golden(b, "edge")
	b.ReportAllocs()
	for b.Loop() {
		_, err := catalog.ParseOutline("catalog.json", text)
		require.NoError(b, err)
	}
}

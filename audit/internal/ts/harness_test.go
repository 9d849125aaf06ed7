package ts_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// harnessCode returns every version of a TypeScript or JavaScript file at the Harness's tags, by "tag:path".
func harnessCode(t testing.TB) map[string][]byte {
	repo := gittest.Open(t, gittest.Harness(t))
	tags, err := repo.Tags()
	require.NoError(t, err)
	files, seen := map[string][]byte{}, map[git.ID]bool{}
	for _, tag := range tags {
		commit, err := repo.Commit(tag)
		require.NoError(t, err)
		require.NoError(t, commit.Walk(t.Context(), "", func(path string, entry git.Entry) error {
			if !entry.Mode.IsRegular() || !ts.IsCode(path) || seen[entry.ID] {
				return nil
			}
			seen[entry.ID] = true
			data, err := commit.ReadEntry(path, entry)
			if err == nil {
				files[tag+":"+path], err = textfile.Decode(data)
			}
			return err
		}))
	}
	require.NotEmpty(t, files)
	return files
}

func readAll(t testing.TB, files map[string][]byte) {
	for name, text := range files {
		f, err := ts.Tokenize(name, text)
		if assert.NoError(t, err) {
			_, err = f.Module()
			assert.NoError(t, err)
			f.Release()
		}
	}
}

func TestHarness(t *testing.T) { readAll(t, harnessCode(t)) }

func TestPublishedHarness(t *testing.T) {
	files := map[string][]byte{}
	for name, text := range gittest.Folder(t, filepath.Dir(dshtest.Package(t, "@deepseek-ai/dsh"))) {
		if ts.IsCode(name) {
			files[name] = []byte(text)
		}
	}
	require.Greater(t, len(files), 1000)
	readAll(t, files)
}

func BenchmarkHarness(b *testing.B) {
	files, size := harnessCode(b), 0
	for _, text := range files {
		size += len(text)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		readAll(b, files)
	}
}

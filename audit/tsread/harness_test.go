package tsread_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/source/sourcetest"
	"github.com/dshlock/dshlock/lock/textfile"
)

// harnessCode returns every version of a TypeScript or JavaScript file at the Harness's tags, by "tag:path".
func harnessCode(t testing.TB) map[string][]byte {
	repo := sourcetest.Open(t, sourcetest.Harness(t))
	tags, err := repo.Tags()
	require.NoError(t, err)
	files, seen := map[string][]byte{}, map[source.ID]bool{}
	for _, tag := range tags {
		commit, err := repo.Commit(tag)
		require.NoError(t, err)
		require.NoError(t, commit.Walk(t.Context(), "", func(path string, entry source.Entry) error {
			if !entry.Mode.IsRegular() || !tsread.IsCode(path) || seen[entry.ID] {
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
		f, err := tsread.Tokenize(name, text)
		if assert.NoError(t, err) {
			_, err = f.Module()
			assert.NoError(t, err)
			f.Release()
		}
	}
}

func TestHarness(t *testing.T) { readAll(t, harnessCode(t)) }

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

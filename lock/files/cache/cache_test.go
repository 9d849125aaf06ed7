package cache_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/lock/files/cache"
)

func ExampleMemo() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	store := cache.At(dir)
	for range 2 {
		fmt.Println(cache.Memo(store, cache.NewKey("length", "some text"), func() (int, error) {
			fmt.Println("counting")
			return len("some text"), nil
		}))
	}
	// Output:
	// counting
	// 9 <nil>
	// 9 <nil>
}

func key(n int) cache.Key { return cache.NewKey("test", fmt.Sprint(n)) }

func entryPath(store *cache.Cache, key cache.Key) string {
	return filepath.Join(store.Dir, "entries", key.String())
}

func has(store *cache.Cache, key cache.Key) bool {
	_, ok := store.Get(key)
	return ok
}

func TestOpen(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("DSHLOCK_CACHE", dir)
	assert.Equal(t, dir, filepath.Dir(cache.Open().Dir))
	assert.NoDirExists(t, cache.Open().Dir, "opening writes nothing")
}

func TestKeysKeepInputsApart(t *testing.T) {
	assert.NotEqual(t, cache.NewKey("a", "b c"), cache.NewKey("a", "b", "c"))
	assert.NotEqual(t, cache.NewKey("a", "b"), cache.NewKey("ab"))
}

func TestKeysBelongToOneBuild(t *testing.T) {
	if os.Getenv("PRINT_KEY") != "" {
		fmt.Println(key(0))
		return
	}
	keyOf := func(program string) string {
		cmd := exec.CommandContext(t.Context(), program, "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "PRINT_KEY=1")
		out, err := cmd.Output()
		require.NoError(t, err)
		return strings.Fields(string(out))[0]
	}
	self, err := os.Executable()
	require.NoError(t, err)
	program, err := os.ReadFile(self)
	require.NoError(t, err)
	installed := filepath.Join(t.TempDir(), "program.exe")
	require.NoError(t, os.WriteFile(installed, program, 0o700))
	before := keyOf(installed)
	assert.Equal(t, before, keyOf(installed))

	require.NoError(t, os.Remove(installed))
	require.NoError(t, os.WriteFile(installed, program, 0o700))
	require.NoError(t, os.Chtimes(installed, time.Time{}, time.Now().Add(time.Hour)))
	assert.NotEqual(t, before, keyOf(installed))
}

func TestADamagedEntryIsAbsent(t *testing.T) {
	store := cache.At(t.TempDir())
	store.Put(key(0), []byte("zero"))
	store.Put(key(1), []byte("one"))
	whole, err := os.ReadFile(entryPath(store, key(0)))
	require.NoError(t, err)
	other, err := os.ReadFile(entryPath(store, key(1)))
	require.NoError(t, err)
	for _, damaged := range [][]byte{nil, whole[:10], whole[:len(whole)-1], bytes.Replace(whole, []byte("zero"), []byte("hero"), 1), other} {
		require.NoError(t, os.WriteFile(entryPath(store, key(0)), damaged, 0o600))
		assert.False(t, has(store, key(0)))
	}
	store.Put(key(0), []byte("zero"))
	assert.True(t, has(store, key(0)))
}

func TestMemoReturnsWhatWasComputed(t *testing.T) {
	type result struct {
		None, Empty []string
		Text        string
	}
	store := cache.At(t.TempDir())
	_, err := cache.Memo(store, key(0), func() (result, error) { return result{}, errors.ErrUnsupported })
	require.ErrorIs(t, err, errors.ErrUnsupported)
	for n, want := range []result{{Empty: []string{}}, {Text: "not UTF-8: \xff"}} {
		for range 2 {
			got, err := cache.Memo(store, key(n), func() (result, error) { return want, nil })
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
}

// filler writes one file, and counts how often it has.
type filler struct{ calls int }

func (f *filler) fill(dir string) error {
	f.calls++
	return os.WriteFile(filepath.Join(dir, "file"), []byte("text"), 0o600)
}

func folder(t *testing.T, store *cache.Cache, key cache.Key, f *filler) *cache.Folder {
	folder, err := store.Folder(t.Context(), key, f.fill)
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(folder.Dir, "file"))
	require.NoError(t, err)
	assert.Equal(t, "text", string(text))
	assert.NoFileExists(t, filepath.Join(folder.Dir, "extra"))
	return folder
}

func TestWithoutAPlaceToWrite(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for _, store := range []*cache.Cache{nil, cache.At(file)} {
		store.Put(key(0), []byte("data"))
		assert.False(t, has(store, key(0)))
		made := folder(t, store, key(0), &filler{})
		require.NoError(t, made.Close())
		assert.NoDirExists(t, made.Dir)
		results, fetched := store.Size()
		assert.Zero(t, results+fetched)
	}
}

func TestFolderIsReusedUntilItIsDamaged(t *testing.T) {
	store, f := cache.At(t.TempDir()), &filler{}
	first := folder(t, store, key(0), f)
	require.NoError(t, first.Close())
	for n, name := range []string{"file", "extra"} {
		require.NoError(t, folder(t, store, key(0), f).Close())
		assert.Equal(t, n+1, f.calls)
		require.NoError(t, os.WriteFile(filepath.Join(first.Dir, name), []byte("test"), 0o600))
		require.NoError(t, folder(t, store, key(0), f).Close())
		assert.Equal(t, n+2, f.calls)
	}
	_, err := store.Folder(t.Context(), key(1), func(string) error { return errors.ErrUnsupported })
	require.ErrorIs(t, err, errors.ErrUnsupported)
	left, err := os.ReadDir(filepath.Dir(first.Dir))
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func TestConcurrentUse(t *testing.T) {
	dir := t.TempDir()
	var users sync.WaitGroup
	for range 8 {
		users.Go(func() {
			store := cache.At(dir)
			store.Limit = 200 << 10
			for n := range 40 {
				want := bytes.Repeat([]byte{byte(n)}, 20<<10)
				store.Put(key(n), want)
				if got, ok := store.Get(key(n)); ok {
					assert.Equal(t, want, got)
				}
				assert.NoError(t, folder(t, store, key(n), &filler{}).Close())
			}
		})
	}
	users.Wait()
}

func TestSizeIsBounded(t *testing.T) {
	store := cache.At(t.TempDir())
	store.Limit = 400 << 10
	fetched := filepath.Join(store.Repository("example.com/a"), "HEAD")
	require.NoError(t, os.MkdirAll(filepath.Dir(fetched), 0o700))
	require.NoError(t, os.WriteFile(fetched, nil, 0o600))
	inUse := folder(t, store, key(0), &filler{})
	for n := range 100 {
		store.Put(key(n), make([]byte, 10<<10))
		require.NoError(t, os.Chtimes(entryPath(store, key(n)), time.Time{}, time.Unix(int64(n+1), 0)))
		assert.True(t, has(store, key(0)), "what is used stays")
		size, _ := store.Size()
		require.LessOrEqual(t, size, store.Limit)
	}
	assert.False(t, has(store, key(1)))

	for n := range 100 {
		require.NoError(t, folder(t, store, key(n+1), &filler{}).Close())
	}
	size, _ := store.Size()
	assert.LessOrEqual(t, size, store.Limit)
	assert.FileExists(t, fetched)
	assert.DirExists(t, inUse.Dir)
	require.NoError(t, inUse.Close())
}

func TestClearRemovesOnlyTheCache(t *testing.T) {
	dir := t.TempDir()
	own := filepath.Join(dir, "entries")
	require.NoError(t, os.WriteFile(own, nil, 0o600))
	store := cache.At(dir)
	require.NoError(t, store.Clear())
	store.Put(key(0), nil)
	inUse := folder(t, store, key(0), &filler{})
	assert.ErrorContains(t, store.Clear(), "another dshlock is using")
	require.NoError(t, inUse.Close())

	require.NoError(t, store.Clear())
	assert.NoDirExists(t, store.Dir)
	assert.FileExists(t, own)
}

package objects_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/internal/git/internal/objects"
)

// FuzzDamage writes over part of a real pack, index or loose object. Every
// object must then be read as it was, or not at all.
func FuzzDamage(f *testing.F) {
	r := gittest.New(f)
	blobs := map[plumbing.Hash]string{}
	for i := range 4 {
		if i == 3 {
			r.Git("repack", "-adf")
		}
		text := strings.Repeat("a line that deltas share\n", 20) + fmt.Sprint(i)
		r.Commit(gittest.Files{"file": text})
		blobs[plumbing.ComputeHash(plumbing.BlobObject, []byte(text))] = text
	}
	files := gittest.Folder(f, filepath.Join(r.Dir, ".git", "objects"))
	names := slices.Sorted(maps.Keys(files))
	for file, name := range names {
		for offset := 0; offset < len(files[name]); offset += 37 {
			f.Add(uint8(file), uint16(offset), []byte{0xff, 0xff}, offset%3 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, file uint8, offset uint16, damage []byte, cut bool) {
		folder := fstest.MapFS{}
		for name, content := range files {
			folder[name] = &fstest.MapFile{Data: []byte(content)}
		}
		damaged := folder[names[int(file)%len(names)]]
		start := int(offset) % len(damaged.Data)
		if end := start + copy(damaged.Data[start:], damage); cut {
			damaged.Data = damaged.Data[:end]
		}
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, folder))

		store, err := objects.Open(dir)
		if err != nil {
			require.ErrorContains(t, err, ".idx cannot be read")
			return
		}
		defer store.Close()
		for id, want := range blobs {
			if object, err := store.Read(id); err == nil {
				require.Equal(t, want, string(object.Data))
			}
		}
	})
}

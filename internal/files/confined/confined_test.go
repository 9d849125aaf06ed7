package confined_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func open(t *testing.T, files gittest.Files) *confined.Dir {
	dir, err := confined.Open(gittest.New(t).Dir)
	require.NoError(t, err)
	t.Cleanup(func() { dir.Close() })
	for name, text := range files {
		require.NoError(t, dir.Root.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(t, dir.Root.WriteFile(name, []byte(text), 0o666))
	}
	return dir
}

func TestFilesAreTheSameWithAndWithoutGit(t *testing.T) {
	dir := open(t, gittest.Files{
		".gitignore": "# built\r\n/lib\r\n*.log\r\n", "a b/.gitignore": "!keep.log\n", "a b/keep.log": "", "a b/说明.md": "",
		"a b/lib/x.js": "", "lib/x.js": "", "x.log": "", "a b/node_modules/y/index.js": "",
	})
	want := []string{".gitignore", "a b/.gitignore", "a b/keep.log", "a b/lib/x.js", "a b/说明.md"}
	files, err := dir.Files(t.Context())
	require.NoError(t, err)
	assert.Equal(t, want, files)

	require.NoError(t, dir.Root.RemoveAll(".git"))
	dir.Forget()
	files, err = dir.Files(t.Context())
	require.NoError(t, err)
	assert.Equal(t, want, files)
}

func TestWhatIsNotRead(t *testing.T) {
	dir := open(t, gittest.Files{"large": "", "folder/a": ""})
	require.NoError(t, os.Truncate(filepath.Join(dir.Path, "large"), confined.MaxFileSize+1))
	_, err := dir.ReadText("large")
	require.ErrorIs(t, err, confined.ErrTooLarge)
	_, err = dir.ReadText("missing")
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = dir.ReadText("folder")
	require.EqualError(t, err, "folder: not a regular file")

	if err := dir.Root.Symlink(filepath.Join(open(t, gittest.Files{"secret": "x"}).Path, "secret"), "link"); err != nil {
		t.Skip("needs symbolic links")
	}
	_, err = dir.ReadText("link")
	require.ErrorContains(t, err, "link: path escapes")
}

func TestEverythingIsTheSameOnDiskAndInMemory(t *testing.T) {
	files := gittest.Files{".gitignore": "lib", "lib/a.js": "", "lib/.git/b.js": "", "linked/.git": "", "lib/node_modules/c/index.js": ""}
	unpacked := map[string][]byte{}
	for name, text := range files {
		unpacked[name] = []byte(text)
	}
	for _, dir := range []*confined.Dir{open(t, files), confined.InMemory("a.tgz", unpacked)} {
		names, err := dir.Everything(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{".gitignore", "lib/a.js"}, names, dir.Path)
	}
}

func TestACheckoutOfDshlockIsNoPartOfTheProject(t *testing.T) {
	dir := open(t, gittest.Files{"tools/dshlock/go.mod": "module github.com/dshlock/dshlock\n", "tools/other/go.mod": "module other\n", "a.js": ""})
	gittest.Git(t, dir.Path, "init", "tools/dshlock")
	gittest.Git(t, dir.Path, "init", "tools/other")
	listing, err := dir.Listing(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"a.js"}, listing.Files)
	assert.Equal(t, []string{"tools/other"}, listing.Repositories)
}

func TestEveryKindOfReadIsRecorded(t *testing.T) {
	for name, read := range map[string]func(*confined.Dir){
		"text":   func(d *confined.Dir) { _, _ = d.ReadText("a") },
		"head":   func(d *confined.Dir) { _, _ = d.ReadHead("a", 1) },
		"folder": func(d *confined.Dir) { d.ReadDir(".") },
		"stat":   func(d *confined.Dir) { _, _ = d.Stat("a") },
		"exists": func(d *confined.Dir) { d.Exists("a") },
	} {
		dir, err := confined.Open(t.TempDir())
		require.NoError(t, err)
		recording := dir.Recording()
		read(recording)
		assert.True(t, dir.Recording().Unchanged(recording.Reads()), name)
		require.NoError(t, dir.Root.WriteFile("a", []byte("new"), 0o666))
		assert.False(t, dir.Recording().Unchanged(recording.Reads()), name)
		require.NoError(t, dir.Close())
	}
}

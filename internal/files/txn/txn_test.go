package txn

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

var (
	before = gittest.Files{"lock": "old", "keep": "kept", "a/b/gone": "old"}
	after  = gittest.Files{"lock": "new", "keep": "kept", "a/c/added": "new", "empty": ""}
)

func change() (Files, error) {
	return Files{"lock": []byte("new"), "a/b/gone": nil, "a/c/added": []byte("new"), "empty": {}}, nil
}

func open(t *testing.T, files gittest.Files) *confined.Dir {
	dir, err := confined.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { dir.Close() })
	for name, text := range files {
		require.NoError(t, dir.Root.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(t, dir.Root.WriteFile(name, []byte(text), 0o666))
	}
	return dir
}

// failAt makes the nth step that writes, counted from 0, call fail.
func failAt(n int, fail func() error) {
	beforeWrite = func() error {
		if n--; n == -1 {
			return fail()
		}
		return nil
	}
}

const killVariable = "TXN_TEST_KILL_AT"

// TestMain makes the change in its working folder and dies, if it is asked to.
func TestMain(m *testing.M) {
	n, err := strconv.Atoi(os.Getenv(killVariable))
	if err != nil {
		os.Exit(m.Run())
	}
	failAt(n, func() error {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	})
	dir, err := confined.Open(".")
	if err == nil {
		_, err = Update(context.Background(), dir, change)
	}
	if err != nil {
		panic(err)
	}
}

// interruptEverywhere stops the change at each write in turn, until it gets through.
func interruptEverywhere(t *testing.T, interrupted func(dir *confined.Dir, n int) error) {
	var outcomes []bool
	for n := 0; ; n++ {
		require.Less(t, n, 100)
		dir := open(t, before)
		if interrupted(dir, n) == nil {
			assert.Equal(t, after, gittest.Folder(t, dir.Path))
			break
		}
		require.NoError(t, Recover(t.Context(), dir))
		files := gittest.Folder(t, dir.Path)
		assert.Contains(t, []gittest.Files{before, after}, files, "at write %d", n)
		outcomes = append(outcomes, files["lock"] == "new")

		_, err := Update(t.Context(), dir, change)
		require.NoError(t, err)
		assert.Equal(t, after, gittest.Folder(t, dir.Path), "the next change leaves nothing behind")
	}
	assert.Contains(t, outcomes, false)
	assert.Contains(t, outcomes, true)
}

func TestKilledAtEveryWrite(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	interruptEverywhere(t, func(dir *confined.Dir, n int) error {
		cmd := exec.Command(self)
		cmd.Dir, cmd.Env = dir.Path, append(os.Environ(), killVariable+"="+strconv.Itoa(n))
		return cmd.Run()
	})
}

func updateOnFullDisk(t *testing.T, dir *confined.Dir, n int) error {
	defer func(was func() error) { beforeWrite = was }(beforeWrite)
	failAt(n, func() error { return syscall.ENOSPC })
	_, err := Update(t.Context(), dir, change)
	return err
}

func TestDiskFullAtEveryWrite(t *testing.T) {
	interruptEverywhere(t, func(dir *confined.Dir, n int) error { return updateOnFullDisk(t, dir, n) })
}

// committed returns a folder whose change was interrupted just after its commit.
func committed(t *testing.T) *confined.Dir {
	dir := open(t, before)
	for n := 0; !pending(dir, stagingFolder(dir)); n++ {
		require.ErrorIs(t, updateOnFullDisk(t, dir, n), syscall.ENOSPC)
	}
	return dir
}

func TestAFolderFromElsewhereIsRefusedUntouched(t *testing.T) {
	interrupted := committed(t)
	files := gittest.Folder(t, interrupted.Path)
	repo := gittest.New(t)
	repo.Commit(files)
	cloned := open(t, nil)
	gittest.Git(t, cloned.Path, "clone", "--quiet", repo.Dir, ".")

	// An archive also keeps the times of its files.
	unpacked := open(t, files)
	info, err := interrupted.Root.Stat(mutexFile)
	require.NoError(t, err)
	require.NoError(t, unpacked.Root.Chtimes(mutexFile, info.ModTime(), info.ModTime()))

	for _, dir := range []*confined.Dir{cloned, unpacked, open(t, files.Without(mutexFile)), open(t, gittest.Files{Folder + "/code.js": "x"})} {
		was := gittest.Folder(t, dir.Path)
		require.ErrorIs(t, Recover(t.Context(), dir), errForeign)
		_, err := Update(t.Context(), dir, change)
		require.ErrorIs(t, err, errForeign)
		assert.Equal(t, was, gittest.Folder(t, dir.Path))
	}
}

func TestRecoveryAfterARenameAndNewPermissions(t *testing.T) {
	dir, moved := committed(t), filepath.Join(t.TempDir(), "moved")
	require.NoError(t, errors.Join(dir.Root.Chmod(mutexFile, 0o666), dir.Close(), os.Rename(dir.Path, moved)))
	dir, err := confined.Open(moved)
	require.NoError(t, err)
	defer dir.Close()
	require.NoError(t, Recover(t.Context(), dir))
	assert.Equal(t, after, gittest.Folder(t, moved))
}

func TestRecoveryAppliesOnlyWhatWasStaged(t *testing.T) {
	dir := committed(t)
	require.NoError(t, dir.Root.WriteFile(stagedName(stagingFolder(dir), 3), []byte("other"), 0o666))
	require.ErrorContains(t, Recover(t.Context(), dir), "not what was staged for lock")
	assert.Equal(t, before, gittest.Folder(t, dir.Path).Without(Folder))
}

func TestRecoveryKeepsALaterEdit(t *testing.T) {
	dir := committed(t)
	require.NoError(t, dir.Root.WriteFile("lock", []byte("mine"), 0o666))
	require.ErrorContains(t, Recover(t.Context(), dir), "lock: edited since")
	assert.Equal(t, before.With(gittest.Files{"lock": "mine"}), gittest.Folder(t, dir.Path).Without(Folder))
}

func TestWritersTakeTurns(t *testing.T) {
	dir := open(t, gittest.Files{"a": "", "b": ""})
	const writers = 20
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			_, err := Update(t.Context(), dir, func() (Files, error) {
				a, errA := dir.ReadRaw("a")
				b, errB := dir.ReadRaw("b")
				return Files{"a": append(a, 'x'), "b": append(b, 'x')}, errors.Join(errA, errB)
			})
			assert.NoError(t, err)
		})
	}
	group.Wait()
	files := gittest.Folder(t, dir.Path)
	assert.Len(t, files["a"], writers)
	assert.Equal(t, gittest.Files{"a": files["a"], "b": files["a"]}, files)
}

func TestWhereNoWriteGoes(t *testing.T) {
	dir := open(t, gittest.Files{".git/config": "git's"})
	if err := dir.Root.Symlink(".git", "link"); err != nil {
		t.Skip("needs symbolic links")
	}
	for _, name := range []string{"../outside", ".git/config", "link/config", "link"} {
		_, err := Update(t.Context(), dir, func() (Files, error) { return Files{name: []byte("x"), "a": {}}, nil })
		require.ErrorContains(t, err, name)
		assert.False(t, dir.Exists("a"))
	}
}

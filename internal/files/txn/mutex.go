package txn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/progress"
)

const (
	mutexFile  = Folder + "/mutex"
	ignoreFile = Folder + "/.gitignore"
	ignoreAll  = "*\n"
)

// acquire takes the project's write lock, which dies with its process, and returns
// the folder to stage in. Releasing the lock removes [Folder], unless a plan is left there.
func acquire(ctx context.Context, dir *confined.Dir) (staging string, release func(), err error) {
	progress.Stepf(ctx, "waiting for another dshlock to finish writing")
	hadMutex := dir.Exists(mutexFile)
	var mutex *flock.Flock
	for mutex == nil {
		if mutex, err = tryAcquire(ctx, dir); err != nil {
			return "", nil, fmt.Errorf("nothing was changed: %w", err)
		}
	}
	if err := refuseForeign(dir); err != nil {
		if !hadMutex {
			removeMutex(dir, mutex)
		}
		return "", nil, errors.Join(err, mutex.Unlock())
	}
	if staging = stagingFolder(dir); staging == "" {
		return "", nil, errors.Join(fmt.Errorf("nothing was changed: %s cannot be read", mutexFile), mutex.Unlock())
	}
	progress.Stepf(ctx, "writing")
	release = func() { cleanUp(dir, staging, mutex) }
	if text, _ := dir.ReadRaw(ignoreFile); string(text) != ignoreAll {
		if err := write(dir, ignoreFile, []byte(ignoreAll)); err != nil {
			release()
			return "", nil, fmt.Errorf("nothing was changed: %w", err)
		}
	}
	return staging, release, nil
}

// tryAcquire returns nil if the last holder removed the lock file meanwhile.
func tryAcquire(ctx context.Context, dir *confined.Dir) (*flock.Flock, error) {
	if _, err := readTarget(dir, ignoreFile); err != nil {
		return nil, err
	}
	if info, err := dir.Root.Lstat(mutexFile); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; delete it", mutexFile)
	}
	if err := dir.Root.Mkdir(Folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	mutex := flock.New(filepath.Join(dir.Path, filepath.FromSlash(mutexFile)))
	if _, err := mutex.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		_ = dir.Root.Remove(Folder) // if it is empty
		return nil, err
	}
	held, err := mutex.Stat()
	if named, statErr := dir.Root.Stat(mutexFile); err != nil || statErr != nil || !os.SameFile(held, named) {
		return nil, errors.Join(err, mutex.Unlock())
	}
	return mutex, nil
}

// cleanUp does its best: whatever it leaves, the next change removes.
func cleanUp(dir *confined.Dir, staging string, mutex *flock.Flock) {
	if !pending(dir, staging) {
		_ = dir.Root.RemoveAll(staging)
	}
	if dir.Exists(staging) {
		_ = mutex.Unlock() // its file stays, to show that the staging folder was made here
		return
	}
	_ = dir.Root.Remove(ignoreFile)
	removeMutex(dir, mutex)
	_ = dir.Root.Remove(Folder)
}

// removeMutex releases the lock, and removes its file.
func removeMutex(dir *confined.Dir, mutex *flock.Flock) {
	// Unix must remove the file while it is held. Windows can only once nobody has it open.
	err := dir.Root.Remove(mutexFile)
	_ = mutex.Unlock()
	if err != nil {
		_ = os.Remove(mutex.Path())
	}
}

// errForeign is the cause of refusing a [Folder] that no write in this place has left.
var errForeign = errors.New("it came with a checkout or a copy, so none of it is applied; delete the folder, from git too, and repeat any command that was interrupted")

// stagingFolder returns the folder within [Folder] where a change is staged, or "" if there is no
// lock file. Its name is the lock file's number on the disk and the time it was made. Both outlast a
// crash and a rename of the project. Git carries neither, and no copy or archive carries the number.
func stagingFolder(dir *confined.Dir) string {
	info, err := dir.Root.Lstat(mutexFile)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	number, err := fileNumber(dir, mutexFile, info)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%s/%x-%x", Folder, number, info.ModTime().UnixNano())
}

// refuseForeign returns an error if [Folder] holds anything that a write in this place did not put there.
func refuseForeign(dir *confined.Dir) error {
	staging := stagingFolder(dir)
	for _, entry := range dir.ReadDir(Folder) {
		if name := path.Join(Folder, entry.Name()); name != mutexFile && name != ignoreFile && name != staging {
			return fmt.Errorf("%s: %w", filepath.Join(dir.Path, Folder), errForeign)
		}
	}
	return nil
}

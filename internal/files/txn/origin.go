package txn

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/dshlock/dshlock/internal/files/confined"
)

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

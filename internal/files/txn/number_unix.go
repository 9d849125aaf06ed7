//go:build unix

package txn

import (
	"io/fs"
	"syscall"

	"github.com/dshlock/dshlock/internal/files/confined"
)

// fileNumber returns a file's inode. The device's number is left out, as it may change at a restart.
func fileNumber(_ *confined.Dir, _ string, info fs.FileInfo) (uint64, error) {
	return info.Sys().(*syscall.Stat_t).Ino, nil
}

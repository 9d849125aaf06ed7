//go:build unix

package txn

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/dshlock/dshlock/internal/files/confined"
)

// fileNumber returns a file's inode. The device's number is left out, as it may change at a restart.
func fileNumber(_ *confined.Dir, _ string, info fs.FileInfo) (uint64, error) {
	return info.Sys().(*syscall.Stat_t).Ino, nil
}

// keepOwner gives a file the owner and the group of the one that it replaces, as far as this process may.
func keepOwner(dir *confined.Dir, name string, old fs.FileInfo) {
	stat := old.Sys().(*syscall.Stat_t)
	_ = dir.Root.Chown(name, int(stat.Uid), int(stat.Gid))
}

func canKeepOwner(info fs.FileInfo) bool {
	return os.Geteuid() == 0 || os.Geteuid() == int(info.Sys().(*syscall.Stat_t).Uid)
}

package txn

import (
	"io/fs"
	"syscall"

	"github.com/dshlock/dshlock/internal/files/confined"
)

// fileNumber returns a file's index on its volume.
func fileNumber(dir *confined.Dir, name string, _ fs.FileInfo) (uint64, error) {
	file, err := dir.Root.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	var info syscall.ByHandleFileInformation
	err = syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info)
	return uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow), err
}

// On Windows a new file takes the rights of its folder.
func keepOwner(*confined.Dir, string, fs.FileInfo) {}

func canKeepOwner(fs.FileInfo) bool { return true }

package dshclient

import (
	"os"
	"os/exec"
	"syscall"
)

// endWithParent has the Harness told to exit if this program dies without closing it.
func endWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}

// newPipe is [os.Pipe] outside the runtime's poller, which would wake for every write, read or not.
func newPipe() (r, w *os.File, err error) {
	var ends [2]int
	if err := syscall.Pipe2(ends[:], syscall.O_CLOEXEC); err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(ends[0]), "|0"), os.NewFile(uintptr(ends[1]), "|1"), nil
}

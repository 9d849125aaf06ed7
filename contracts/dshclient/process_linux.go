package dshclient

import (
	"os/exec"
	"syscall"
)

// endWithParent has the Harness told to exit if this program dies without closing it.
func endWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}

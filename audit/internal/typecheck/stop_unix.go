//go:build unix

package typecheck

import (
	"os/exec"
	"syscall"
)

// stopChildrenToo makes cancelling cmd end the processes that it started: TypeScript 7's tsc is a
// script that starts the real compiler.
func stopChildrenToo(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

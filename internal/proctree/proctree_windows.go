package proctree

import (
	"os"
	"os/exec"
	"strconv"
)

func isolate(*exec.Cmd) {}

// Terminate is [Kill]: Windows has no signal that asks a process to exit.
func Terminate(cmd *exec.Cmd) error { return Kill(cmd) }

// Kill ends a started command and its descendants. Those of a command that has
// been waited for cannot be found, as its id may be another's by now.
func Kill(cmd *exec.Cmd) error {
	if cmd.Process.WithHandle(func(uintptr) {}) != nil {
		return os.ErrProcessDone
	}
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() == nil {
		return nil
	}
	return cmd.Process.Kill()
}

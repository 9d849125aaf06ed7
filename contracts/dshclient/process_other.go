//go:build !linux

package dshclient

import (
	"os"
	"os/exec"
)

// endWithParent does nothing: only Linux signals a process when its parent dies.
func endWithParent(*exec.Cmd) {}

var newPipe = os.Pipe

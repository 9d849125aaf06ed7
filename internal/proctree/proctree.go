// Package proctree starts a program so that it can be ended together with the
// processes that it starts.
package proctree

import "os/exec"

// Start starts cmd as the root of a process tree. If cmd has a context, the
// end of that context kills the whole tree.
func Start(cmd *exec.Cmd) error {
	isolate(cmd)
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return Kill(cmd) }
	}
	return cmd.Start()
}

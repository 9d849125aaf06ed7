//go:build !unix

package typecheck

import "os/exec"

// stopChildrenToo has nothing to do here: Ctrl-C reaches every process of a Windows console.
func stopChildrenToo(*exec.Cmd) {}

// Dshlock pins, verifies and audits a project's commit of DeepSeek Harness.
//
// Run "dshlock help" for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/dshlock/dshlock/cmd/dshlock/internal/cli"
)

// version is set by the release build. Otherwise it is the module's.
var version string

func main() {
	// The ballast puts off the first garbage collections, which a short run spends
	// a tenth of its time on. It is never touched, so it takes no memory itself.
	ballast := make([]byte, 24<<20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	code := cli.Run(ctx, version, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(code)
}

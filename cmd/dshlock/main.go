// Dshlock pins, verifies and audits a project's commit of DeepSeek Harness.
//
// Run "dshlock help" for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/dshlock/dshlock/cmd/dshlock/internal/cli"
)

// version is set by the release build. Otherwise it is the module's.
var version string

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	code := cli.Run(ctx, version, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	os.Exit(code)
}

// Dshlock pins, verifies and audits a project's commit of DeepSeek Harness.
//
// Run "dshlock help" for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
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

// paceCollector lets the heap grow by a fixed room between garbage collections,
// or by half if that is more. By default a short run would spend a tenth of its
// time collecting, and a large one would take twice the memory that it uses.
// The heap may always grow to a size that it has had, which costs no more memory.
func paceCollector() {
	const (
		room         = 80 << 20
		smallestHeap = 4 << 20 // that the runtime reckons with
	)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var goal uint64
	var pace func(*[64]byte)
	pace = func(*[64]byte) {
		metrics.Read(live)
		used := max(smallestHeap, live[0].Value.Uint64())
		goal = max(goal, used+max(room, used/2))
		debug.SetGCPercent(int(100 * (goal - used) / used))
		runtime.SetFinalizer(new([64]byte), pace) // it runs right after the next collection, where a cleanup waits for the sweep
	}
	pace(nil)
}

// Prompt prints the length of one reply, and its own CPU seconds and peak kilobytes.
package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"syscall"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/baseline"
	"github.com/dshlock/dshlock/contracts/dshclient"
)

func main() {
	ctx := context.Background()
	h := must(dshclient.Start(ctx, contracts.MustParse(baseline.JSON), dshclient.Options{Command: os.Args[1]}))
	turn := must(must(h.NewSession(ctx)).Run(ctx, "hi"))
	h.Close()
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))[1]
	fmt.Println(len(turn.Text), float64(usage.Utime.Nano()+usage.Stime.Nano())/1e9, string(peak))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

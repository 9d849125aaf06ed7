// Bench times every dshlock command as a whole process, with an empty cache and
// a full one, and prints Markdown tables. Each run is paired with one of git
// reading the same objects, which is the least that any tool must do, so the
// ratios hold on any machine. It uses no network, and only reads the clone.
//
//	go run ./cmd/dshlock/internal/bench -harness CLONE [-tsc PATH] [-typescript DIR]
//	go run ./cmd/dshlock/internal/bench -scale
//
// The second form generates a Harness and a project of the usual size and of
// ten times that, and shows how time and memory grow.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
)

type options struct {
	harness, from, to string
	project, plugins  string
	dshlock           string
	tsc, typescript   string
	only              string
	others            map[string]string // by job
	runs              int
	scale, keep       bool
}

func main() {
	o := options{others: map[string]string{}}
	tsc, _ := exec.LookPath("tsc")
	flag.StringVar(&o.harness, "harness", "", "a `clone` of the Harness, with its release tags")
	flag.BoolVar(&o.scale, "scale", false, "measure generated input, at the usual size and at ten times that")
	flag.StringVar(&o.from, "from", "dsh-v0.1.0-rc.8", "the release `tag` to compare from")
	flag.StringVar(&o.to, "to", "dsh-v0.1.1-rc.2", "the release `tag` to read")
	flag.StringVar(&o.project, "project", "", "a real plugin's `folder`, for compat (default: a generated plugin)")
	flag.StringVar(&o.plugins, "plugins", "", "a `folder` of real plugins, to check in one run (default: the one plugin)")
	flag.StringVar(&o.dshlock, "dshlock", "", "the `program` to time (default: built from this checkout)")
	flag.StringVar(&o.tsc, "tsc", tsc, "the `compiler` that compat runs")
	flag.StringVar(&o.typescript, "typescript", "", "a node_modules `folder` with typescript 7, to do the same jobs")
	flag.StringVar(&o.only, "only", "", "time only the jobs whose name holds this `text`")
	flag.IntVar(&o.runs, "runs", 11, "how often to run each job; slow ones stop early")
	flag.BoolVar(&o.keep, "keep", false, "keep the temporary folder")
	flag.Func("other", "`JOB=COMMAND`: another tool that does a job, for sh; may be repeated", func(value string) error {
		name, command, ok := strings.Cut(value, "=")
		if o.others[name] = command; !ok {
			return errors.New("want JOB=COMMAND")
		}
		return nil
	})
	flag.Parse()
	if o.harness == "" && !o.scale || flag.NArg() > 0 || o.runs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out, log io.Writer) error {
	dir, err := os.MkdirTemp("", "dshlock-bench-")
	if err != nil {
		return err
	}
	if o.keep {
		fmt.Fprintln(log, "keeping", dir)
	} else {
		defer os.RemoveAll(dir)
	}
	if o.dshlock == "" {
		o.dshlock = filepath.Join(dir, "dshlock.exe")
		build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", o.dshlock, "github.com/dshlock/dshlock/cmd/dshlock")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if _, err := timed(build); err != nil {
			return err
		}
	}
	for _, path := range []*string{&o.harness, &o.project, &o.plugins, &o.dshlock, &o.tsc, &o.typescript} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	printMachine(ctx, out, o)
	if o.harness != "" {
		results, err := (&suite{options: o, dir: filepath.Join(dir, "real"), log: log}).run(ctx, smallPlugin, realPackages)
		if err != nil {
			return err
		}
		printResults(out, o, results)
		if err := runSessionLog(ctx, o, out); err != nil {
			return err
		}
	}
	if o.scale {
		return runScale(ctx, o, dir, out, log)
	}
	return nil
}

// runSessionLog runs the benchmark of the one library that has no command.
func runSessionLog(ctx context.Context, o options, out io.Writer) error {
	if name := "sessionlog"; !strings.Contains(name, o.only) {
		return nil
	}
	fmt.Fprintln(out)
	benchmark := exec.CommandContext(ctx, "go", "test", "-run=^$", "-bench=.", "github.com/dshlock/dshlock/contracts/sessionlog")
	benchmark.Stdout, benchmark.Stderr = out, out
	return benchmark.Run()
}

func runScale(ctx context.Context, o options, dir string, out, log io.Writer) error {
	sizes := []size{usual, usual.times(10)}
	var results [2][]result
	for i, size := range sizes {
		var err error
		if results[i], err = runGenerated(ctx, o, size, filepath.Join(dir, fmt.Sprint(size.packages)), log); err != nil {
			return err
		}
	}
	printGrowth(out, sizes, results[0], results[1])
	return nil
}

func runGenerated(ctx context.Context, o options, size size, dir string, log io.Writer) ([]result, error) {
	fmt.Fprintln(log, "generating", size)
	o.harness, o.from, o.to = filepath.Join(dir, "harness"), generatedTag(size.tags-2), generatedTag(size.tags-1)
	o.project, o.plugins, o.typescript, o.others = "", "", "", nil
	if err := generateHarness(ctx, o.harness, size); err != nil {
		return nil, err
	}
	return (&suite{options: o, dir: dir, log: log, generated: true}).run(ctx, size, generatedPackages(size))
}

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/dshlock/dshlock/internal/git/gitcmd"
)

func printMachine(ctx context.Context, out io.Writer, o options) {
	processor := ""
	info, _ := os.ReadFile("/proc/cpuinfo")
	if _, rest, ok := strings.Cut(string(info), "model name\t: "); ok {
		name, _, _ := strings.Cut(rest, "\n")
		processor = " of " + name
	}
	git, _ := gitcmd.Output(ctx, "", "version")
	fmt.Fprintf(out, "%s/%s, %d cores%s, %s, %s. Times are medians of up to %d runs; memory is the highest peak of any one process.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), processor, runtime.Version(), strings.TrimSpace(string(git)), o.runs)
}

func printResults(out io.Writer, o options, results []result) {
	fmt.Fprintf(out, "\nThe Harness at %s, compared with %s:\n\n", o.to, o.from)
	header(out, "Job", "Cold", "Warm", "Memory", "Git's floor", "× floor, cold", "× floor, warm", "Target", "TypeScript", "Other tool")
	for _, r := range results {
		cold, warm, git := r.cold.median(), r.warm.median(), r.git.median()
		rival := func(s samples) string {
			if len(s) == 0 {
				return ""
			}
			m := s.median()
			return fmt.Sprintf("%s (%s cold), %s", duration(m.time), ratio(m.time, cold.time), megabytes(m.memory))
		}
		row(out, r.label(), duration(cold.time), duration(warm.time), megabytes(r.memory()), duration(git.time),
			ratio(cold.time, git.time), ratio(warm.time, git.time), r.target, rival(r.typescript), rival(r.other))
	}
}

func printGrowth(out io.Writer, sizes []size, small, large []result) {
	fmt.Fprintf(out, "\nFrom %s, to %s:\n\n", sizes[0], sizes[1])
	header(out, "Job", "Cold", "Warm", "Memory", "Git's floor")
	growth := func(from, to, by string) string {
		if by == "" {
			return ""
		}
		return fmt.Sprintf("%s → %s (%s)", from, to, by)
	}
	times := func(from, to samples) string {
		a, b := from.median().time, to.median().time
		return growth(duration(a), duration(b), ratio(b, a))
	}
	for i, from := range small {
		to := large[i]
		memory := growth(megabytes(from.memory()), megabytes(to.memory()), ratio(to.memory(), from.memory()))
		row(out, from.label(), times(from.cold, to.cold), times(from.warm, to.warm), memory, times(from.git, to.git))
	}
}

func (r result) label() string {
	if r.skip != "" {
		return r.name + " (not run: " + r.skip + ")"
	}
	return r.name
}

func (r result) memory() int64 { return max(r.cold.median().memory, r.warm.median().memory) }

func header(out io.Writer, names ...string) {
	row(out, names...)
	fmt.Fprintln(out, strings.Repeat("|---", len(names))+"|")
}

func row(out io.Writer, cells ...string) { fmt.Fprintln(out, "|", strings.Join(cells, " | "), "|") }

func duration(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d < 20*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func megabytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}

func ratio[N ~int64](of, to N) string {
	if to == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f×", float64(of)/float64(to))
}

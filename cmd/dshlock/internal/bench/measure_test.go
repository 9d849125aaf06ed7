package bench

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/dshlock/dshlock/internal/git/gitcmd"
)

// A sample is one run of a process.
type sample struct {
	time time.Duration
	// memory is the peak resident size in bytes, of it or of its largest child.
	// It is 0 where the system does not tell.
	memory int64
}

type samples []sample

// median returns the middle time, and the most memory.
func (s samples) median() (m sample) {
	if len(s) > 0 {
		m.time = slices.SortedFunc(slices.Values(s), func(a, b sample) int { return cmp.Compare(a.time, b.time) })[len(s)/2].time
	}
	for _, run := range s {
		m.memory = max(m.memory, run.memory)
	}
	return m
}

// timed runs a command. An error holds the start of what it printed.
func timed(cmd *exec.Cmd) (sample, error) {
	output, err := os.CreateTemp("", "dshlock-bench-")
	if err != nil {
		return sample{}, err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output

	// On Linux a child starts with its parent's peak, so bring that down.
	debug.FreeOSMemory()
	if peak, err := os.OpenFile("/proc/self/clear_refs", os.O_WRONLY, 0); err == nil {
		fmt.Fprint(peak, 5)
		peak.Close()
	}
	start := time.Now()
	err = cmd.Run()
	took := sample{time.Since(start), peakMemory(cmd.ProcessState)}
	if err != nil {
		said, _ := io.ReadAll(io.NewSectionReader(output, 0, 4096))
		err = fmt.Errorf("%s: %w\n%s", cmd, err, said)
	}
	return took, err
}

// floor times git listing a commit and inflating the wanted files.
func floor(ctx context.Context, harness, ref string, wanted func(path string) bool) (sample, error) {
	list, inflate := gitcmd.Command(ctx, harness, "ls-tree", "-r", ref), gitcmd.Command(ctx, harness, "cat-file", "--batch")
	listed, err := list.StdoutPipe()
	if err != nil {
		return sample{}, err
	}
	input, err := inflate.StdinPipe()
	if err != nil {
		return sample{}, err
	}
	start := time.Now()
	if err := cmp.Or(list.Start(), inflate.Start()); err != nil {
		return sample{}, err
	}
	ids := bufio.NewWriter(input)
	for lines := bufio.NewScanner(listed); lines.Scan(); {
		if entry, file, _ := strings.Cut(lines.Text(), "\t"); wanted(file) {
			fmt.Fprintln(ids, entry[strings.LastIndexByte(entry, ' ')+1:])
		}
	}
	if err := cmp.Or(ids.Flush(), input.Close(), list.Wait(), inflate.Wait()); err != nil {
		return sample{}, fmt.Errorf("git cannot read %s in %s: %w", ref, harness, err)
	}
	return sample{time: time.Since(start)}, nil
}

func isCatalogInput(file string) bool {
	return strings.HasPrefix(file, "docs/") || path.Base(file) == "package.json"
}

func isSource(file string) bool {
	folder, _, ok := strings.Cut(file, "/src/")
	depth := strings.Count(folder, "/")
	return ok && (path.Ext(file) == ".ts" || path.Ext(file) == ".tsx") &&
		(strings.HasPrefix(folder, "packages/") && depth == 2 || strings.HasPrefix(folder, "vendor/") && depth == 1)
}

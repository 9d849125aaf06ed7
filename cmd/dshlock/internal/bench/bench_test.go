package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestEveryJobRuns keeps the jobs and the generated input in step with the
// command line. It judges no time.
func TestEveryJobRuns(t *testing.T) {
	o := options{dshlock: filepath.Join(t.TempDir(), "dshlock.exe"), runs: 1}
	_, err := timed(exec.CommandContext(t.Context(), "go", "build", "-o", o.dshlock, "../.."))
	require.NoError(t, err)
	results, err := runGenerated(t.Context(), o, size{packages: 4, tags: 2, files: 4, lockBytes: 2000}, t.TempDir(), t.Output())
	require.NoError(t, err)
	require.NotEmpty(t, results)
	for _, r := range results {
		assert.Equal(t, r.skip == "", len(r.cold) == 1 && len(r.warm) == 1, r.name)
	}
}

func TestTables(t *testing.T) {
	runs := func(times ...time.Duration) (s samples) {
		for _, took := range times {
			s = append(s, sample{took * time.Millisecond, int64(took) * 1e6})
		}
		return s
	}
	small := []result{{job: job{name: "scan", target: "2.5× cold"}, cold: runs(90, 40, 30), warm: runs(10), git: runs(20), other: runs(2000)}}
	large := []result{{cold: runs(360), warm: runs(20)}}
	var out strings.Builder
	printResults(&out, options{}, append(small, result{job: job{name: "compat", skip: "needs -tsc"}}))
	printGrowth(&out, []size{usual, usual.times(10)}, small, large)
	for _, want := range []string{
		"| scan | 40 ms | 10.0 ms | 90 MB | 20 ms | 2.00× | 0.50× | 2.5× cold |  | 2.00 s (50.00× cold), 2000 MB |",
		"| compat (not run: needs -tsc) |  |",
		"to 2500 packages, 40 tags, 5000 project files and a pnpm lock of 20 MB",
		"| scan | 40 ms → 360 ms (9.00×) | 10.0 ms → 20 ms (2.00×) | 90 MB → 360 MB (4.00×) |",
	} {
		assert.Contains(t, out.String(), want)
	}
}

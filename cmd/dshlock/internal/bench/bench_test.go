// Package bench times dshlock's commands as whole processes, with an empty cache and a full one.
// Each run is paired with one of git reading the same objects, which is the least that any tool
// must do, so the ratios hold on any machine. It uses no network, and only reads the clone.
//
//	DSHLOCK_TEST_HARNESS=CLONE go test ./cmd/dshlock/internal/bench -bench Harness -benchtime 11x
//	go test ./cmd/dshlock/internal/bench -bench Scale -benchtime 3x
//	go test ./cmd/dshlock/internal/bench -bench 'Growth|Bundle' -benchtime 3x -library FILE
package bench

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// Paths must be absolute.
var (
	from    = flag.String("from", "dsh-v0.1.0-rc.8", "the release `tag` to compare from")
	to      = flag.String("to", "dsh-v0.1.1-rc.2", "the release `tag` to read")
	project = flag.String("project", "", "a real project's `folder`, for verify and compat (default: a generated plugin)")
	plugins = flag.String("plugins", "", "a `folder` of real plugins, to check in one run (default: the one project)")
	library = flag.String("library", "", "a large JavaScript `file`, such as typescript.js, for a plugin to bundle")
	program = flag.String("dshlock", "", "the `program` to time (default: built from this checkout)")
	rival   = flag.String("rival", "", "a `command` for sh that does the same job, and is timed by turns with it")
)

// A job is one command line of dshlock, and the folder to run it in.
type job struct {
	name, dir string
	args      []string
	// floor selects the files that the job cannot do without.
	floor func(path string) bool
}

// A suite runs jobs on one Harness.
type suite struct {
	program, harness, from, to string
	// scratch holds the cache and the generated projects.
	scratch string
}

// BenchmarkHarness times each job on the real Harness.
func BenchmarkHarness(b *testing.B) {
	s := suite{build(b), gittest.Harness(b), *from, *to, b.TempDir()}
	s.benchmark(b, s.jobs(b, smallPlugin, realPackages))
}

// BenchmarkScale times each job on a generated Harness and project, of the usual size and of ten times that.
func BenchmarkScale(b *testing.B) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) {
			s, jobs := generated(b, usual.times(times))
			s.benchmark(b, jobs)
		})
	}
}

// TestEveryJobRuns keeps the jobs and the generated input in step with the command line. It judges no time.
func TestEveryJobRuns(t *testing.T) {
	s, jobs := generated(t, size{packages: 4, tags: 2, files: 4, lockBytes: 2000})
	for _, j := range jobs {
		_, err := timed(s.command(t, j))
		require.NoError(t, err, j.name)
		_, err = floor(t.Context(), s.harness, s.to, j.floor)
		require.NoError(t, err, j.name)
	}
}

func build(t testing.TB) string {
	if *program != "" {
		return *program
	}
	path := filepath.Join(t.TempDir(), "dshlock.exe")
	_, err := timed(exec.CommandContext(t.Context(), "go", "build", "-o", path, "../.."))
	require.NoError(t, err)
	return path
}

func generated(t testing.TB, size size) (suite, []job) {
	s := suite{build(t), t.TempDir(), generatedTag(size.tags - 2), generatedTag(size.tags - 1), t.TempDir()}
	require.NoError(t, generateHarness(t.Context(), s.harness, size))
	return s, s.jobs(t, size, generatedPackages(size))
}

// jobs generates a plugin of that size and a project with no code, and lists the jobs.
func (s suite) jobs(t testing.TB, plugin size, packages []harnessPackage) []job {
	reviewed := func(name string, size size) string {
		dir := filepath.Join(s.scratch, name)
		require.NoError(t, generatePlugin(dir, size, packages, strings.TrimPrefix(s.to, git.ReleasePrefix)))
		_, err := timed(s.command(t, job{dir: dir, args: []string{"review", "--from", s.from, "--no-types", "--by", "bench", "--yes"}}))
		require.NoError(t, err)
		return dir
	}
	empty, dir := reviewed("empty", size{}), cmp.Or(*project, reviewed("plugin", plugin))
	paths := []string{dir}
	if *plugins != "" {
		paths, _ = filepath.Glob(filepath.Join(*plugins, "*"))
	}
	compat := []string{"compat", "--from", s.from, "--to", s.to}
	jobs := []job{
		{"scan", empty, []string{"scan", s.to, "--format", "json"}, isCatalogInput},
		{"api-names", empty, []string{"api", s.to, "--names"}, isSource},
		{"verify-no-code", empty, []string{"verify"}, isCatalogInput},
		{"verify", dir, []string{"verify"}, isCatalogInput},
		{"compat-no-types", dir, slices.Concat(compat, []string{"--no-types"}), isSource},
		{"compat-paths", empty, slices.Concat(compat, []string{"--no-types"}, paths), isSource},
		{"matrix", dir, []string{"compat", "--matrix", "--no-types", "--from", s.from}, isSource},
	}
	if _, err := exec.LookPath("tsc"); err == nil {
		jobs = append(jobs, job{"compat-types", dir, compat, isSource})
	}
	return jobs
}

func (s suite) cache() string { return filepath.Join(s.scratch, "cache") }

func (s suite) command(t testing.TB, j job) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), s.program, j.args...)
	cmd.Dir = j.dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "DSH_") })
	cmd.Env = append(cmd.Env, "DSHLOCK_CACHE="+s.cache(), "DSH_HARNESS_ROOT="+s.harness)
	return cmd
}

// benchmark runs each job and its partners by turns, so that they share any noise, and reports their medians.
func (s suite) benchmark(b *testing.B, jobs []job) {
	for _, j := range jobs {
		b.Run(j.name, func(b *testing.B) {
			must := func(took sample, err error) sample {
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 { // a real project may break
					require.NoError(b, err)
				}
				return took
			}
			var gits, colds, warms, rivals samples
			for b.Loop() {
				require.NoError(b, os.RemoveAll(s.cache()))
				gits = append(gits, must(floor(b.Context(), s.harness, s.to, j.floor)))
				colds = append(colds, must(timed(s.command(b, j))))
				warms = append(warms, must(timed(s.command(b, j))))
				if *rival != "" {
					rivals = append(rivals, must(timed(exec.CommandContext(b.Context(), "sh", "-c", *rival))))
				}
			}
			b.ReportMetric(0, "ns/op") // it would be the sum of them all
			b.ReportMetric(float64(colds.median().memory)/1e6, "MB")
			for name, runs := range map[string]samples{"cold": colds, "warm": warms} {
				b.ReportMetric(runs.median().time.Seconds()*1000, name+"-ms")
				b.ReportMetric(runs.median().time.Seconds()/gits.median().time.Seconds(), name+"/floor")
				if len(rivals) > 0 {
					b.ReportMetric(runs.median().time.Seconds()/rivals.median().time.Seconds(), name+"/rival")
				}
			}
		})
	}
}

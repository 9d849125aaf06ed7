package main

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/dshlock/dshlock/audit/reviews"
)

// A job is one command line of dshlock.
type job struct {
	name string
	args []string
	// offline hides the Harness. writes undoes each run's changes to the project,
	// and keeps leaves those of the last for the jobs that follow.
	offline, writes, keeps bool
	// compares says that it may report breaks, and that -project applies.
	compares bool
	// prepare runs before each run, untimed.
	prepare func() error
	floor   func(path string) bool // the files that it cannot do without
	target  string
	// compiler has TypeScript do the same job.
	compiler func(context.Context) (sample, error)
	skip     string // why it cannot run
}

// jobs lists every command, in an order that takes a project from a pnpm lock
// to a promoted baseline.
func (s *suite) jobs(registry string) []job {
	var noTSC, noNPM, noTypes string
	if s.generated {
		noTypes = "needs the real Harness"
	}
	if s.tsc == "" {
		noTSC = "needs -tsc"
	}
	if _, err := exec.LookPath("npm"); err != nil {
		noNPM = "needs npm"
	}
	compat := func(flags ...string) []string {
		return append([]string{"compat", "--from", s.from, "--to", s.to}, flags...)
	}
	review := func(tag string) []string { return []string{"review", tag, "--from", s.from, "--by", "bench", "--yes"} }
	return []job{
		{name: "scan", args: []string{"scan", s.to, "--format", "json"}, floor: isCatalogInput, target: "1.5× cold"},
		{name: "api --names", args: []string{"api", s.to, "--names"}, floor: isSource, target: "2.5× cold", compiler: s.compilerExports},
		{name: "api", args: []string{"api", s.to}, floor: isSource},
		{name: "api NAME", args: []string{"api", s.to, "ctx.tools"}, floor: isSource},
		{name: "compat --no-types", args: compat("--no-types"), compares: true, floor: isSource, target: "3.5× cold, 0.75× warm"},
		{name: "compat", args: compat("--tsc", s.tsc), compares: true, target: "half of the compiler", compiler: s.compilerBreaks, skip: noTSC},
		{name: "compat --matrix --no-types", args: []string{"compat", "--matrix", "--no-types", "--from", s.from}, compares: true, floor: isSource},
		{name: "compat PATH...", args: compat(append([]string{"--no-types"}, s.pluginFolders()...)...), compares: true, floor: isSource},
		{name: "compat --fix", args: []string{"compat", "--from", s.to, "--to", s.from, "--no-types", "--fix"}, writes: true, floor: isSource},
		{name: "fetch", args: []string{"fetch", s.to}, offline: true},
		{args: review(s.from), keeps: true},
		{name: "review", args: review(s.to), writes: true, keeps: true},
		{name: "review --import", args: []string{"review", "--import", s.path(reviews.FileName), "--yes"}, writes: true, offline: true, prepare: s.moveReviewsOut},
		{name: "resolve (pnpm lock)", args: []string{"resolve"}, offline: true},
		{name: "verify (pnpm lock)", args: []string{"verify"}, floor: isCatalogInput},
		{name: "init", args: []string{"init"}, writes: true, keeps: true},
		{name: "resolve", args: []string{"resolve"}, offline: true, target: "15 ms"},
		{name: "verify (offline)", args: []string{"verify", "--no-source"}, offline: true, target: "15 ms"},
		{name: "verify", args: []string{"verify"}, floor: isCatalogInput, target: "2.25× cold, 0.75× warm"},
		{name: "generate", args: []string{"generate", "--out", "contract.go", "--package", "contract"}, offline: true, writes: true},
		{name: "generate --types", args: []string{"generate", "--out", "contract.go", "--package", "contract", "--types"}, writes: true, floor: isSource, target: "500 ms", skip: noTypes},
		{name: "explain", args: []string{"explain"}, offline: true},
		{name: "audit --no-types", args: []string{"audit", "--from", s.from, "--to", s.to, "--no-types"}, floor: isSource},
		{name: "switch", args: []string{"switch", s.from}, writes: true, floor: isCatalogInput},
		{name: "attest registry", args: []string{"attest", "registry", "--registry", registry}, writes: true, keeps: true, skip: noNPM},
		{name: "attest run", args: []string{"attest", "run", "--", "git", "version"}, writes: true, keeps: true, skip: noNPM},
		{name: "promote", args: []string{"promote"}, writes: true, skip: noNPM},
	}
}

// pluginFolders returns the projects to check in one run.
func (s *suite) pluginFolders() []string {
	if folders, _ := filepath.Glob(filepath.Join(s.plugins, "*")); s.plugins != "" {
		return folders
	}
	return []string{cmp.Or(s.project, s.path("plugin"))}
}

// moveReviewsOut makes the plugin's reviews another project's.
func (s *suite) moveReviewsOut() error {
	return os.Rename(s.path("plugin/"+reviews.FileName), s.path(reviews.FileName))
}

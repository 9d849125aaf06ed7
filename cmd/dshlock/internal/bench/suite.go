package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gitcmd"
)

// A suite runs every job on one Harness and one generated plugin.
type suite struct {
	options
	dir string
	log io.Writer
	// generated says that the Harness is made up, and has only services.
	generated bool
}

// A result is every run of one job, and of what it is paired with.
type result struct {
	job
	cold, warm, git, typescript, other samples
}

func (s *suite) path(name string) string { return filepath.Join(s.dir, name) }

func (s *suite) run(ctx context.Context, size size, packages []harnessPackage) ([]result, error) {
	if err := generatePlugin(s.path("plugin"), size, packages, strings.TrimPrefix(s.to, git.ReleasePrefix)); err != nil {
		return nil, err
	}
	if err := s.inPlugin(ctx, "init --quiet --template=", "add --all"); err != nil {
		return nil, err
	}
	server := httptest.NewServer(registry(s.path("plugin/baselines/edge/catalog.json")))
	defer server.Close()
	var results []result
	for _, j := range s.jobs(server.URL) {
		r, wanted := result{job: j}, j.name != "" && strings.Contains(j.name, s.only)
		var err error
		switch {
		case j.skip != "":
		case wanted:
			fmt.Fprintln(s.log, "timing", j.name)
			err = s.measure(ctx, &r)
		case j.keeps:
			_, err = s.once(ctx, j)
		}
		if err == nil && j.keeps {
			err = s.inPlugin(ctx, "add --all")
		}
		if err == nil && j.writes {
			err = s.undo(ctx)
		}
		if err != nil {
			return nil, err
		}
		if wanted {
			results = append(results, r)
		}
	}
	return results, nil
}

// inPlugin runs git commands in the plugin, whose index holds what was kept.
func (s *suite) inPlugin(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		if _, err := gitcmd.Output(ctx, s.path("plugin"), append([]string{"-c", "core.autocrlf=false"}, strings.Fields(command)...)...); err != nil {
			return err
		}
	}
	return nil
}

func (s *suite) undo(ctx context.Context) error {
	return s.inPlugin(ctx, "checkout-index --all --force --index", "clean --force -d --quiet")
}

// measure runs a job and its partners by turns, so that they share any noise.
func (s *suite) measure(ctx context.Context, r *result) error {
	const enough = 20 * time.Second
	var failure error
	add := func(to *samples, run func() (sample, error)) {
		if failure == nil {
			var took sample
			took, failure = run()
			*to = append(*to, took)
		}
	}
	defer os.RemoveAll(s.path("cache")) // or a later job would find what this one fetched
	for start := time.Now(); failure == nil && len(r.cold) < s.runs && (len(r.cold) < 3 || time.Since(start) < enough); {
		failure = os.RemoveAll(s.path("cache"))
		if r.floor != nil {
			add(&r.git, func() (sample, error) { return floor(ctx, s.harness, s.to, r.floor) })
		}
		add(&r.cold, func() (sample, error) { return s.once(ctx, r.job) })
		add(&r.warm, func() (sample, error) { return s.once(ctx, r.job) })
		if r.compiler != nil && s.typescript != "" {
			add(&r.typescript, func() (sample, error) { return r.compiler(ctx) })
		}
		if command, ok := s.others[r.name]; ok {
			add(&r.other, func() (sample, error) { return timed(exec.CommandContext(ctx, "sh", "-c", command)) })
		}
	}
	return failure
}

// once runs a job, which must end as it would for a user with a sound project.
func (s *suite) once(ctx context.Context, j job) (sample, error) {
	if j.writes {
		if err := s.undo(ctx); err != nil {
			return sample{}, err
		}
	}
	if j.prepare != nil {
		if err := j.prepare(); err != nil {
			return sample{}, err
		}
	}
	took, err := timed(s.command(ctx, j))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 && j.args[0] == "compat" {
		return took, nil
	}
	return took, err
}

func (s *suite) command(ctx context.Context, j job) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.dshlock, j.args...)
	if cmd.Dir = s.path("plugin"); j.compares {
		cmd.Dir = cmp.Or(s.project, cmd.Dir)
	}
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "DSH_") })
	cmd.Env = append(cmd.Env, "DSHLOCK_CACHE="+s.path("cache"),
		// What is fetched comes from the clone, and what npm asks from loopback.
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+s.harness+".insteadOf", "GIT_CONFIG_VALUE_0="+ledger.Repository,
		"npm_config_userconfig="+s.path("npmrc"), "npm_config_cache="+s.path("npm"), "npm_config_update_notifier=false", "npm_config_noproxy=127.0.0.1")
	if !j.offline {
		cmd.Env = append(cmd.Env, "DSH_HARNESS_ROOT="+s.harness)
	}
	return cmd
}

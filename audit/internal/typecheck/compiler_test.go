//go:build unix

package typecheck_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// script returns a stand-in for tsc that has a version, and otherwise runs body.
func script(version, body string) string {
	return "#!/bin/sh\nif [ $1 = --version ]; then echo Version " + version + "; exit; fi\n" + body + "\n"
}

func writeScript(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "tsc")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o777))
	return name
}

func TestTheProjectsCompilerIsNotRunUnasked(t *testing.T) {
	dir := newProject(t, gittest.Files{"a.ts": "", "node_modules/.bin/tsc": script("5.0.1", "")})
	bin, outside, links := filepath.Join(dir.Path, "node_modules", ".bin"), writeScript(t, script("6.0.2", "")), t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(bin, "tsc"), filepath.Join(links, "tsc")))
	require.NoError(t, os.Symlink(bin, filepath.Join(links, "bin")))
	t.Chdir(bin)
	for _, entry := range []string{bin, ".", "", "../.bin", links, filepath.Join(links, "bin")} {
		t.Setenv("PATH", entry+":/nowhere")
		_, err := typecheck.New(t.Context(), load(t, dir), nil, "")
		assert.ErrorIs(t, err, typecheck.ErrNoCompiler, entry)
		assert.ErrorContains(t, err, "the project could have put there", entry)

		t.Setenv("PATH", entry+":"+filepath.Dir(outside))
		checker, err := typecheck.New(t.Context(), load(t, dir), nil, "")
		require.NoError(t, err)
		assert.Equal(t, "6.0.2", checker.Version)
	}
	checker, err := typecheck.New(t.Context(), load(t, dir), nil, "./tsc")
	require.NoError(t, err)
	assert.Equal(t, "5.0.1", checker.Version)
}

func TestTheProjectsNodeIsNotRun(t *testing.T) {
	dir := newProject(t, gittest.Files{"a.ts": "", "node_modules/.bin/node": "#!/bin/sh\necho Version 5.0.1"})
	tsc := writeScript(t, "#!/usr/bin/env node\n")
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(tsc), "node"), []byte("#!/bin/sh\necho Version 6.0.2"), 0o777))
	t.Setenv("PATH", filepath.Join(dir.Path, "node_modules", ".bin")+":"+filepath.Dir(tsc))
	checker, err := typecheck.New(t.Context(), load(t, dir), nil, "")
	require.NoError(t, err)
	assert.Equal(t, "6.0.2", checker.Version)
}

func TestBrokenCompilersNeverPass(t *testing.T) {
	dir := newProject(t, gittest.Files{"a.ts": hostText})
	from, _ := surfaces(t)
	for want, text := range map[string]string{
		"version 5 or later is needed":         script("4.9.5", ""),
		"is not a working TypeScript compiler": "#!/bin/sh\necho hello",
		"any types: it printed nothing":        script("7.0.0", "exit 0"),
		`it printed "panic: nil"`:              script("7.0.0", "echo panic: nil >&2; exit 2"),
		"signal: killed":                       script("7.0.0", "kill -9 $$"),
	} {
		checker, err := typecheck.New(t.Context(), load(t, dir), nil, writeScript(t, text))
		if err == nil {
			_, err = checker.Check(t.Context(), from)
		}
		assert.ErrorContains(t, err, want)
	}
	_, err := typecheck.New(t.Context(), load(t, dir), nil, filepath.Join(t.TempDir(), "tsc"))
	assert.ErrorContains(t, err, "cannot run the TypeScript compiler")
}

func TestCancel(t *testing.T) {
	started := filepath.Join(t.TempDir(), "started")
	checker, err := typecheck.New(t.Context(), load(t, newProject(t, gittest.Files{"a.ts": ""})), nil, writeScript(t, script("7.0.0", "touch '"+started+"'; sleep 600")))
	require.NoError(t, err)
	from, _ := surfaces(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		assert.Eventually(t, func() bool { _, err := os.Stat(started); return err == nil }, time.Minute, 5*time.Millisecond)
	}()
	_, err = checker.Check(ctx, from)
	assert.ErrorIs(t, err, context.Canceled)
}

package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/lock/git/gitcmd"
)

//go:embed compiler.cjs
var compilerScript []byte

// compilerExports has the compiler list what every entry point exports.
func (s *suite) compilerExports(ctx context.Context) (sample, error) {
	return s.compile(ctx, []string{"exports"}, s.to)
}

// compilerBreaks has the compiler check the project against both releases.
func (s *suite) compilerBreaks(ctx context.Context) (sample, error) {
	return s.compile(ctx, []string{"breaks", cmp.Or(s.project, s.path("plugin"))}, s.from, s.to)
}

func (s *suite) compile(ctx context.Context, args []string, tags ...string) (sample, error) {
	script := s.path("compiler.cjs")
	if err := os.WriteFile(script, compilerScript, 0o600); err != nil {
		return sample{}, err
	}
	for _, tag := range tags {
		paths := filepath.Join(s.dir, "trees", tag, "paths.json")
		if !fileExists(paths) {
			if err := s.layOut(ctx, tag, paths); err != nil {
				return sample{}, fmt.Errorf("laying out %s: %w", tag, err)
			}
		}
		args = append(args, paths)
	}
	return timed(exec.CommandContext(ctx, "node", append([]string{script, s.typescript}, args...)...))
}

// layOut writes a release's packages beside the file paths, and in that file
// where each entry point is. The compiler is not charged for either.
func (s *suite) layOut(ctx context.Context, tag, paths string) error {
	dir := filepath.Dir(paths)
	restore := gitcmd.Command(ctx, s.harness, "--work-tree="+dir, "restore", "--source="+tag, "--", ":/packages", ":/vendor")
	restore.Env = append(restore.Env, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if _, err := timed(restore); err != nil {
		return err
	}
	api, err := s.command(ctx, job{args: []string{"api", tag, "--format", "json"}}).Output()
	var described struct {
		EntryPoints []struct {
			Specifier string `json:"specifier"`
			File      string `json:"file"`
		} `json:"entryPoints"`
	}
	if err := cmp.Or(err, json.Unmarshal(api, &described)); err != nil {
		return err
	}
	files := map[string][]string{}
	for _, entry := range described.EntryPoints {
		if file := filepath.Join(dir, entry.File); entry.File != "" && fileExists(file) {
			files[entry.Specifier] = []string{file}
		}
	}
	if len(files) == 0 {
		return errors.New("dshlock api names no entry point")
	}
	text, err := json.Marshal(files)
	return cmp.Or(err, os.WriteFile(paths, text, 0o600))
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/internal/git/gitcmd"
)

//go:embed exports.mjs
var exportsScript []byte

// compilerExports has the compiler list what every entry point exports. It is not charged for laying out the release.
func (s *suite) compilerExports(ctx context.Context) (sample, error) {
	config, _, err := s.layOut(ctx, s.to, "")
	if err = cmp.Or(err, os.WriteFile(s.path("exports.mjs"), exportsScript, 0o600)); err != nil {
		return sample{}, err
	}
	return timed(exec.CommandContext(ctx, "node", s.path("exports.mjs"), s.typescript, config))
}

// compilerBreaks lays out each release, and has the compiler check the project against it.
func (s *suite) compilerBreaks(ctx context.Context) (total sample, err error) {
	for _, tag := range []string{s.from, s.to} {
		config, extracting, err := s.layOut(ctx, tag, cmp.Or(s.project, s.path("plugin")))
		if err != nil {
			return total, err
		}
		checking, err := timed(exec.CommandContext(ctx, s.tsc, "--project", config))
		if _, found := errors.AsType[*exec.ExitError](err); err != nil && !found {
			return total, err
		}
		total = sample{total.time + extracting.time + checking.time, max(total.memory, checking.memory)}
	}
	return total, nil
}

// layOut writes a release's sources into an empty folder, and returns how long that took.
// Beside them goes the configuration for a project or, with none, for the entry points.
func (s *suite) layOut(ctx context.Context, tag, project string) (config string, took sample, err error) {
	dir := s.path("tree")
	if err := cmp.Or(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return "", took, err
	}
	restore := gitcmd.Command(ctx, s.harness, "--work-tree="+dir, "restore", "--source="+tag, "--", ":/packages/*/src/*", ":/vendor/*/src/*", ":/*package.json")
	restore.Env = append(restore.Env, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
	if took, err = timed(restore); err != nil {
		return "", took, err
	}
	list := s.command(ctx, job{args: []string{"api", tag, "--format", "json"}})
	list.Env = append(list.Env, "DSHLOCK_CACHE="+s.path("compiler-cache"))
	api, err := list.Output()
	var described struct {
		EntryPoints []struct {
			Specifier string `json:"specifier"`
			File      string `json:"file"`
		} `json:"entryPoints"`
	}
	if err := cmp.Or(err, json.Unmarshal(api, &described)); err != nil {
		return "", took, err
	}
	paths, files := map[string][]string{}, []string{}
	for _, entry := range described.EntryPoints {
		if file := filepath.Join(dir, entry.File); entry.File != "" && fileExists(file) {
			paths[entry.Specifier], files = []string{file}, append(files, file)
		}
	}
	if len(files) == 0 {
		return "", took, errors.New("dshlock api names no entry point")
	}
	settings := map[string]any{"files": files}
	if project != "" {
		settings = map[string]any{"include": []string{filepath.Join(project, "src")}}
	}
	settings["compilerOptions"] = map[string]any{
		"paths": paths, "types": []string{}, "module": "preserve", "target": "esnext", "jsx": "preserve",
		"strict": true, "skipLibCheck": true, "noEmit": true, "allowImportingTsExtensions": true,
	}
	text, err := json.Marshal(settings)
	config = filepath.Join(dir, "tsconfig.json")
	return config, took, cmp.Or(err, os.WriteFile(config, text, 0o600))
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

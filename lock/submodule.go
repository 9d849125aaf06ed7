package lock

import (
	"bytes"
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/textfile"
)

const gitmodules = ".gitmodules"

// readSubmodule reads the commit that git's index has for a submodule of the Harness.
func readSubmodule(ctx context.Context, dir *project.Dir) (*File, error) {
	if !dir.Exists(gitmodules) || project.GitRoot(dir.Path) == "" {
		return nil, nil
	}
	text, err := dir.ReadText(gitmodules)
	if err != nil {
		return nil, err
	}
	modules := config.New()
	if err := config.NewDecoder(bytes.NewReader(text)).Decode(modules); err != nil {
		return nil, textfile.Place{File: gitmodules, Line: textfile.ConflictLine(text)}.Errorf("%w", err)
	}
	for _, module := range modules.Section("submodule").Subsections {
		url := module.Option("url")
		folder, err := project.CleanName(module.Option("path"))
		if err != nil || !isHarness(url) && !isHarness(folder) && !holdsHarness(dir, folder) {
			continue
		}
		commit, err := dir.Gitlink(ctx, folder)
		if err != nil {
			return nil, err
		}
		if commit == "" {
			continue // it was removed, and its entry left behind
		}
		at := textfile.Place{File: gitmodules, Line: textfile.Index(text).At(bytes.Index(text, []byte(`"`+module.Name+`"`)))}
		if strings.HasPrefix(url, ".") {
			url = "" // it is relative to the project's own remote
		}
		return onePin(gitmodules, Submodule, &Pin{At: at, Commit: commit, Repository: url, Fallback: folder}), nil
	}
	return nil, nil
}

// holdsHarness recognizes a fork of another name by its root manifest.
func holdsHarness(dir *project.Dir, folder string) bool {
	text, _ := dir.ReadText(folder + "/package.json") // it may not be checked out
	manifest, _ := jsondoc.ParseLenient("", text)
	return manifest.Get("name").Str() == npm.HarnessRoot
}

package pinfiles

import (
	"bytes"
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

const gitmodules = ".gitmodules"

// readSubmodule reads the commit that git's index has for a submodule of the Harness.
func readSubmodule(ctx context.Context, dir *confined.Dir) (*lock.File, error) {
	if !dir.Exists(gitmodules) || confined.GitRoot(dir.Path) == "" {
		return nil, nil
	}
	text, err := dir.ReadText(gitmodules)
	if err != nil {
		return nil, err
	}
	modules := config.New()
	if err := config.NewDecoder(bytes.NewReader(text)).Decode(modules); err != nil {
		return nil, lock.Place{File: gitmodules, Line: textfile.ConflictLine(text)}.Errorf("%w", err)
	}
	for _, module := range modules.Section("submodule").Subsections {
		url := module.Option("url")
		folder, err := confined.CleanName(module.Option("path"))
		if err != nil || !git.NamesHarness(url) && !git.NamesHarness(folder) && !npm.IsHarness(dir, folder) {
			continue
		}
		commit, err := dir.Gitlink(ctx, folder)
		if err != nil {
			return nil, err
		}
		if commit == "" {
			continue // it was removed, and its entry left behind
		}
		at := lock.Place{File: gitmodules, Line: textfile.Index(text).At(bytes.Index(text, []byte(`"`+module.Name+`"`)))}
		if strings.HasPrefix(url, ".") {
			url = "" // it is relative to the project's own remote
		}
		return lock.NewFile(gitmodules, lock.Submodule, &lock.Pin{At: at, Commit: commit, Repository: url, Fallback: folder}), nil
	}
	return nil, nil
}

// HarnessSubmodule returns the folder of a project's submodule of the Harness, or "".
func HarnessSubmodule(ctx context.Context, dir *confined.Dir) string {
	if file, _ := readSubmodule(ctx, dir); file != nil {
		return file.Default.Fallback
	}
	return ""
}

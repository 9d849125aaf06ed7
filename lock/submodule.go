package lock

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
)

const gitmodules = ".gitmodules"

// ReadSubmodule reads the commit that git's index has for a submodule of the Harness.
func ReadSubmodule(ctx context.Context, dir *confined.Dir) (*File, error) {
	if !dir.Exists(gitmodules) || confined.GitRoot(dir.Path) == "" {
		return nil, nil
	}
	text, err := dir.ReadText(gitmodules)
	if err != nil {
		return nil, err
	}
	modules := config.New()
	if err := config.NewDecoder(bytes.NewReader(text)).Decode(modules); err != nil {
		return nil, Place{File: gitmodules, Line: textfile.ConflictLine(text)}.Errorf("%w", err)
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
		at := Place{File: gitmodules, Line: textfile.Index(text).At(bytes.Index(text, []byte(`"`+module.Name+`"`)))}
		if strings.HasPrefix(url, ".") {
			url = "" // it is relative to the project's own remote
		}
		return NewFile(gitmodules, Submodule, &Pin{At: at, Commit: commit, Repository: url, Fallback: folder}), nil
	}
	return nil, nil
}

// HarnessSubmodule returns the folder of a project's submodule of the Harness, or "".
func HarnessSubmodule(ctx context.Context, dir *confined.Dir) string {
	if file, _ := ReadSubmodule(ctx, dir); file != nil {
		return file.Default.Fallback
	}
	return ""
}

// Within reports whether a path is one of the folders, or lies in one.
func Within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") })
}

package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/dshlock/dshlock/lock/gitcmd"
)

// MaxFiles is the most files that a project may have.
const MaxFiles = 500_000

var errTooManyFiles = fmt.Errorf("the project has more than the limit of %d files; have git ignore what is not source", MaxFiles)

// Files lists the project's own files and symbolic links in byte order: those
// of [Dir.List] that are not under a node_modules folder. The list is made
// once; callers must not change it. A listed file may have been deleted.
func (d *Dir) Files(ctx context.Context) ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files == nil {
		files, err := d.list(ctx, "--exclude=node_modules/")
		if err != nil {
			return nil, err
		}
		d.files = slices.DeleteFunc(files, func(name string) bool {
			return strings.HasPrefix(name, "node_modules/") || strings.Contains(name, "/node_modules/")
		})
	}
	return d.files, nil
}

// List lists afresh, in byte order, what git tracks or does not ignore. A
// submodule is one name. Where git knows nothing of the folder, it lists what
// the folder's own .gitignore files leave, less node_modules.
func (d *Dir) List(ctx context.Context) ([]string, error) { return d.list(ctx) }

func (d *Dir) list(ctx context.Context, flags ...string) ([]string, error) {
	var files []string
	if GitRoot(d.Path) != "" {
		args := append([]string{"ls-files", "-z", "--cached", "--others", "--exclude-standard"}, flags...)
		out, err := gitcmd.Output(ctx, d.Path, args...)
		if err != nil && !errors.Is(err, exec.ErrNotFound) {
			return nil, fmt.Errorf("listing the files of %s: %w", d.Path, err)
		}
		files = gitcmd.Records(out)
		for i, name := range files {
			files[i] = strings.TrimSuffix(name, "/") // an untracked repository
		}
	}
	// No files: there is no repository, no git, or one that ignores this whole folder.
	if len(files) == 0 {
		if err := d.walk(ctx, ".", nil, &files); err != nil {
			return nil, err
		}
	}
	if len(files) > MaxFiles {
		return nil, errTooManyFiles
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (d *Dir) walk(ctx context.Context, dir string, ignored []gitignore.Pattern, files *[]string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := fs.ReadDir(d.Root.FS(), dir)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" && e.Type().IsRegular() }) {
		own, err := d.ignorePatterns(dir)
		if err != nil {
			return err
		}
		ignored = slices.Concat(ignored, own)
	}
	matcher := gitignore.NewMatcher(ignored)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case entry.Name() == ".git" || entry.Name() == "node_modules":
		case matcher.Match(strings.Split(name, "/"), entry.IsDir()):
		case entry.IsDir() && !d.Exists(name+"/.git"):
			if err := d.walk(ctx, name, ignored, files); err != nil {
				return err
			}
		case len(*files) == MaxFiles:
			return errTooManyFiles
		case entry.Type()&^(fs.ModeSymlink|fs.ModeDir) == 0:
			*files = append(*files, name)
		}
	}
	return nil
}

func (d *Dir) ignorePatterns(dir string) ([]gitignore.Pattern, error) {
	text, err := d.ReadText(path.Join(dir, ".gitignore"))
	if err != nil {
		return nil, err
	}
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	var patterns []gitignore.Pattern
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns, nil
}

// Forget drops the list that [Dir.Files] made, after files have changed.
func (d *Dir) Forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files = nil
}

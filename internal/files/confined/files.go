package confined

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"golang.org/x/mod/modfile"

	"github.com/dshlock/dshlock/internal/git/gitcmd"
	"github.com/dshlock/dshlock/internal/lists"
)

// MaxFiles is the most files that a project may have.
const MaxFiles = 500_000

var errTooManyFiles = fmt.Errorf("the project has more than the limit of %d files; have git ignore what is not source", MaxFiles)

// A Listing is what git tracks, or does not ignore, in a folder. Both lists are
// in byte order, and callers must not change them.
type Listing struct {
	// Files are the files and symbolic links. One may have been deleted.
	Files []string
	// Repositories are the submodules and the other repositories inside, whose files are not listed.
	Repositories []string
	// Gitlinks holds the commit that git's index has for each submodule, or "" for one with a merge conflict.
	Gitlinks map[string]string
}

// Listing lists the project, less node_modules folders and a checkout of dshlock. The list is made once.
func (d *Dir) Listing(ctx context.Context) (Listing, error) {
	d.listed.Lock()
	defer d.listed.Unlock()
	if d.listed.listing == nil {
		listing, err := d.ListNested(ctx, ".")
		if err != nil {
			return Listing{}, err
		}
		listing.Repositories = slices.DeleteFunc(listing.Repositories, d.IsDshlock)
		d.listed.listing = &listing
	}
	return *d.listed.listing, nil
}

// IsDshlock reports whether a folder holds dshlock's own source, as it does in a project that runs its action.
func (d *Dir) IsDshlock(folder string) bool {
	text, _ := d.ReadText(path.Join(folder, "go.mod"))
	return modfile.ModulePath(text) == "github.com/dshlock/dshlock"
}

// Files returns the files of [Dir.Listing].
func (d *Dir) Files(ctx context.Context) ([]string, error) {
	listing, err := d.Listing(ctx)
	return listing.Files, err
}

// ListNested is [Dir.Listing] for one of the repositories inside the project, with names from the project's root.
func (d *Dir) ListNested(ctx context.Context, folder string) (Listing, error) {
	listing, err := d.list(ctx, folder, "--exclude=node_modules/")
	return Listing{slices.DeleteFunc(listing.Files, isInstalled), slices.DeleteFunc(listing.Repositories, isInstalled), listing.Gitlinks}, err
}

func isInstalled(name string) bool { return strings.Contains("/"+name, "/node_modules/") }

// isNeverListed reports whether a part of a path is git's own, or holds installed packages.
func isNeverListed(part string) bool { return part == ".git" || part == "node_modules" }

// List lists afresh, in byte order, what git tracks or does not ignore. A
// submodule is one name. Where git knows nothing of the folder, it lists what
// the folder's own .gitignore files leave, less node_modules.
func (d *Dir) List(ctx context.Context) ([]string, error) {
	listing, err := d.list(ctx, ".")
	return slices.Sorted(slices.Values(slices.Concat(listing.Files, listing.Repositories))), err
}

func (d *Dir) list(ctx context.Context, folder string, flags ...string) (l Listing, err error) {
	l.Gitlinks = map[string]string{}
	if at := filepath.Join(d.Path, folder); d.Root != nil && GitRoot(at) != "" {
		// Each record is "? NAME", or a letter, then "MODE ID STAGE", a tab and NAME.
		args := append([]string{"ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"}, flags...)
		out, err := gitcmd.Output(ctx, at, args...)
		if err != nil && !errors.Is(err, exec.ErrNotFound) {
			return l, fmt.Errorf("listing the files of %s: %w", at, err)
		}
		for _, record := range gitcmd.Records(out) {
			name, entry := record[len("? "):], ""
			if record[0] != '?' {
				entry, name, _ = strings.Cut(name, "\t")
			}
			nested := strings.HasSuffix(name, "/")
			if rest, ok := strings.CutPrefix(entry, gitlinkMode+" "); ok {
				commit, stage, _ := strings.Cut(rest, " ")
				if nested = true; stage != "0" {
					commit = ""
				}
				l.Gitlinks[path.Join(folder, name)] = commit
			}
			if name = path.Join(folder, name); nested {
				l.Repositories = append(l.Repositories, name)
			} else {
				l.Files = append(l.Files, name)
			}
		}
	}
	// No files: there is no repository, no git, or one that ignores this whole folder.
	if len(l.Files)+len(l.Repositories) == 0 {
		if err := d.walk(ctx, folder, nil, &l); err != nil {
			return Listing{}, err
		}
	}
	if len(l.Files) > MaxFiles {
		return Listing{}, errTooManyFiles
	}
	slices.Sort(l.Files)
	return Listing{slices.Compact(l.Files), lists.SortedSet(l.Repositories), l.Gitlinks}, nil
}

func (d *Dir) walk(ctx context.Context, dir string, ignored []gitignore.Pattern, l *Listing) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := fs.ReadDir(d.files(), dir)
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
		case isNeverListed(entry.Name()):
		case matcher.Match(strings.Split(name, "/"), entry.IsDir()):
		case entry.IsDir() && d.Exists(name+"/.git"):
			l.Repositories = append(l.Repositories, name)
		case entry.IsDir():
			if err := d.walk(ctx, name, ignored, l); err != nil {
				return err
			}
		case len(l.Files) == MaxFiles:
			return errTooManyFiles
		case entry.Type()&^fs.ModeSymlink == 0:
			l.Files = append(l.Files, name)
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

// Forget drops the list that [Dir.Listing] made, after files have changed.
func (d *Dir) Forget() {
	d.listed.Lock()
	defer d.listed.Unlock()
	d.listed.listing = nil
}

// GitRoot returns the top of the git work tree that holds the absolute path,
// or "" if there is none.
func GitRoot(path string) string {
	for last := ""; path != last; last, path = path, filepath.Dir(path) {
		if _, err := os.Lstat(filepath.Join(path, ".git")); err == nil {
			return path
		}
	}
	return ""
}

// gitlinkMode is the mode of a submodule in git's index.
const gitlinkMode = "160000"

// Gitlink returns the commit that git's index has for the submodule in that
// folder, or "" if there is none.
func (d *Dir) Gitlink(ctx context.Context, folder string) (string, error) {
	listing, err := d.Listing(ctx)
	commit, listed := listing.Gitlinks[folder]
	if listed && commit == "" {
		err = fmt.Errorf("%s: the submodule has a merge conflict; resolve it", folder)
	}
	return commit, err
}

// Ignored returns those of the names, which need not exist, that git ignores.
func (d *Dir) Ignored(ctx context.Context, names []string) ([]string, error) {
	if GitRoot(d.Path) == "" {
		return nil, nil
	}
	cmd := gitcmd.Command(ctx, d.Path, "check-ignore", "-z", "--stdin")
	cmd.Stdin = bytes.NewBufferString(strings.Join(names, "\x00"))
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) { // 1 means none
		return nil, fmt.Errorf("git check-ignore: %w", err)
	}
	return gitcmd.Records(out), nil
}

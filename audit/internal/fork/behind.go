package fork

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
)

// changesBehind lists what changed in a package, and marks the files from which
// the targets are built. With no targets, that is all of them.
func (p Patches) changesBehind(ctx context.Context, name string, targets []string) (report.Patch, error) {
	old, _ := p.From.Package(name)
	now, status := p.To.Package(name)
	patch := report.Patch{Package: name, Edits: targets, Gone: status.Absent()}
	if patch.Gone {
		return patch, nil
	} else if now == nil {
		return patch, errors.New(status.Reason)
	}
	patch.Folder = now.Dir
	// Each side's root is the package's folder, so that one that moved is still compared with itself.
	before, after := &git.Commit{ID: p.From.Commit.ID, Tree: old.Tree, Repo: p.From.Commit.Repo}, &git.Commit{ID: p.To.Commit.ID, Tree: now.Tree, Repo: p.To.Commit.Repo}
	changes, err := git.Diff(ctx, before, after, "")
	if err != nil {
		return patch, err
	}
	behind, all := sourcesOf(p.From, old, targets)
	later, _ := sourcesOf(p.To, now, targets)
	maps.Copy(behind, later)
	for _, c := range changes {
		if !behind[c.Path] && !isBuiltFrom(c.Path) {
			continue
		}
		change, err := measure(before, after, c)
		if err != nil {
			return patch, err
		}
		if onlyVersion := c.Path == npm.ManifestFile && change.Added == 1 && change.Removed == 1; onlyVersion && !behind[c.Path] {
			continue
		}
		patch.Sources = append(patch.Sources, report.PatchSource{Path: c.Path, FileChange: change, Behind: behind[c.Path] || all})
	}
	if reason := cmp.Or(p.From.Unreadable(), p.To.Unreadable()); !reason.IsZero() {
		return patch, diag.NewError("%s", reason)
	}
	return patch, ctx.Err()
}

// isBuiltFrom reports whether a file of a package has a part in what it does.
func isBuiltFrom(name string) bool {
	isDoc := path.Ext(name) == ".md" && !strings.Contains(name, "/") || strings.HasSuffix(name, ".i18n.yaml")
	return !project.IsTest(name) && !isDoc && !strings.HasPrefix(name, "tsconfig")
}

// sourcesOf returns the files of a package from which the targets are built.
// A bundle is made of an entry point and all that it imports from the package.
// For a target whose source is not found, such as a chunk, it may be any file.
func sourcesOf(r *resolve.Release, pkg *harness.Package, targets []string) (sources map[string]bool, unknown bool) {
	find := func(name string) string {
		candidates := append(ts.Candidates(name), name)
		if i := slices.IndexFunc(candidates, func(c string) bool {
			entry, err := r.Commit.Entry(path.Join(pkg.Dir, c))
			return err == nil && entry.Mode.IsRegular()
		}); i >= 0 {
			return candidates[i]
		}
		return ""
	}
	sources, unknown = map[string]bool{}, len(targets) == 0
	var bundled []string
	for _, target := range targets {
		source := cmp.Or(find(unbuilt(target)), find(target))
		switch {
		case source == "":
			unknown = true
		case ts.IsDeclarations(target) || !ts.IsCode(source):
			sources[source] = true
		default:
			bundled = append(bundled, source)
		}
	}
	for seen := map[string]bool{}; len(bundled) > 0; bundled = bundled[1:] {
		source := bundled[0]
		if source == "" || seen[source] {
			continue
		}
		if seen[source], sources[source] = true, true; !ts.IsCode(source) {
			continue
		}
		if module := r.Modules([]string{path.Join(pkg.Dir, source)})[0]; module != nil {
			for _, imported := range module.Imports {
				if strings.HasPrefix(imported.From, ".") && !imported.TypeOnly {
					bundled = append(bundled, find(path.Join(path.Dir(source), imported.From)))
				}
			}
		}
	}
	return sources, unknown
}

// unbuilt returns the path, with no extension, of the source that a built file is named after.
func unbuilt(target string) string {
	for _, out := range tsconfig.CustomaryOutputs() {
		if rest, ok := strings.CutPrefix(target, out.To+"/"); ok {
			return path.Join(out.From, strings.TrimSuffix(strings.TrimSuffix(rest, path.Ext(rest)), ".d"))
		}
	}
	return target
}

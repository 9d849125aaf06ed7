package fork

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/lock/files/cache"
)

var codePatchOutdated = diag.Dependencies.Declare("patch-outdated",
	"The project patches a package of the Harness that the move changes or removes.",
	"A patch edits built files, which no commit has. The finding names the sources from which those files are",
	"built, where they changed. A package manager ties a patch to one version, so even that of a package which",
	"changes only in version must be moved.")

// Patches are a project's patches, and the move that they must follow.
type Patches struct {
	Tree *npm.Tree
	// Files are the project's.
	Files    textfile.Files
	From, To *resolve.Release
	// Version is that of the release To.
	Version string
	Cache   *cache.Cache
}

// AddTo adds the check "patches" to a report, unless there is no patch left to
// move, and returns what changed behind each.
func (p Patches) AddTo(ctx context.Context, r *report.Report) []report.Patch {
	patches := slices.DeleteFunc(slices.Clone(p.Tree.Patches), p.isMoved)
	if len(patches) == 0 {
		return nil
	}
	list, err := parallel.Map(ctx, patches, func(patch npm.Patch) (report.Patch, error) { return p.follow(ctx, patch) })
	if err != nil {
		diag.Skipf(r, "patches", "the patches could not be compared with the move: %v", err)
		return nil
	}
	var findings []diag.Finding
	for i, followed := range list {
		findings = append(findings, p.finding(patches[i].At, followed))
	}
	diag.Check(r, "patches", findings...)
	return list
}

// isMoved reports whether a patch is for the new release already, by its name or by the lockfile.
func (p Patches) isMoved(patch npm.Patch) bool {
	if old, _ := p.From.Package(patch.Package); old == nil {
		return true // it was not made for the earlier commit, or is not of the Harness's workspace
	} else if old.Version == p.Version {
		return false // the version cannot tell the two commits apart
	}
	_, rest, named := strings.Cut(path.Base(patch.File), p.Version)
	return named && strings.Trim(rest[:min(1, len(rest))], "0123456789") != "" ||
		slices.ContainsFunc(p.Tree.Locked(), func(c npm.Copy) bool {
			return c.Name == patch.Package && c.Origin == patch.Origin && c.Version == p.Version
		})
}

func (p Patches) follow(ctx context.Context, patch npm.Patch) (report.Patch, error) {
	var targets []string
	if patch.Origin == npm.Patched {
		text, err := p.Files.ReadText(patch.File)
		if err != nil {
			return report.Patch{}, err
		}
		targets = targetsOf(string(text), patch.Package)
	}
	key := cache.NewKey("patch", append([]string{p.From.Commit.Tree.String(), p.To.Commit.Tree.String(), patch.Package}, targets...)...)
	followed, err := cache.Memo(p.Cache, key, func() (report.Patch, error) { return p.changesBehind(ctx, patch.Package, targets) })
	followed.File = patch.File
	return followed, err
}

// targetsOf returns the files that a patch edits, from the folder of its package.
func targetsOf(patch, pkg string) (targets []string) {
	previous := ""
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(previous, "--- ") && strings.HasPrefix(line, "+++ ") {
			for _, header := range []string{previous, line} {
				name, _, _ := strings.Cut(strings.TrimSpace(header[4:]), "\t")
				name = strings.Trim(name, `"`)
				if _, inside, ok := strings.Cut(name, "node_modules/"+pkg+"/"); ok {
					targets = append(targets, inside)
				} else if _, inside, _ = strings.Cut(name, "/"); name != "/dev/null" {
					targets = append(targets, inside)
				}
			}
		}
		previous = line
	}
	return lists.SortedSet(targets)
}

func (p Patches) finding(at textfile.Place, patch report.Patch) diag.Finding {
	behind := lists.Filter(patch.Sources, func(s report.PatchSource) bool { return s.Behind })
	edits := cmp.Or(diag.Some(patch.Edits, 3), "the package")
	switch {
	case patch.Gone:
		return diag.Warningf(codePatchOutdated, at, "this patch is of %s, which is gone in %s", patch.Package, p.To.Name).
			Fixf("drop the patch, or make it again for the package that took over")
	case patch.Sources == nil:
		return diag.Warningf(codePatchOutdated, at, "%s, which this patches, changes only in version in %s", patch.Package, p.To.Name).
			Fixf("apply the same patch to %s", p.Version)
	}
	f := diag.Warningf(codePatchOutdated, at, "%s, which this patches, has changes to %s in %s", patch.Package, total(patch.Sources), p.To.Name)
	if behind == nil {
		return f.With("no source of "+edits+" is among them").Fixf("apply the same patch to %s, and test it", p.Version)
	}
	slices.SortStableFunc(behind, func(a, b report.PatchSource) int { return b.Added + b.Removed - a.Added - a.Removed })
	files := lists.Map(behind, func(s report.PatchSource) string { return fmt.Sprintf("%s (%s)", s.Path, s.FileChange) })
	return f.With(fmt.Sprintf("behind %s: %s", edits, total(behind)), "in "+patch.Folder+": "+diag.Some(files, 3)).
		Fixf("make the patch again for %s, after reading those changes", p.Version)
}

func total(sources []report.PatchSource) string {
	var sum report.FileChange
	for _, source := range sources {
		sum.Added, sum.Removed = sum.Added+source.Added, sum.Removed+source.Removed
	}
	return fmt.Sprintf("%s (%s)", diag.Counted(len(sources), "file"), sum)
}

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
		return lists.Find(append(ts.Candidates(name), name), func(candidate string) bool {
			entry, err := r.Commit.Entry(path.Join(pkg.Dir, candidate))
			return err == nil && entry.Mode.IsRegular()
		})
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

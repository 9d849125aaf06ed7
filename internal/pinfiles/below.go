package pinfiles

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

// isFixture reports whether a folder is, by convention, data for tests.
func isFixture(folder string) bool {
	return slices.ContainsFunc(strings.Split(folder, "/"), func(part string) bool {
		return slices.Contains([]string{"fixtures", "__fixtures__", "__mocks__", "testdata"}, part)
	})
}

// Within reports whether a path is one of the folders, or lies in one.
func Within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") })
}

// foldersWith returns the folders below the root that hold a file with one of
// those names, each before the folders in it. Fixtures are left out.
func (p *Project) foldersWith(ctx context.Context, names ...string) ([]string, error) {
	files, err := p.Dir.Files(ctx)
	var folders []string
	for _, file := range files {
		for _, name := range names {
			if folder, ok := strings.CutSuffix(file, name); ok && strings.HasSuffix(folder, "/") && !isFixture(folder) {
				folders = append(folders, path.Clean(folder))
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders), err
}

// Vendored returns the folders in which the project keeps a copy of the Harness's files.
func (p *Project) Vendored(ctx context.Context) ([]string, error) {
	folders, err := p.foldersWith(ctx, npm.ManifestFile)
	var copies []string
	for _, folder := range folders {
		if !Within(folder, copies...) && npm.IsHarness(p.Dir, folder) {
			copies = append(copies, folder)
		}
	}
	return copies, err
}

// IsDshlock reports whether a folder holds dshlock's own repository, which a workflow may check out to run the action.
func IsDshlock(dir *confined.Dir, folder string) bool {
	text, _ := dir.ReadText(path.Join(folder, "go.mod"))
	return modfile.ModulePath(text) == "github.com/dshlock/dshlock"
}

// A Nested is a folder below a project that has a pin of its own.
type Nested struct {
	Folder string
	*Project
}

// Nested reads the outermost folders below the root that have a pin of their own. It leaves
// out fixtures, copies of the Harness, and workspace members that are pinned only by their
// packages. The caller closes each one's Dir, even after an error.
func (p *Project) Nested(ctx context.Context) (nested []Nested, err error) {
	documents := []string{lock.FileName, lock.UpstreamFile, lock.VendoredFile, lock.SourceFile}
	folders, err := p.foldersWith(ctx, slices.Concat(npm.LockfileNames(), []string{npm.ManifestFile, pyproject, "requirements.txt"}, documents)...)
	if err != nil {
		return nil, err
	}
	tree, err := p.Tree(ctx)
	if err != nil {
		return nil, err
	}
	listing, _ := p.Dir.Listing(ctx) // it was just made
	folders = slices.Concat(folders, slices.DeleteFunc(slices.Clone(listing.Repositories), isFixture))
	slices.Sort(folders)
	taken := []string{HarnessSubmodule(ctx, p.Dir)}
	for _, folder := range folders {
		hasDocument := slices.ContainsFunc(documents, func(name string) bool { return p.Dir.Exists(path.Join(folder, name)) })
		if Within(folder, taken...) || !p.Dir.Exists(folder) || tree.HasMember(folder) && !hasDocument {
			continue
		}
		if npm.IsHarness(p.Dir, folder) || IsDshlock(p.Dir, folder) {
			taken = append(taken, folder)
			continue
		}
		inner, err := p.readBelow(ctx, folder, tree.HasMember(folder))
		if err != nil {
			return nested, textfile.Place{File: folder}.Errorf("%w", err)
		} else if inner != nil {
			nested, taken = append(nested, Nested{folder, inner}), append(taken, folder)
		}
	}
	return nested, nil
}

// readBelow returns nil for a folder that is no project of its own.
func (p *Project) readBelow(ctx context.Context, folder string, member bool) (*Project, error) {
	dir, err := confined.Open(filepath.Join(p.Dir.Path, folder))
	if err != nil {
		return nil, err
	}
	inner, err := Read(ctx, dir)
	if err == nil && inner.File == nil {
		err = inner.tree.Unreadable
	}
	if err != nil || inner.File == nil || member && inner.File.Kind == lock.Packages {
		_ = dir.Close()
		return nil, err
	}
	return inner, nil
}

// Package pinfiles finds the project that a folder belongs to, and reads its pins from
// whichever files hold them, in the order of precedence that package lock gives.
package pinfiles

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/programs"
	"github.com/dshlock/dshlock/lock"
)

// A Project is a folder and its pins.
type Project struct {
	Dir *confined.Dir
	// File is the pin file that takes precedence, or nil if there is none.
	File *lock.File

	// files are the pin files that have been read, and next is the first name in precedence that has not.
	files []*lock.File
	next  int
	tree  *npm.Tree
}

// precedence lists the places that may hold a pin. The last two stand for their lockfiles and requirements too.
var precedence = []string{lock.FileName, lock.UpstreamFile, lock.VendoredFile, gitmodules, lock.SourceFile, npm.ManifestFile, pyproject}

// Read reads the pin file that takes precedence in dir.
func Read(ctx context.Context, dir *confined.Dir) (*Project, error) {
	p := &Project{Dir: dir}
	for len(p.files) == 0 && p.next < len(precedence) {
		if err := p.readNext(ctx); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Others reads the project's remaining pin files, in order of precedence.
func (p *Project) Others(ctx context.Context) ([]*lock.File, error) {
	for p.next < len(precedence) {
		if err := p.readNext(ctx); err != nil {
			return nil, err
		}
	}
	return p.files[min(1, len(p.files)):], nil
}

// readNext adds the pin files of the next place in precedence.
func (p *Project) readNext(ctx context.Context) (err error) {
	var file *lock.File
	switch name := precedence[p.next]; {
	case name == npm.ManifestFile:
		if _, err = p.Tree(ctx); err == nil {
			p.files = append(p.files, packagePins(p.tree)...)
		}
	case name == pyproject:
		var files []*lock.File
		files, err = pythonPins(p.Dir)
		p.files = append(p.files, files...)
	case name == gitmodules:
		file, err = readSubmodule(ctx, p.Dir)
	case p.Dir.Exists(name):
		var text []byte
		if text, err = p.Dir.ReadText(name); err == nil {
			file, err = lock.ParseNamed(name, text)
		}
	}
	if err != nil {
		return err
	}
	if file != nil {
		p.files = append(p.files, file)
	}
	p.File, p.next = cmp.Or(p.files...), p.next+1
	return nil
}

// Submodule returns the pin of the project's submodule of the Harness, or nil
// if it has none that can be read.
func (p *Project) Submodule(ctx context.Context) *lock.Pin {
	if file, _ := readSubmodule(ctx, p.Dir); file != nil {
		return file.Default
	}
	return nil
}

// Tree returns the project's npm packages: its manifests, workspace and lockfiles.
func (p *Project) Tree(ctx context.Context) (*npm.Tree, error) {
	if p.tree == nil {
		tree, err := npm.Read(ctx, p.Dir)
		if err != nil {
			return nil, err
		}
		p.tree = tree
	}
	return p.tree, nil
}

// Options adjust [Find].
type Options struct {
	// Unpinned lets a folder with a package.json and no pin be a project.
	Unpinned bool
	// Prepare, if it is not nil, is called on each folder before it is read.
	Prepare func(*confined.Dir) error
}

// Find reads the project that a folder, whose path is absolute and has no links, belongs to: the nearest
// folder at or above it that holds a pin, within the enclosing git repository.
// A package whose only pin is its own package.json belongs to the workspace
// that lists it. Where there is no pin, the project is the folder itself.
//
// The caller closes the project's Dir.
func Find(ctx context.Context, path string, options Options) (*Project, error) {
	found, err := readFolder(ctx, path, options.Prepare)
	if err != nil {
		return nil, err
	}
	top := confined.GitRoot(path)
	for path != top && path != filepath.Dir(path) && (found.File == nil || found.File.Name == npm.ManifestFile) {
		path = filepath.Dir(path)
		above, err := readFolder(ctx, path, options.Prepare)
		if errors.Is(err, fs.ErrPermission) && top == "" {
			break // it is somebody else's folder
		} else if err != nil {
			_ = found.Dir.Close()
			return nil, err
		}
		standsAlone := found.File != nil || options.Unpinned && found.Dir.Exists(npm.ManifestFile)
		if above.File != nil && (!standsAlone || above.lists(ctx, found)) {
			found, above = above, found
		}
		_ = above.Dir.Close()
	}
	if found.File != nil || found.Dir.Exists(npm.ManifestFile) {
		programs.Distrust(found.Dir.Path)
	}
	return found, nil
}

func readFolder(ctx context.Context, path string, prepare func(*confined.Dir) error) (p *Project, err error) {
	dir, err := confined.Open(path)
	if err != nil {
		return nil, err
	}
	if prepare != nil {
		err = prepare(dir)
	}
	if err == nil {
		p, err = Read(ctx, dir)
	}
	if err != nil {
		_ = dir.Close()
	}
	return p, err
}

// lists reports whether member is a package of p's workspace.
func (p *Project) lists(ctx context.Context, member *Project) bool {
	folder, _ := filepath.Rel(p.Dir.Path, member.Dir.Path) // p lies above member
	tree, err := p.Tree(ctx)
	return err == nil && tree.HasMember(filepath.ToSlash(folder))
}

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
	return lists.SortedSet(folders), err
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
		if npm.IsHarness(p.Dir, folder) || p.Dir.IsDshlock(folder) {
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

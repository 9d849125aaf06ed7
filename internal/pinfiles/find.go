// Package pinfiles finds the project that a folder belongs to, and reads its pins from
// whichever files hold them, in the order of precedence that package lock gives.
package pinfiles

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/programs"
	"github.com/dshlock/dshlock/lock"
)

// A Project is a folder and its pins.
type Project struct {
	Dir *confined.Dir
	// File is the pin file that takes precedence, or nil if there is none.
	File *lock.File

	others []*lock.File
	// next is the first of the readers that has not run.
	next int
	tree *npm.Tree
	// submodule is nil until it is looked for, and then holds the answer.
	submodule func() (*lock.File, error)
}

// A reader returns the pin files of one kind that a project has.
type reader func(context.Context, *Project) ([]*lock.File, error)

func readers() []reader {
	return []reader{
		document(lock.FileName), document(lock.UpstreamFile), document(lock.VendoredFile),
		func(ctx context.Context, p *Project) ([]*lock.File, error) { return listed(p.readSubmodule(ctx)) },
		document(lock.SourceFile),
		func(ctx context.Context, p *Project) ([]*lock.File, error) {
			tree, err := p.Tree(ctx)
			if err != nil {
				return nil, err
			}
			return packagePins(tree), nil
		},
	}
}

func document(name string) reader {
	return func(_ context.Context, p *Project) ([]*lock.File, error) {
		if !p.Dir.Exists(name) {
			return nil, nil
		}
		text, err := p.Dir.ReadText(name)
		if err != nil {
			return nil, err
		}
		return listed(lock.ParseNamed(name, text))
	}
}

func listed(file *lock.File, err error) ([]*lock.File, error) {
	if file == nil || err != nil {
		return nil, err
	}
	return []*lock.File{file}, nil
}

// Read reads the pin file that takes precedence in dir.
func Read(ctx context.Context, dir *confined.Dir) (*Project, error) {
	p := &Project{Dir: dir}
	for all := readers(); p.File == nil && p.next < len(all); p.next++ {
		files, err := all[p.next](ctx, p)
		if err != nil {
			return nil, err
		}
		if len(files) > 0 {
			p.File, p.others = files[0], files[1:]
		}
	}
	return p, nil
}

// Others reads the project's remaining pin files, in order of precedence.
func (p *Project) Others(ctx context.Context) ([]*lock.File, error) {
	for all := readers(); p.next < len(all); p.next++ {
		files, err := all[p.next](ctx, p)
		if err != nil {
			return nil, err
		}
		p.others = append(p.others, files...)
	}
	return p.others, nil
}

func (p *Project) readSubmodule(ctx context.Context) (*lock.File, error) {
	if p.submodule == nil {
		file, err := readSubmodule(ctx, p.Dir)
		p.submodule = func() (*lock.File, error) { return file, err }
	}
	return p.submodule()
}

// Submodule returns the pin of the project's submodule of the Harness, or nil
// if it has none that can be read.
func (p *Project) Submodule(ctx context.Context) *lock.Pin {
	if file, _ := p.readSubmodule(ctx); file != nil {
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

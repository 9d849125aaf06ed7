package confined

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"testing/fstest"
)

// InMemory returns a folder that holds those files and is not on disk, so it can
// only be read. The absolute path says where they came from.
func InMemory(path string, files map[string][]byte) *Dir {
	memory := make(fstest.MapFS, len(files))
	for name, data := range files {
		memory[name] = &fstest.MapFile{Data: data}
	}
	return &Dir{Path: path, memory: memory, alone: true, listed: &listed{}}
}

// Everything lists, in byte order, the files that are there, whatever git makes
// of them. It leaves out git's own folder and node_modules.
func (d *Dir) Everything(ctx context.Context) (names []string, err error) {
	if memory, ok := d.memory.(fstest.MapFS); ok { // a walk would go through every name for each folder
		for name := range memory {
			if !slices.ContainsFunc(strings.Split(name, "/"), isNeverListed) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		return names, nil
	}
	err = fs.WalkDir(d.files(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case isNeverListed(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case isNeverListed(entry.Name()):
		case len(names) == MaxFiles:
			return errTooManyFiles
		case entry.Type()&^fs.ModeSymlink == 0:
			names = append(names, name)
		}
		return ctx.Err()
	})
	slices.Sort(names)
	return names, err
}

// Restrict makes the names, which are in byte order, the folder's [Dir.Listing].
// Other files can still be read by name. The folder then stands alone.
func (d *Dir) Restrict(names []string) {
	d.listed.Lock()
	defer d.listed.Unlock()
	d.listed.listing, d.alone = &Listing{Files: names}, true
}

// StandsAlone reports whether the folder is a package that has left its
// project, so that the folders above it say nothing of it.
func (d *Dir) StandsAlone() bool { return d.alone }

package boot

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
)

// copyTree copies a folder, but for the files and folders with some names. Nothing that a boot
// writes may reach the original. So a link to something in the folder leads into the copy, and a
// link that stands for a file at the top, for node_modules or for a scope in it is followed.
func copyTree(from, to string, except ...string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		source, copied := filepath.Join(from, name), filepath.Join(to, name)
		switch info, _ := os.Stat(source); {
		case entry.IsDir() && (slices.Contains(except, entry.Name()) || source == to):
			return fs.SkipDir
		case info == nil || slices.Contains(except, entry.Name()):
		case entry.Type().IsRegular(), info.Mode().IsRegular() && name == entry.Name():
			return copyFile(source, copied)
		case entry.Type() == fs.ModeSymlink:
			target, err := filepath.EvalSymlinks(source)
			if inside, _ := filepath.Rel(from, target); filepath.IsLocal(inside) {
				target, err = filepath.Rel(filepath.Dir(source), target)
			} else if isScope, _ := path.Match(modules+"/@*", name); isScope || name == modules {
				return copyTree(target, copied)
			}
			return cmp.Or(err, symlink(target, copied))
		}
		return nil
	})
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeFile(to, data)
}

// writeFile makes the file executable, as a plugin may ship a program.
func writeFile(name string, data []byte) error {
	return cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o700))
}

func writeJSON(name string, value any) error {
	data, err := json.Marshal(value)
	return cmp.Or(err, writeFile(name, data))
}

// symlink makes a link, unless its name is taken.
func symlink(target, name string) error {
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), os.Symlink(target, name)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Package project reads the files of a user's project, and never one outside it.
package project

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/dshlock/dshlock/lock/textfile"
)

// MaxFileSize is the size of the largest file that is read into memory.
const MaxFileSize = 64 << 20

// ErrTooLarge is the cause of refusing a file past [MaxFileSize].
var ErrTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)

// A Dir is a project's root folder. Names given to its methods are
// slash-separated and relative to it; a name or symbolic link that leads out
// of it is an error. It is safe for concurrent use.
type Dir struct {
	// Path is the folder's absolute path.
	Path string
	// Root gives confined access to the folder.
	Root *os.Root

	mu    sync.Mutex
	files []string
}

// Open opens the folder at path.
func Open(path string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &Dir{Path: path, Root: root}, nil
}

// Close releases the folder.
func (d *Dir) Close() error { return d.Root.Close() }

// Exists reports whether anything has that name, a dangling link included.
func (d *Dir) Exists(name string) bool {
	_, err := d.Root.Lstat(name)
	return err == nil
}

// ReadRaw returns the bytes of a regular file. The error for a missing one
// matches [fs.ErrNotExist].
func (d *Dir) ReadRaw(name string) ([]byte, error) {
	data, err := d.read(name)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, textfile.Place{File: name}.Errorf("%w", err)
	}
	return data, nil
}

// ReadText is [Dir.ReadRaw] followed by [textfile.Decode].
func (d *Dir) ReadText(name string) ([]byte, error) {
	data, err := d.ReadRaw(name)
	if err != nil {
		return nil, err
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, textfile.Place{File: name}.Errorf("%w", err)
	}
	return data, nil
}

func (d *Dir) read(name string) ([]byte, error) {
	// Opening a named pipe would block, so look first.
	info, err := d.Root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > MaxFileSize:
		return nil, ErrTooLarge
	}
	file, err := d.Root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffer := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = buffer.ReadFrom(io.LimitReader(file, MaxFileSize))
	return buffer.Bytes(), err
}

// GitRoot returns the top of the git work tree that holds the absolute path,
// or "" if there is none.
func GitRoot(path string) string {
	for {
		if _, err := os.Lstat(filepath.Join(path, ".git")); err == nil {
			return path
		}
		parent := filepath.Dir(path)
		if parent == path {
			return ""
		}
		path = parent
	}
}

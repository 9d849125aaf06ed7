// Package confined reads the files of a user's project, and never one outside it.
package confined

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing/fstest"

	"github.com/dshlock/dshlock/internal/files/textfile"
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
	// Root gives confined access to the folder. It is nil for one that is [InMemory].
	Root *os.Root

	// memory holds the files of a folder that is not on disk.
	memory fs.FS
	// alone is set by [Dir.Restrict].
	alone bool

	listed *listed
	// journal is set by [Dir.Recording].
	journal *journal
}

// listed holds a folder's listing, once it is made.
type listed struct {
	sync.Mutex
	listing *Listing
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
	return &Dir{Path: path, Root: root, listed: &listed{}}, nil
}

// Close releases the folder.
func (d *Dir) Close() error {
	if d.Root == nil {
		return nil
	}
	return d.Root.Close()
}

// Lstat describes what has that name. It does not follow a link.
func (d *Dir) Lstat(name string) (info fs.FileInfo, err error) {
	if d.Root == nil {
		info, err = fs.Lstat(d.memory, name)
	} else {
		info, err = d.Root.Lstat(name)
	}
	d.recordInfo(Query{Method: lstat, Name: name}, info, err)
	return info, err
}

// Stat is [Dir.Lstat] for what a link leads to.
func (d *Dir) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(d.files(), name)
	d.recordInfo(Query{Method: stat, Name: name}, info, err)
	return info, err
}

// FS returns the folder as a file system. What is read through that
// is not recorded, so the folder's reads then never count as [Dir.Unchanged].
func (d *Dir) FS() fs.FS {
	d.record(Query{Method: unknown}, nil, nil)
	return d.files()
}

func (d *Dir) files() fs.FS {
	if d.Root == nil {
		return d.memory
	}
	return d.Root.FS()
}

// Exists reports whether anything has that name, a dangling link included.
func (d *Dir) Exists(name string) bool {
	_, err := d.Lstat(name)
	return err == nil
}

// ReadRaw returns the bytes of a regular file. The error for a missing one
// matches [fs.ErrNotExist].
func (d *Dir) ReadRaw(name string) ([]byte, error) {
	var buffer bytes.Buffer
	if err := d.read(name, &buffer); err != nil {
		return nil, fault(name, err)
	}
	return buffer.Bytes(), nil
}

var rawBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// ReadText is [Dir.ReadRaw] followed by [textfile.Decode].
func (d *Dir) ReadText(name string) (text []byte, err error) {
	raw := rawBuffers.Get().(*bytes.Buffer)
	defer rawBuffers.Put(raw)
	raw.Reset()
	if err = d.read(name, raw); err == nil {
		text, err = textfile.Decode(raw.Bytes())
	}
	if err != nil {
		return nil, fault(name, err)
	}
	return text, nil
}

// ReadHead returns the first bytes of a regular file, at most size of them.
func (d *Dir) ReadHead(name string, size int) (head []byte, err error) {
	defer func() { d.record(Query{readHead, name, size}, head, err) }()
	file, _, err := d.open(name)
	if err != nil {
		return nil, fault(name, err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(size)))
}

func fault(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return textfile.Place{File: name}.Errorf("%w", err)
}

// ReadDir returns the entries of a folder by name, or none if it cannot be listed.
func (d *Dir) ReadDir(name string) []fs.DirEntry {
	name = path.Clean(name)
	if info, err := d.Stat(name); err != nil || !info.IsDir() {
		return nil
	}
	entries, err := fs.ReadDir(d.files(), name)
	var names []byte
	for _, entry := range entries {
		names = fmt.Appendf(names, "%q%d", entry.Name(), entry.Type())
	}
	d.record(Query{Method: readDir, Name: name}, names, err)
	return entries
}

// open opens a regular file, and returns its size too.
func (d *Dir) open(name string) (file fs.File, size int64, err error) {
	if d.Root == nil {
		file, err = d.memory.Open(path.Clean(name))
	} else { // Without the flag, opening a named pipe would block.
		file, err = d.Root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	}
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("not a regular file")
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

func (d *Dir) read(name string, into *bytes.Buffer) (err error) {
	defer func() { d.record(Query{Method: readFile, Name: name}, into.Bytes(), err) }()
	file, size, err := d.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if size > MaxFileSize {
		return ErrTooLarge
	}
	into.Grow(int(size) + bytes.MinRead)
	_, err = into.ReadFrom(io.LimitReader(file, MaxFileSize))
	return err
}

// CleanName returns the name of the file that a path from a stored file
// means, with either kind of separator. It is an error if on any system the
// path is absolute, leaves the project, or leads into git's own folder.
func CleanName(text string) (string, error) {
	name := path.Clean(strings.ReplaceAll(text, `\`, "/"))
	if name == "." || !fs.ValidPath(name) || !filepath.IsLocal(name) || strings.ContainsAny(name, ":\x00") {
		return "", fmt.Errorf("%q is not a path inside the project", text)
	}
	for part := range strings.SplitSeq(name, "/") {
		if part = strings.ToLower(strings.TrimRight(part, ". ")); part == ".git" || part == "git~1" {
			return "", fmt.Errorf("%q is a path inside git's own folder", text)
		}
	}
	return name, nil
}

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

package evidence

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock"
)

// Files are the inputs of a verification at one moment: the project's tracked
// and unignored files, less the lock and the reports.
//
// A symbolic link counts by the content of the file that it leads to, or by
// its own text if it leads to a folder or out of the project. A submodule
// counts by its commit.
type Files struct {
	dir *confined.Dir
	// Digest is the project digest, and digests holds each file's own.
	Digest  string
	digests map[string]string
}

func isInput(name string) bool {
	isReport, _ := path.Match(Folder+"/*/*", name)
	isReport = isReport && (path.Base(name) == lock.RegistryKey+".json" || path.Base(name) == lock.VerificationKey+".json")
	return !isReport && name != lock.FileName && !strings.HasPrefix(name, txn.Folder+"/")
}

// ReadFiles hashes the project's files as they are now.
func ReadFiles(ctx context.Context, dir *confined.Dir) (*Files, error) {
	names, err := dir.List(ctx)
	if err != nil {
		return nil, err
	}
	var inputs []string
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !isInput(name) }) {
		if content, err := open(ctx, dir, name); err == nil {
			inputs = append(inputs, name)
			_ = content.Close() // nothing was read
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return hashFiles(dir, inputs, func(name string) (io.ReadCloser, error) { return open(ctx, dir, name) })
}

// hashFiles reads each file once, for the project digest and for its own.
func hashFiles(dir *confined.Dir, names []string, open func(string) (io.ReadCloser, error)) (*Files, error) {
	sums := map[string]hash.Hash{}
	digest, err := catalog.FileListDigest(names, func(name string) (io.ReadCloser, error) {
		content, err := open(name)
		sums[name] = sha256.New()
		return struct {
			io.Reader
			io.Closer
		}{io.TeeReader(content, sums[name]), content}, err
	})
	files := &Files{dir, digest, map[string]string{}}
	for name, sum := range sums {
		files.digests[name] = string(sum.Sum(nil))
	}
	return files, err
}

func inMemory(data []byte) io.ReadCloser { return io.NopCloser(bytes.NewReader(data)) }

// open returns what counts for one listed name. If nothing is there, the error matches [fs.ErrNotExist].
func open(ctx context.Context, dir *confined.Dir, name string) (io.ReadCloser, error) {
	info, err := dir.Root.Stat(name)
	if err := cmp.Or(ctx.Err(), err); ctx.Err() != nil || errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err == nil && info.Mode().IsRegular() {
		return dir.Root.Open(name)
	}
	if target, linkErr := dir.Root.Readlink(name); linkErr == nil {
		return inMemory([]byte(filepath.ToSlash(target))), nil
	}
	var commit string
	if err == nil && info.IsDir() {
		commit, err = submoduleCommit(ctx, dir, name)
	}
	if commit == "" {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	return inMemory([]byte(commit)), nil
}

func submoduleCommit(ctx context.Context, dir *confined.Dir, name string) (string, error) {
	repo, err := git.Open(filepath.Join(dir.Path, filepath.FromSlash(name)))
	if err != nil {
		return dir.Gitlink(ctx, name) // it is not checked out
	}
	defer repo.Close()
	commit, err := repo.Resolve("HEAD")
	if _, unborn := errors.AsType[*git.MissingError](err); unborn {
		return "", nil
	}
	return commit, err
}

// digestAsStored returns what Digest would be if no text file had CRLF line ends, or "" if
// that cannot be worked out.
func (f *Files) digestAsStored(ctx context.Context) string {
	digest, _ := catalog.FileListDigest(slices.Collect(maps.Keys(f.digests)), func(name string) (io.ReadCloser, error) {
		if data, err := f.dir.ReadRaw(name); err == nil && !slices.Contains(data, 0) {
			return inMemory(textfile.LF(data)), nil
		}
		return open(ctx, f.dir, name)
	})
	return digest
}

// After returns the files as they will be after those writes. It is an error if any other has changed.
func (f *Files) After(ctx context.Context, writes txn.Files) (*Files, error) {
	ignored, err := f.dir.Ignored(ctx, slices.Sorted(maps.Keys(writes)))
	if err != nil {
		return nil, err
	}
	names := maps.Clone(f.digests)
	for name, data := range writes {
		if data == nil {
			delete(names, name)
		} else if isInput(name) && !slices.Contains(ignored, name) {
			names[name] = ""
		}
	}
	after, err := hashFiles(f.dir, slices.Collect(maps.Keys(names)), func(name string) (io.ReadCloser, error) {
		if data := writes[name]; data != nil {
			return inMemory(data), nil
		}
		return open(ctx, f.dir, name)
	})
	for _, name := range f.Changed(after) {
		if _, written := writes[name]; !written && err == nil {
			err = fmt.Errorf("%s changed meanwhile, so nothing was written", name)
		}
	}
	return after, err
}

// Changed lists, in order, the names whose content differs in other.
func (f *Files) Changed(other *Files) []string {
	all := maps.Clone(f.digests)
	maps.Copy(all, other.digests)
	maps.DeleteFunc(all, func(name, _ string) bool { return f.digests[name] == other.digests[name] })
	return slices.Sorted(maps.Keys(all))
}

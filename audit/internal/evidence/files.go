package evidence

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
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
	return hashFiles(ctx, dir, slices.DeleteFunc(names, func(name string) bool { return !isInput(name) }), nil)
}

// hashFiles hashes those of the named files that are there. The contents take the place of what is on disk.
func hashFiles(ctx context.Context, dir *confined.Dir, names []string, contents txn.Files) (_ *Files, err error) {
	files := &Files{dir: dir, digests: map[string]string{}}
	for _, name := range names {
		if data := contents[name]; data != nil {
			files.digests[name] = jsondoc.Digest(data)
		} else if digest, err := hashFile(ctx, dir, name); err == nil {
			files.digests[name] = digest
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	files.Digest, err = catalog.FileListDigest(files.digests)
	return files, err
}

// hashFile returns the digest of what counts for one listed name. If nothing is there, the error matches [fs.ErrNotExist].
func hashFile(ctx context.Context, dir *confined.Dir, name string) (string, error) {
	info, err := dir.Root.Stat(name)
	if err := cmp.Or(ctx.Err(), err); ctx.Err() != nil || errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err == nil && info.Mode().IsRegular() {
		file, err := dir.Root.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		hash := sha256.New() // the file may be too large to hold
		_, err = io.Copy(hash, file)
		return hex.EncodeToString(hash.Sum(nil)), err
	}
	if target, linkErr := dir.Root.Readlink(name); linkErr == nil {
		return jsondoc.Digest([]byte(filepath.ToSlash(target))), nil
	}
	var commit string
	if err == nil && info.IsDir() {
		commit, err = submoduleCommit(ctx, dir, name)
	}
	if commit == "" {
		return "", cmp.Or(err, fs.ErrNotExist)
	}
	return jsondoc.Digest([]byte(commit)), nil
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

// digestAsStored returns what Digest would be if no text file had CRLF line ends.
func (f *Files) digestAsStored() string {
	digests := maps.Clone(f.digests)
	for name := range digests {
		if data, err := f.dir.ReadRaw(name); err == nil && !slices.Contains(data, 0) {
			digests[name] = jsondoc.Digest(textfile.LF(data))
		}
	}
	digest, _ := catalog.FileListDigest(digests) // it took the same names for Digest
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
	after, err := hashFiles(ctx, f.dir, slices.Collect(maps.Keys(names)), writes)
	if err != nil {
		return nil, err
	}
	for _, name := range f.Changed(after) {
		if _, written := writes[name]; !written {
			return nil, fmt.Errorf("%s changed meanwhile, so nothing was written", name)
		}
	}
	return after, nil
}

// Changed lists, in order, the names whose content differs in other.
func (f *Files) Changed(other *Files) []string {
	all := maps.Clone(f.digests)
	maps.Copy(all, other.digests)
	maps.DeleteFunc(all, func(name, _ string) bool { return f.digests[name] == other.digests[name] })
	return slices.Sorted(maps.Keys(all))
}

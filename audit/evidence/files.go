package evidence

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/textfile"
	"github.com/dshlock/dshlock/lock/txn"
)

// Files are the inputs of a verification at one moment: the project's tracked
// and unignored files, less the lock and the reports.
//
// A symbolic link counts by the content of the file that it leads to, or by
// its own text if it leads to a folder or out of the project. A submodule
// counts by its commit.
type Files struct {
	dir     *project.Dir
	digests map[string]string
}

func isInput(name string) bool {
	isReport, _ := path.Match(Folder+"/*/*", name)
	isReport = isReport && (path.Base(name) == lock.RegistryKey+".json" || path.Base(name) == lock.VerificationKey+".json")
	return !isReport && name != lock.FileName && !strings.HasPrefix(name, txn.Folder+"/")
}

// ReadFiles hashes the project's files as they are now.
func ReadFiles(ctx context.Context, dir *project.Dir) (*Files, error) {
	names, err := dir.List(ctx)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !isInput(name) })
	digests, err := source.Map(ctx, names, func(name string) (string, error) { return hash(ctx, dir, name) })
	if err != nil {
		return nil, err
	}
	files := &Files{dir, map[string]string{}}
	for i, name := range names {
		if digests[i] != "" {
			files.digests[name] = digests[i]
		}
	}
	return files, nil
}

// hash returns the digest of one listed name, or "" if nothing is there.
func hash(ctx context.Context, dir *project.Dir, name string) (string, error) {
	info, err := dir.Root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err == nil && info.Mode().IsRegular() {
		file, err := dir.Root.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		return hex.EncodeToString(sum.Sum(nil)), err
	}
	if target, linkErr := dir.Root.Readlink(name); linkErr == nil {
		return jsondoc.Digest([]byte(filepath.ToSlash(target))), nil
	}
	if err != nil || !info.IsDir() {
		return "", err
	}
	commit, err := submoduleCommit(ctx, dir, name)
	if commit == "" {
		return "", err
	}
	return jsondoc.Digest([]byte(commit)), nil
}

func submoduleCommit(ctx context.Context, dir *project.Dir, name string) (string, error) {
	repo, err := source.Open(filepath.Join(dir.Path, filepath.FromSlash(name)))
	if err != nil {
		return dir.Gitlink(ctx, name) // it is not checked out
	}
	defer repo.Close()
	commit, err := repo.Resolve("HEAD")
	if _, unborn := errors.AsType[*source.MissingError](err); unborn {
		return "", nil
	}
	return commit, err
}

// Digest returns the project digest.
func (f *Files) Digest() string {
	list := make([]catalog.File, 0, len(f.digests))
	for name, digest := range f.digests {
		list = append(list, catalog.File{Path: name, SHA256: digest})
	}
	return catalog.FileListDigest(list)
}

// digestAsStored is what Digest would be if no text file had CRLF line ends.
func (f *Files) digestAsStored() string {
	digests := maps.Clone(f.digests)
	for name := range digests {
		if data, err := f.dir.ReadRaw(name); err == nil && !slices.Contains(data, 0) {
			digests[name] = jsondoc.Digest(textfile.LF(data))
		}
	}
	return (&Files{f.dir, digests}).Digest()
}

// After returns the files as they will be after those writes, and no others.
func (f *Files) After(ctx context.Context, writes txn.Files) (*Files, error) {
	ignored, err := f.dir.Ignored(ctx, slices.Sorted(maps.Keys(writes)))
	if err != nil {
		return nil, err
	}
	after := &Files{f.dir, maps.Clone(f.digests)}
	for name, data := range writes {
		if data == nil {
			delete(after.digests, name)
		} else if isInput(name) && !slices.Contains(ignored, name) {
			after.digests[name] = jsondoc.Digest(data)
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

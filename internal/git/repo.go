// Package git reads a git repository at any commit, from its objects alone,
// and fetches commits into the cache.
//
// It reads bare, shallow, partial and sparse clones, linked worktrees,
// submodules and alternates. Every object is checked against its id, and
// replacement refs are not followed, so a commit id always stands for the same
// files. Everything here is safe for concurrent use.
//
// A path that a commit lacks gives an error that matches [fs.ErrNotExist]. An
// object that the repository lacks gives a [*MissingError], which does not.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/dshlock/dshlock/internal/git/gitcmd"
	"github.com/dshlock/dshlock/internal/git/internal/objects"
)

// An ID names a git object by its content. Its String method gives it in hex.
type ID = plumbing.Hash

// ErrNotRepository is the cause of failing to open a path that holds no git
// repository, or does not exist.
var ErrNotRepository = errors.New("not a git repository")

// A Repo is an open git repository.
type Repo struct {
	// Path is the absolute path that was opened.
	Path string
	// WorkTree is the folder of its checkout, or "" if it was opened bare.
	WorkTree string
	// Temporary marks a repository that is gone when the program ends.
	Temporary bool

	gitDir    string // holds HEAD
	commonDir string // holds the objects and refs
	refs      refStore
	objects   *objects.Store
	trees     sync.Map // ID to []Entry
	firsts    sync.Map // a file and a text to the commit that [Repo.FirstWith] found
}

// Open opens the repository at path: a git directory, or the top of a
// checkout. It never looks in the folders above.
func Open(path string) (*Repo, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	r := &Repo{Path: path, gitDir: path}
	dotGit := filepath.Join(path, ".git")
	if _, err := os.Stat(dotGit); err == nil {
		r.WorkTree, r.gitDir = path, follow(dotGit, "gitdir: ", dotGit)
	}
	r.commonDir = follow(filepath.Join(r.gitDir, "commondir"), "", r.gitDir)
	if _, err = os.Stat(filepath.Join(r.gitDir, "HEAD")); err == nil {
		r.objects, err = objects.Open(filepath.Join(r.commonDir, "objects"))
	}
	if isAbsent(err) {
		err = ErrNotRepository
	}
	if err == nil && r.isSHA256() {
		err = errors.Join(errors.New("only SHA-1 repositories are read, and this one uses SHA-256"), r.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r.refs = dotgit.New(dotgit.NewRepositoryFilesystem(osfs.New(r.gitDir), osfs.New(r.commonDir)))
	if _, err := os.Stat(filepath.Join(r.commonDir, "reftable")); err == nil {
		r.refs = reftable{r}
	}
	return r, nil
}

// isSHA256 reports whether the repository's ids are longer than go-git's, which would cut them short.
func (r *Repo) isSHA256() bool {
	text, _ := os.ReadFile(filepath.Join(r.commonDir, "config")) // without one, it is SHA-1
	settings := config.New()
	_ = config.NewDecoder(bytes.NewReader(text)).Decode(settings) // what precedes a line that go-git cannot read is kept
	return settings.Section("extensions").Option("objectformat") == "sha256"
}

// follow returns the folder that a file names after prefix, or otherwise if
// there is no such file.
func follow(file, prefix, otherwise string) string {
	text, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
	if err != nil || !ok {
		return otherwise
	}
	if filepath.IsAbs(target) {
		return target
	}
	// ".." leads up from where the file really is.
	dir, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err != nil {
		return otherwise
	}
	return filepath.Join(dir, target)
}

// Partial reports whether the repository is a partial clone, which may lack
// files of the commits that it has.
func (r *Repo) Partial() bool {
	entries, _ := os.ReadDir(filepath.Join(r.commonDir, "objects", "pack")) // it may have no packs
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) == ".promisor" })
}

// Close releases the repository's files. What was read stays valid.
func (r *Repo) Close() error { return r.objects.Close() }

// A MissingError says that the repository lacks a ref or an object. It tells
// nothing of what a commit holds.
type MissingError struct {
	// Kind is "ref", "commit", "tree" or "blob".
	Kind string
	// Name is the ref as it was given, or the object's id.
	Name string
	// Path and Commit say where a tree or blob belongs, if that is known.
	Path, Commit string
	// Repo is the repository's path.
	Repo string
}

func (e *MissingError) Error() string {
	switch {
	case e.Kind == "ref":
		return fmt.Sprintf("the repository at %s has no tag, branch or commit %q; check the name, or fetch it", e.Repo, e.Name)
	case e.Kind == "commit":
		return fmt.Sprintf("the repository at %s lacks commit %s; run git fetch there", e.Repo, e.Name)
	case e.Commit == "":
		return fmt.Sprintf("the repository at %s lacks %s %s, as a partial clone may; to get it, run there: git fetch --refetch --no-filter", e.Repo, e.Kind, e.Name)
	}
	return fmt.Sprintf("the repository at %s lacks %s %s (%s), as a partial clone may; run there: git fetch --refetch --no-filter",
		e.Repo, e.Kind, e.Name, e.Path)
}

// read returns the content of an object of the wanted type.
func (r *Repo) read(id ID, want plumbing.ObjectType) ([]byte, error) {
	object, err := r.object(id, want)
	if err == nil && object.Type != want {
		return nil, fmt.Errorf("%s: %s is a %s, not a %s", r.Path, id, object.Type, want)
	}
	return object.Data, err
}

// object returns an object of any type. An error calls it an expected one.
func (r *Repo) object(id ID, expected plumbing.ObjectType) (objects.Object, error) {
	object, err := r.objects.Read(id)
	switch {
	case errors.Is(err, objects.ErrNotFound):
		err = &MissingError{Kind: expected.String(), Name: id.String(), Repo: r.Path}
	case err != nil:
		err = fmt.Errorf("%s: %s %s: %w", r.Path, expected, id, err)
	}
	return object, err
}

// Blob returns the content of a file. The caller must not change it.
func (r *Repo) Blob(id ID) ([]byte, error) { return r.read(id, plumbing.BlobObject) }

// isAbsent reports whether err says that no file has the path, which is also
// so where a folder on the way is a file.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// A Checkout is the state of a repository's work tree.
type Checkout struct {
	// Head is the id of the commit that is checked out.
	Head string
	// Changed lists the paths that differ from Head or are neither tracked nor
	// ignored. The checkout is clean if there are none.
	Changed []string
	// DotEnv says that its root has a ".env", ignored or not.
	DotEnv bool
}

// Checkout asks git for the present state of the work tree.
func (r *Repo) Checkout(ctx context.Context) (*Checkout, error) {
	if r.WorkTree == "" {
		return nil, fmt.Errorf("%s is a bare repository, not a checkout", r.Path)
	}
	head, err := r.Resolve("HEAD")
	if err != nil {
		return nil, err
	}
	// The flags override settings that would hide a change.
	out, err := r.git(ctx, "status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	_, err = os.Lstat(filepath.Join(r.WorkTree, ".env"))
	checkout := &Checkout{Head: head, DotEnv: err == nil}
	for _, record := range gitcmd.Records(out) {
		checkout.Changed = append(checkout.Changed, record[len("XY "):])
	}
	return checkout, nil
}

// git runs git at the repository's path. It fetches nothing that a partial
// clone lacks, and follows no replacement refs.
func (r *Repo) git(ctx context.Context, args ...string) ([]byte, error) {
	cmd := gitcmd.Command(ctx, r.Path, args...)
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_NO_REPLACE_OBJECTS=1")
	return gitcmd.Run(ctx, cmd, r.Path+": git")
}

// Package overlay lays a project's patch, or its vendored copy, over a commit of
// the Harness, without a checkout and without writing to its repository.
package overlay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gitcmd"
	"github.com/dshlock/dshlock/internal/parallel"
)

// ErrRejected is the cause of failing to apply a patch that does not fit the commit.
var ErrRejected = errors.New("the patch does not apply")

// A Patched is a commit with a patch applied, in a temporary repository that
// borrows the objects of the commit's own. The same commit and patch always
// give the same id.
type Patched struct {
	*git.Commit

	dir string
}

// Apply applies patch to base. The caller closes the result.
func Apply(ctx context.Context, base *git.Commit, patch []byte) (*Patched, error) {
	return build(ctx, func(p *Patched) (string, error) {
		if _, err := p.git(ctx, nil, "read-tree", base.Tree.String()); err != nil {
			return "", err
		}
		if _, err := p.git(ctx, patch, "apply", "--cached", "--whitespace=nowarn"); err != nil {
			return "", errors.Join(ctx.Err(), fmt.Errorf("%w: %w", ErrRejected, err))
		}
		tree, err := p.git(ctx, nil, "write-tree", "--missing-ok")
		if err != nil {
			return "", err
		}
		return p.commit(ctx, commitOf("overlay", "", tree))
	}, base)
}

// build makes the temporary repository, in which write makes a commit and returns its id. It can read the objects of the lenders.
func build(ctx context.Context, write func(*Patched) (string, error), lenders ...*git.Commit) (*Patched, error) {
	dir, err := os.MkdirTemp("", "dshlock-overlay-")
	if err != nil {
		return nil, err
	}
	p := &Patched{dir: dir}
	var id string
	if err = p.borrow(ctx, lenders); err == nil {
		id, err = write(p)
	}
	if err == nil {
		err = p.open(id)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return p, nil
}

func (p *Patched) borrow(ctx context.Context, lenders []*git.Commit) error {
	var objects []byte
	for _, lender := range lenders {
		line, err := gitcmd.Output(ctx, lender.Repo.Path, "rev-parse", "--path-format=absolute", "--git-path", "objects")
		if err != nil {
			return err
		}
		objects = append(objects, line...)
	}
	if _, err := gitcmd.Output(ctx, p.dir, "init", "--quiet", "--bare", "--template=", "--object-format=sha1"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.dir, "objects", "info", "alternates"), objects, 0o666)
}

// nobody is the author and committer of every commit made here. Its fixed name and time make a
// commit's id depend only on the content.
const nobody = "overlay <> 0 +0000"

// commitOf starts a commit of a tree, in the language of git fast-import. The branch parent may be "".
func commitOf(branch, parent, tree string) string {
	if parent != "" {
		parent = "from refs/heads/" + parent + "\n"
	}
	return fmt.Sprintf("commit refs/heads/%s\nmark :1\ncommitter %s\ndata 0\n%sM 040000 %s \"\"\n", branch, nobody, parent, tree)
}

// change adds to such a commit the writing of a file or, for nil data, its deletion.
func change(name, mode string, data []byte) string {
	name = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name)
	if data == nil {
		return "D \"" + name + "\"\n"
	}
	return fmt.Sprintf("M %s inline \"%s\"\ndata %d\n%s\n", mode, name, len(data), data)
}

// commit makes the commit that a script for git fast-import describes, and returns its id.
func (p *Patched) commit(ctx context.Context, script string) (string, error) {
	return p.git(ctx, []byte(script+"\nget-mark :1\n"), "fast-import", "--quiet")
}

func (p *Patched) open(id string) error {
	repo, err := git.Open(p.dir)
	if err != nil {
		return err
	}
	repo.Temporary = true
	if p.Commit, err = repo.Commit(id); err != nil {
		return errors.Join(err, repo.Close())
	}
	return nil
}

func (p *Patched) git(ctx context.Context, input []byte, args ...string) (string, error) {
	cmd := gitcmd.Command(ctx, p.dir, append([]string{"--git-dir=."}, args...)...)
	cmd.Stdin = bytes.NewReader(input)
	out, err := gitcmd.Run(ctx, cmd, "git "+args[0])
	return strings.TrimSpace(string(out)), err
}

// Close removes the temporary repository.
func (p *Patched) Close() error { return errors.Join(p.Repo.Close(), os.RemoveAll(p.dir)) }

// conflictHunk matches the markers of a conflict. Its groups are our lines and theirs.
var conflictHunk = regexp.MustCompile(`(?ms)^<{7,} [^\n]*\n(.*?)^={7,}\r?\n(.*?)^>{7,} [^\n]*\n`)

// Merge has git, 2.38 or later, merge the changes from base to own onto target. It returns the result,
// which the caller closes, and the files that conflict. The three need share no history or repository.
//
// No conflict is left in the result. A file keeps the lines of both sides if sound accepts that, and
// else the target's. Where one side deleted a file or it is not text, the target decides.
func Merge(ctx context.Context, base, own, target *git.Commit, sound func(name string, text []byte) bool) (merged *Patched, conflicts []string, err error) {
	merged, err = build(ctx, func(p *Patched) (string, error) {
		history := commitOf("base", "", base.Tree.String()) + commitOf("own", "base", own.Tree.String()) + commitOf("target", "base", target.Tree.String())
		if _, err := p.git(ctx, []byte(history), "fast-import", "--quiet"); err != nil {
			return "", err
		}
		out, err := gitcmd.Command(ctx, p.dir, "--git-dir=.", "-c", "merge.conflictStyle=merge", "-c", "merge.directoryRenames=true",
			"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "own", "target").Output()
		records := gitcmd.Records(out)
		if exit, ok := errors.AsType[*exec.ExitError](err); len(records) == 0 && ok {
			return "", fmt.Errorf("git merge-tree, which needs git 2.38: %.200s (%w)", exit.Stderr, err)
		} else if len(records) == 0 {
			return "", err
		}
		conflicts = records[1:]
		script := commitOf("merged", "", records[0])
		for _, name := range conflicts {
			text, _ := gitcmd.Output(ctx, p.dir, "--git-dir=.", "cat-file", "blob", records[0]+":"+name) // it may be no file
			if both := conflictHunk.ReplaceAll(text, []byte("$1$2")); len(both) == len(text) {
				text, _ = target.ReadFile(name)
			} else if text = conflictHunk.ReplaceAll(text, []byte("$2")); sound(name, both) {
				text = both
			}
			script += change(name, "100644", text)
		}
		return p.commit(ctx, script)
	}, own, target)
	return merged, conflicts, err
}

// A Copy is the files of the Harness that a project keeps in a folder. Line ends
// and the executable bit do not count, as a checkout on Windows changes them.
type Copy struct {
	// Folder is from the project's root.
	Folder string
	// Digest is the SHA-256 of a line for each file, with its git object id and its path.
	Digest string

	dir *confined.Dir
	// files are by their path in the Harness.
	files map[string]copied
}

// copied holds a file's object ids: as it is, and with LF line ends.
type copied struct {
	raw, lf git.ID
}

func (f copied) is(entry git.Entry) bool { return entry.ID == f.raw || entry.ID == f.lf }

// ReadCopy hashes the files in a folder that git tracks or does not ignore.
func ReadCopy(ctx context.Context, dir *confined.Dir, folder string) (*Copy, error) {
	listed, err := dir.Files(ctx)
	if err != nil {
		return nil, err
	}
	c := &Copy{Folder: folder, dir: dir, files: map[string]copied{}}
	var names []string
	for _, name := range listed {
		if inside, ok := strings.CutPrefix(name, folder+"/"); ok {
			names = append(names, inside)
		}
	}
	files, err := parallel.Map(ctx, names, c.hash)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	for i, file := range files {
		if file != (copied{}) {
			c.files[names[i]] = file
			fmt.Fprintf(sum, "%s %q\n", file.lf, names[i])
		}
	}
	c.Digest = fmt.Sprintf("%x", sum.Sum(nil))
	return c, nil
}

// hash returns the zero value for a file that was deleted.
func (c *Copy) hash(name string) (copied, error) {
	data, _, err := c.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return copied{}, nil
	}
	id := plumbing.ComputeHash(plumbing.BlobObject, data)
	file := copied{id, id}
	if lf := withLF(data); len(lf) != len(data) {
		file.lf = plumbing.ComputeHash(plumbing.BlobObject, lf)
	}
	return file, err
}

// read returns a file's content, or a symbolic link's own text.
func (c *Copy) read(name string) (data []byte, link bool, err error) {
	name = path.Join(c.Folder, name)
	if target, err := c.dir.Root.Readlink(name); err == nil {
		return []byte(filepath.ToSlash(target)), true, nil
	}
	data, err = c.dir.ReadRaw(name)
	return data, false, err
}

func withLF(data []byte) []byte {
	if bytes.IndexByte(data, '\r') < 0 || bytes.IndexByte(data, 0) >= 0 {
		return data
	}
	return textfile.LF(data)
}

// Differing returns, in byte order, the paths that the copy edits, adds or lacks against a commit.
func (c *Copy) Differing(ctx context.Context, base *git.Commit) ([]string, error) {
	added := maps.Clone(c.files)
	var differing []string
	err := base.Walk(ctx, "", func(name string, entry git.Entry) error {
		if entry.Mode == git.Dir || entry.Mode == git.Submodule {
			return nil
		}
		file, listed := c.files[name]
		if delete(added, name); !listed {
			// The commit may track a file that its own .gitignore hides in a copy.
			file, _ = c.hash(name)
		}
		if !file.is(entry) {
			differing = append(differing, name)
		}
		return nil
	})
	differing = slices.AppendSeq(differing, maps.Keys(added))
	slices.Sort(differing)
	return differing, err
}

// Over returns base with the copy's version of those paths. The caller closes it.
func (c *Copy) Over(ctx context.Context, base *git.Commit, paths []string) (*Patched, error) {
	// Deletions come first, as a file may have taken a folder's place.
	var deletions, writes strings.Builder
	for _, name := range paths {
		if _, has := c.files[name]; !has {
			deletions.WriteString(change(name, "", nil))
			continue
		}
		data, link, err := c.read(name)
		if err != nil {
			return nil, err
		}
		mode := "100644"
		if data = withLF(data); link {
			mode = "120000"
		}
		writes.WriteString(change(name, mode, append([]byte{}, data...)))
	}
	return build(ctx, func(p *Patched) (string, error) {
		return p.commit(ctx, commitOf("copy", "", base.Tree.String())+deletions.String()+writes.String())
	}, base)
}

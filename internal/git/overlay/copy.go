package overlay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/parallel"
)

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

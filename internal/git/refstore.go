package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// A refStore holds a repository's refs.
type refStore interface {
	Ref(plumbing.ReferenceName) (*plumbing.Reference, error)
	Refs() ([]*plumbing.Reference, error)
}

func (r *Repo) openRefs() refStore {
	if _, err := os.Stat(filepath.Join(r.commonDir, "reftable")); err == nil {
		return reftable{r}
	}
	return dotgit.New(dotgit.NewRepositoryFilesystem(osfs.New(r.gitDir), osfs.New(r.commonDir)))
}

// A reftable is git's newer way to store refs. go-git cannot read it, so git is asked.
type reftable struct{ *Repo }

func (t reftable) Refs() ([]*plumbing.Reference, error) {
	out, err := t.ask("show-ref", "--head")
	var refs []*plumbing.Reference
	for line := range strings.Lines(string(out)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs = append(refs, plumbing.NewReferenceFromStrings(name, id))
	}
	return refs, err
}

func (t reftable) Ref(name plumbing.ReferenceName) (*plumbing.Reference, error) {
	refs, err := t.Refs()
	if i := slices.IndexFunc(refs, func(ref *plumbing.Reference) bool { return ref.Name() == name }); i >= 0 {
		return refs[i], nil
	}
	return nil, cmp.Or(err, plumbing.ErrReferenceNotFound)
}

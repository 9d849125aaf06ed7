package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const tagPrefix = "refs/tags/"

// Resolve returns the id of the commit that ref names: a full or abbreviated
// id in any letter case, HEAD, a tag, a branch, a remote's branch, or another
// revision that git knows, such as "TAG~2". A name that the repository does
// not know, or a commit that it lacks, gives a [*MissingError].
func (r *Repo) Resolve(ref string) (string, error) {
	if plumbing.IsHash(ref) {
		return r.peel(plumbing.NewHash(ref))
	}
	if !isRefName(ref) {
		return r.revParse(ref)
	}
	for _, name := range fullNames(ref) {
		if commit, ok, err := r.refCommit(name); ok || err != nil {
			return commit, err
		}
	}
	if isAbbreviation(ref) {
		return r.expand(ref)
	}
	// As git checkout does, take a branch that only the remote has.
	if commit, ok, err := r.refCommit("refs/remotes/origin/" + ref); ok || err != nil {
		return commit, err
	}
	return r.revParse(ref)
}

// fullNames lists the refs that name may mean, in the order of gitrevisions(7).
func fullNames(name string) []string {
	names := make([]string, len(plumbing.RefRevParseRules))
	for i, rule := range plumbing.RefRevParseRules {
		names[i] = fmt.Sprintf(rule, name)
	}
	return names
}

// Tag returns the id of the commit that a tag points at, or "" if there is no
// such tag.
func (r *Repo) Tag(name string) (string, error) {
	if !isRefName(name) {
		return "", nil
	}
	commit, _, err := r.refCommit(tagPrefix + name)
	return commit, err
}

// Tags returns the name of every tag, in byte order.
func (r *Repo) Tags() ([]string, error) {
	refs, err := r.refs.Refs()
	var names []string
	for _, ref := range refs {
		if name, ok := strings.CutPrefix(ref.Name().String(), tagPrefix); ok && isRefName(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// refCommit returns the commit that a ref, named in full, leads to. Refs move, so nothing is remembered.
func (r *Repo) refCommit(name string) (commit string, ok bool, err error) {
	if name != "HEAD" && !strings.HasPrefix(name, "refs/") {
		return "", false, nil
	}
	const longestChain = 5 // of symbolic refs, as in git
	for range longestChain {
		ref, err := r.refs.Ref(plumbing.ReferenceName(name))
		if errors.Is(err, plumbing.ErrReferenceNotFound) {
			return "", false, nil
		} else if err != nil {
			return "", false, fmt.Errorf("%s: the ref %s: %w", r.Path, name, err)
		}
		if !ref.Hash().IsZero() {
			commit, err = r.peel(ref.Hash())
			return commit, true, err
		}
		if !isRefName(ref.Target().String()) {
			break
		}
		name = ref.Target().String()
	}
	return "", false, fmt.Errorf("%s: the ref %s is damaged", r.Path, name)
}

// peel follows annotated tags to a commit.
func (r *Repo) peel(id ID) (string, error) {
	for {
		stored, err := r.object(id, plumbing.CommitObject)
		switch {
		case err != nil:
			return "", err
		case stored.Type == plumbing.CommitObject:
			return id.String(), nil
		case stored.Type != plumbing.TagObject:
			return "", fmt.Errorf("%s: %s is a %s: %w", r.Path, id, stored.Type, errNotCommit)
		}
		var tag object.Tag
		if err := tag.Decode(encoded(stored.Type, stored.Data)); err != nil || tag.Target.IsZero() {
			return "", r.malformed(id)
		}
		id = tag.Target
	}
}

// encoded returns an object's content in the form that go-git decodes.
func encoded(kind plumbing.ObjectType, data []byte) plumbing.EncodedObject {
	o := &plumbing.MemoryObject{}
	o.SetType(kind)
	_, _ = o.Write(data) // to memory
	return o
}

func (r *Repo) malformed(id ID) error { return fmt.Errorf("%s: object %s is malformed", r.Path, id) }

var errNotCommit = errors.New("not a commit")

// expand returns the one commit whose id, or whose tag's id, starts with prefix.
func (r *Repo) expand(prefix string) (string, error) {
	ids, err := r.ask("rev-parse", "--disambiguate="+strings.ToLower(prefix))
	if err != nil {
		return "", err
	}
	var commits []string
	for id := range strings.FieldsSeq(string(ids)) {
		if commit, err := r.peel(plumbing.NewHash(id)); err == nil && !slices.Contains(commits, commit) {
			commits = append(commits, commit)
		} else if err != nil && !errors.Is(err, errNotCommit) {
			return "", err
		}
	}
	switch len(commits) {
	case 0:
		return "", &MissingError{Kind: "ref", Name: prefix, Repo: r.Path}
	case 1:
		return commits[0], nil
	}
	return "", fmt.Errorf("%s is ambiguous in %s; give more of one of: %s", prefix, r.Path, strings.Join(commits, ", "))
}

// revParse leaves a revision that is more than a name to git.
func (r *Repo) revParse(ref string) (string, error) {
	// Of plain names, only FETCH_HEAD and its like, and those that git describe
	// prints, can still mean something. Others need not cost a process.
	worthAsking := !isRefName(ref) || strings.HasSuffix(ref, "_HEAD") || strings.Contains(ref, "-g")
	if worthAsking && !strings.HasPrefix(ref, "-") && !strings.ContainsRune(ref, 0) {
		out, err := r.ask("rev-parse", "--verify", "--quiet", ref)
		if err != nil {
			return "", err
		}
		if id := string(bytes.TrimSpace(out)); plumbing.IsHash(id) {
			return r.peel(plumbing.NewHash(id))
		}
	}
	return "", &MissingError{Kind: "ref", Name: ref, Repo: r.Path}
}

// ask runs a git command that looks something up in the repository, and
// returns nothing if git does not find it.
func (r *Repo) ask(args ...string) ([]byte, error) {
	out, err := r.git(context.Background(), append([]string{"--git-dir=" + r.gitDir}, args...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil
	}
	return out, err
}

// isRefName reports whether git allows name, under refs/, for a ref.
func isRefName(name string) bool {
	return name != "@" && plumbing.ReferenceName("refs/any/"+name).Validate() == nil
}

func isAbbreviation(name string) bool {
	return len(name) >= 4 && len(name) < 40 && IsHex(name, len(name))
}

// IsHex reports whether text is exactly that many hexadecimal digits.
func IsHex(text string, digits int) bool {
	return len(text) == digits && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

// FirstWith returns the oldest commit on HEAD's own line that brought a text into
// a file. It is "" if there is none, or if the history is not at hand.
func (r *Repo) FirstWith(ctx context.Context, file, text string) string {
	if known, ok := r.firsts.Load([2]string{file, text}); ok {
		return known.(string)
	}
	out, _ := r.git(ctx, "log", "--first-parent", "--no-textconv", "--no-show-signature", "--format=%H", "-S"+text, "HEAD", "--", file)
	if commits := strings.Fields(string(out)); len(commits) > 0 {
		r.firsts.Store([2]string{file, text}, commits[len(commits)-1])
		return commits[len(commits)-1]
	}
	return ""
}

// A refStore holds a repository's refs.
type refStore interface {
	Ref(plumbing.ReferenceName) (*plumbing.Reference, error)
	Refs() ([]*plumbing.Reference, error)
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

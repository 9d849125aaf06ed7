package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing"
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
	return []string{name, "refs/" + name, tagPrefix + name, "refs/heads/" + name, "refs/remotes/" + name, "refs/remotes/" + name + "/HEAD"}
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
	listed, err := r.listedRefs()
	if err != nil {
		return nil, err
	}
	var names []string
	for line := range bytes.Lines(listed) {
		if _, name, ok := bytes.Cut(line, []byte(" "+tagPrefix)); ok {
			names = append(names, string(bytes.TrimSpace(name)))
		}
	}
	err = fs.WalkDir(os.DirFS(filepath.Join(r.commonDir, tagPrefix)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && isRefName(name) {
			names = append(names, name)
		} else if !isAbsent(err) {
			return err
		}
		return nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// refCommit returns the commit that a ref, named in full, leads to.
func (r *Repo) refCommit(name string) (commit string, ok bool, err error) {
	const longestChain = 5 // of symbolic refs, as in git
	for range longestChain {
		value, err := r.refValue(name)
		if value == "" || err != nil {
			return "", false, err
		}
		if plumbing.IsHash(value) {
			commit, err = r.peel(plumbing.NewHash(value))
			return commit, true, err
		}
		target, ok := strings.CutPrefix(value, "ref: ")
		if !ok || !isRefName(target) {
			break
		}
		name = target
	}
	return "", false, fmt.Errorf("%s: the ref %s is damaged, or is not of a SHA-1 repository", r.Path, name)
}

// refValue returns what a ref holds: an id, "ref: NAME", or "" if it does not
// exist. Refs move, so nothing is remembered.
func (r *Repo) refValue(name string) (string, error) {
	dir := r.commonDir
	if name == "HEAD" {
		dir = r.gitDir
	} else if !strings.HasPrefix(name, "refs/") {
		return "", nil
	}
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !r.hasReftable() {
		if text, err := os.ReadFile(path); !isAbsent(err) { // else git has just packed it
			return string(bytes.TrimSpace(text)), err
		}
	}
	listed, err := r.listedRefs()
	end := bytes.Index(listed, []byte(" "+name+"\n"))
	if end < 0 {
		return "", err
	}
	return string(listed[bytes.LastIndexByte(listed[:end], '\n')+1 : end]), nil
}

func (r *Repo) hasReftable() bool {
	_, err := os.Stat(filepath.Join(r.commonDir, "reftable"))
	return err == nil
}

// listedRefs returns a line "ID NAME" for each ref that has no file of its own.
func (r *Repo) listedRefs() ([]byte, error) {
	if r.hasReftable() {
		return r.ask("show-ref", "--head")
	}
	text, err := os.ReadFile(filepath.Join(r.commonDir, "packed-refs"))
	if isAbsent(err) {
		return nil, nil
	}
	return text, err
}

// peel follows annotated tags to a commit.
func (r *Repo) peel(id ID) (string, error) {
	for {
		object, err := r.object(id, plumbing.CommitObject)
		switch {
		case err != nil:
			return "", err
		case object.Type == plumbing.CommitObject:
			return id.String(), nil
		case object.Type != plumbing.TagObject:
			return "", fmt.Errorf("%s: %s is a %s: %w", r.Path, id, object.Type, errNotCommit)
		}
		if id, err = r.firstID(id, object.Data, "object "); err != nil {
			return "", err
		}
	}
}

var errNotCommit = errors.New("not a commit")

// firstID returns the id after field, on the first line of a commit or tag.
func (r *Repo) firstID(of ID, data []byte, field string) (ID, error) {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	id, ok := strings.CutPrefix(string(line), field)
	if !ok || !plumbing.IsHash(id) {
		return ID{}, fmt.Errorf("%s: object %s is malformed: it names no %s", r.Path, of, strings.TrimSpace(field))
	}
	return plumbing.NewHash(id), nil
}

// expand returns the one commit whose id, or whose tag's id, starts with prefix.
func (r *Repo) expand(prefix string) (string, error) {
	ids, err := r.objects.WithPrefix(strings.ToLower(prefix))
	if err != nil {
		return "", err
	}
	var commits []string
	for _, id := range ids {
		if commit, err := r.peel(id); err == nil && !slices.Contains(commits, commit) {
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

// isPlainName reports whether name is a ref's name that needs no quoting.
func isPlainName(name string) bool {
	return isRefName(name) && name[0] != '-' && !strings.ContainsFunc(name, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("-_./+@", c)
	})
}

func isAbbreviation(name string) bool {
	return len(name) >= 4 && len(name) < 40 && strings.Trim(name, "0123456789abcdefABCDEF") == ""
}

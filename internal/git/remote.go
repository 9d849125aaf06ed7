package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gofrs/flock"

	"github.com/dshlock/dshlock/internal/git/gitcmd"
	"github.com/dshlock/dshlock/internal/progress"
)

// A remote is a repository to fetch from, and the cache's copy of it.
type remote struct {
	address
	dir   string
	draft string // see [remote.begin]
}

// settings override those of the user that would spoil the copy.
var settings = []string{
	"protocol.ext.allow=never",
	"fetch.unpackLimit=1", // one pack, which appears whole or not at all
	"pack.indexVersion=2",
	"gc.auto=0", "maintenance.auto=false", "fetch.writeCommitGraph=false",
	"core.logAllRefUpdates=false", // a log would hold the URL
	"http.lowSpeedLimit=1", "http.lowSpeedTime=120",
}

// git runs git on the draft, and passes on its progress.
func (r remote) git(ctx context.Context, input string, args ...string) ([]byte, error) {
	var options []string
	for _, setting := range settings {
		options = append(options, "-c", setting)
	}
	if strings.Contains(r.user, ":") {
		options = append(options, "-c", "credential.helper=") // it would store the password
	}
	cmd := gitcmd.Command(ctx, filepath.Dir(r.dir), append(options, args...)...)
	cmd.Env = slices.Concat([]string{"GIT_TERMINAL_PROMPT=0"}, cmd.Env, []string{"GIT_DIR=" + r.draft, "GIT_OBJECT_DIRECTORY=" + filepath.Join(r.dir, "objects")})
	said := &messages{ctx: ctx, from: r.address}
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), said
	// Interrupted, git removes its locks. It is killed where it cannot be.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 500 * time.Millisecond
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a helper, such as ssh's, has stayed on
		return out, nil
	}
	said.endLine()
	return nil, fmt.Errorf("git %s: %s (%w)", args[0], strings.Join(said.last, "; "), err)
}

// messages receives what git says on its standard error.
type messages struct {
	ctx  context.Context
	from address
	line []byte
	last []string // the last few lines that were not progress
}

func (m *messages) Write(data []byte) (int, error) {
	const longestLine = 4096
	for _, b := range data {
		if b == '\r' || b == '\n' {
			m.endLine()
		} else if len(m.line) < longestLine {
			m.line = append(m.line, b)
		}
	}
	return len(data), nil
}

func (m *messages) endLine() {
	const mostLines = 6
	line := m.from.scrub(string(m.line))
	m.line = m.line[:0]
	switch {
	case line == "":
	case strings.Contains(line, "% (") || strings.HasSuffix(line, ", done."):
		progress.Stepf(m.ctx, "%s", strings.TrimPrefix(line, "remote: "))
	default:
		m.last = append(m.last[max(len(m.last)+1-mostLines, 0):], line)
	}
}

// An offer maps each ref of a repository to the commit that it leads to.
type offer map[string]string

// list runs a git command that prints lines of an id, a tab and a ref.
func (r remote) list(ctx context.Context, args ...string) (offer, error) {
	out, err := r.git(ctx, "", args...)
	refs := offer{}
	for line := range bytes.Lines(out) {
		id, name, _ := strings.Cut(string(bytes.TrimSpace(line)), "\t")
		name = strings.TrimSuffix(name, "^{}") // follows its annotated tag
		if plumbing.IsHash(id) && (name == "HEAD" || strings.HasPrefix(name, "refs/") && isRefName(name)) {
			refs[name] = id
		}
	}
	return refs, err
}

// releases lists the full names of the release tags, in byte order.
func (o offer) releases() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(name string) bool { return !strings.HasPrefix(name, tagPrefix+ReleasePrefix) })
}

// find returns the commit that ref names and, unless ref is an id, its full name.
func (o offer) find(ref string) (commit, name string, err error) {
	if plumbing.IsHash(ref) {
		return strings.ToLower(ref), "", nil
	}
	for _, name := range fullNames(ref) {
		if commit, ok := o[name]; ok {
			return commit, name, nil
		}
	}
	if !isAbbreviation(ref) {
		return "", "", &NoRefError{ref}
	}
	for id := range maps.Values(o) {
		if strings.HasPrefix(id, strings.ToLower(ref)) && id != commit {
			if commit != "" {
				return "", "", fmt.Errorf("%s is ambiguous; give all 40 digits", ref)
			}
			commit = id
		}
	}
	if commit == "" {
		return "", "", fmt.Errorf("no tag or branch is at %s; to fetch any other commit, give all 40 digits", ref)
	}
	return commit, "", nil
}

// A NoRefError says that the repository to fetch from has no such tag or branch.
type NoRefError struct{ Ref string }

func (e *NoRefError) Error() string { return fmt.Sprintf("it has no tag or branch %q", e.Ref) }

// drafts is the folder of a copy that holds the drafts of fetches.
const drafts = "drafts"

// lock waits until no other fetch is writing the copy.
func (r remote) lock(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(r.dir), 0o700); err != nil {
		return nil, fmt.Errorf("the cache cannot be written; set DSHLOCK_CACHE to another folder: %w", err)
	}
	lock := flock.New(r.dir + ".lock")
	ok, err := lock.TryLock()
	if !ok && err == nil {
		progress.Stepf(ctx, "waiting for another fetch")
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	return lock, err
}

// begin makes the draft: a git directory that starts with the copy's refs and
// shares its objects. Git only adds whole packs to the copy, so one that
// outlives a killed fetch can harm neither the copy nor the next fetch. A copy
// that is damaged is thrown away.
func (r remote) begin(ctx context.Context) error {
	// What keeps git from running at all is no reason to throw the copy away.
	if _, err := gitcmd.Output(ctx, filepath.Dir(r.dir), "version"); err != nil {
		return fmt.Errorf("the git program is needed: %w", err)
	}
	packs := filepath.Join(r.dir, "objects", "pack")
	entries, _ := os.ReadDir(packs)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "tmp_") {
			os.Remove(filepath.Join(packs, entry.Name()))
		}
	}
	if repo, err := Open(r.dir); err == nil {
		whole := repo.objects.PacksAreWhole()
		if err := errors.Join(repo.Close(), r.writeDraft()); err != nil {
			return err
		}
		if _, err := r.git(ctx, "", "rev-list", "--all", "--count"); whole && err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if err := os.RemoveAll(r.dir); err != nil {
		return err
	}
	return r.writeDraft()
}

func (r remote) writeDraft() error {
	var err error
	for _, dir := range []string{filepath.Join(r.dir, "objects"), filepath.Join(r.dir, "refs"), filepath.Join(r.draft, "refs")} {
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
	}
	files := map[string][]byte{"config": []byte("[core]\n\tbare = true\n"), "HEAD": []byte("ref: " + fetchedHead + "\n")}
	for _, name := range []string{"shallow", "packed-refs"} {
		if data, err := os.ReadFile(filepath.Join(r.dir, name)); err == nil {
			files[name] = data
		}
	}
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(r.draft, name), data, 0o600))
	}
	return err
}

// publish gives the copy the draft's refs, all at once. HEAD comes last, as it
// is what makes a folder a repository.
func (r remote) publish(ctx context.Context) error {
	if _, err := r.git(ctx, "", "pack-refs", "--all"); err != nil {
		return err
	}
	for _, name := range []string{"config", "shallow", "packed-refs", "HEAD"} {
		if err := os.Rename(filepath.Join(r.draft, name), filepath.Join(r.dir, name)); err != nil && !isAbsent(err) {
			return err
		}
	}
	return nil
}

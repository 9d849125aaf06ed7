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

// Package programs finds the programs that dshlock runs, and never one that a project could have put there.
//
// PATH often leads into the project: npm run puts node_modules/.bin first, and a relative entry means
// whatever folder a program starts in. Such entries are passed over. They are also kept from the
// program that is started, since git looks there for ssh, and npm and tsc for node.
package programs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// An OwnError says that the only program of a name is the project's own. It matches [exec.ErrNotFound].
type OwnError struct{ Name, Path string }

func (e *OwnError) Error() string {
	return fmt.Sprintf("the only %s on PATH is %s, which the project could have put there; install one outside the project", e.Name, e.Path)
}

func (e *OwnError) Unwrap() error { return exec.ErrNotFound }

// A Search is PATH, as it applies to work on one folder.
type Search struct {
	own              folders
	trusted, skipped []string
}

// Outside returns the search that leaves out every project given to [Distrust], and the git
// repositories and node_modules folders around dir.
func Outside(dir string) *Search {
	s := &Search{own: append(around(dir), distrusted()...)}
	for _, entry := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(entry) && !s.own.hold(entry) {
			s.trusted = append(s.trusted, entry)
		} else {
			s.skipped = append(s.skipped, entry)
		}
	}
	return s
}

// Find returns the absolute path of the first program of that name. The error matches [exec.ErrNotFound].
func (s *Search) Find(name string) (string, error) {
	var own string
	for _, dir := range s.trusted {
		if found, err := Named(filepath.Join(dir, name)); err == nil && !s.own.hold(found) {
			return found, nil
		} else if err == nil {
			own = cmp.Or(own, found) // a link into the project
		}
	}
	for _, dir := range s.skipped {
		if found, err := Named(filepath.Join(dir, name)); err == nil {
			own = cmp.Or(own, found)
		}
	}
	if own != "" {
		return "", &OwnError{name, own}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// Named returns the absolute path of a program that is given by its path, with the extension that Windows needs.
func Named(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return exec.LookPath(path)
}

// Command prepares a program to run in dir, with this search as its PATH. The program is an absolute
// path, or a name for [Search.Find]. If there is none, running the command returns that error.
func (s *Search) Command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	var err error
	if !filepath.IsAbs(program) {
		program, err = s.Find(program)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Err = dir, cmp.Or(err, cmd.Err)
	// Windows looks in the working folder first, unless it is told not to.
	cmd.Env = append(cmd.Environ(), "PATH="+s.Path(), "NoDefaultCurrentDirectoryInExePath=1")
	return cmd
}

// Path returns the search as a value of PATH. It is never empty, which would mean the working folder.
func (s *Search) Path() string {
	return cmp.Or(strings.Join(s.trusted, string(filepath.ListSeparator)), os.DevNull)
}

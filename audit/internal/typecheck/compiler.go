package typecheck

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/files/confined"
)

// A compiler is a tsc program that has answered for its version.
type compiler struct {
	path         string
	version      string
	major, minor int
	// search is PATH without the project's folders, since tsc is a script that looks there for node.
	search []string
}

func findCompiler(ctx context.Context, given, root string) (*compiler, error) {
	c := &compiler{}
	var own string // a tsc that belongs to the project
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		trusted := filepath.IsAbs(dir) && !isProjects(dir, root)
		if trusted {
			c.search = append(c.search, dir)
		}
		if c.path != "" || given != "" {
			continue
		}
		switch found, err := executable(filepath.Join(dir, "tsc")); {
		case err != nil:
		case trusted && !isProjects(found, root):
			c.path = found
		default:
			own = cmp.Or(own, found)
		}
	}
	switch {
	case given != "":
		var err error
		if c.path, err = executable(given); err != nil {
			return nil, fmt.Errorf("cannot run the TypeScript compiler: %w", err)
		}
	case c.path == "" && own != "":
		return nil, report.Errorf("%s but %s, which the project could have put there; to run it, pass %s", ErrNoCompiler, own, report.Compiler.With(own))
	case c.path == "":
		return nil, ErrNoCompiler
	}
	return c, c.readVersion(ctx)
}

// executable returns the absolute path of a program, with the extension that Windows needs.
func executable(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return exec.LookPath(name)
}

// isProjects reports whether name lies in the project or leads into it, or is a node_modules/.bin
// folder of the repository around it.
func isProjects(name, root string) bool {
	resolved := realPath(name)
	if within(root, name) || within(root, resolved) {
		return true
	}
	top := confined.GitRoot(root)
	return top != "" && within(top, resolved) && strings.HasSuffix(filepath.ToSlash(resolved), "/node_modules/.bin")
}

// realPath returns name with its symbolic links resolved, as far as that can be done.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

func within(dir, name string) bool {
	relative, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(relative)
}

func (c *compiler) readVersion(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "dshlock-tsc-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	out, err := c.output(ctx, dir, "--version")
	if err != nil {
		return err
	}
	_, version, _ := strings.Cut(out, "Version ")
	if _, err := fmt.Sscanf(version, "%d.%d", &c.major, &c.minor); err != nil {
		return fmt.Errorf("%s is not a working TypeScript compiler: --version gave %s", c.path, excerpt(out))
	}
	if c.version = strings.Fields(version)[0]; c.major < 5 {
		return fmt.Errorf("%s is TypeScript %s; version 5 or later is needed", c.path, c.version)
	}
	return nil
}

// output runs the compiler in dir, which is never the project: there, a version manager would choose
// the project's own compiler. The exit codes 1 and 2, which stand for diagnostics, are not errors.
func (c *compiler) output(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, c.path, args...)
	var out bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &out, &out, time.Second
	// TypeScript 7 is a Go program, and a third faster with fewer collections. Of two settings the last counts.
	cmd.Env = slices.Concat([]string{"GOGC=400"}, cmd.Environ(), []string{"PATH=" + strings.Join(c.search, string(filepath.ListSeparator))})
	stopChildrenToo(cmd)
	err := cmd.Run()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1 && exit.ExitCode() != 2) {
		return "", fmt.Errorf("%s failed (%w) and printed %s", c.path, err, excerpt(out.String()))
	}
	return out.String(), nil
}

func excerpt(output string) string {
	if output = strings.Join(strings.Fields(output), " "); output == "" {
		return "nothing"
	}
	return fmt.Sprintf("%.300q", output)
}

// typeRoots returns the @types folders that are installed beside the compiler.
func (c *compiler) typeRoots() []string {
	var roots []string
	for _, modules := range nodeModules(filepath.Dir(realPath(c.path))) {
		roots = append(roots, filepath.Join(modules, "@types"))
	}
	return roots
}

// nodeModules returns the node_modules folders in and above dir, nearest first.
func nodeModules(dir string) []string {
	var found []string
	for last := ""; dir != last; last, dir = dir, filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, "node_modules")); err == nil && info.IsDir() {
			found = append(found, filepath.Join(dir, "node_modules"))
		}
	}
	return found
}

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
	"runtime"
	"strings"
	"time"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/proctree"
	"github.com/dshlock/dshlock/internal/programs"
)

// A compiler is a tsc program that has answered for its version.
type compiler struct {
	// path is what was named or found, and program what is run for it.
	path, program string
	version       string
	major, minor  int
	// search is also the compiler's own PATH, since tsc is a script that looks there for node.
	search *programs.Search
}

func findCompiler(ctx context.Context, given, root string) (*compiler, error) {
	programs.Distrust(root)
	c := &compiler{search: programs.Outside(root)}
	var err error
	if given != "" {
		if c.path, err = programs.Named(given); err != nil {
			return nil, fmt.Errorf("cannot run the TypeScript compiler: %w", err)
		}
	} else if c.path, err = c.search.Find("tsc"); err != nil {
		if own, ok := errors.AsType[*programs.OwnError](err); ok {
			return nil, diag.NewError("%s but %s, which the project could have put there; to run it, pass %s", ErrNoCompiler, own.Path, report.Compiler.With(own.Path))
		}
		return nil, ErrNoCompiler
	}
	c.program = cmp.Or(native(c.path), c.path)
	return c, c.readVersion(ctx)
}

// OwnCompiler returns the path of the tsc that is installed for the project at root, or "". It does not run it.
func OwnCompiler(root string) string {
	for _, modules := range nodeModules(root) {
		if path, err := programs.Named(filepath.Join(modules, ".bin", "tsc")); err == nil {
			return path
		}
	}
	return ""
}

// realPath returns name with its symbolic links resolved, as far as that can be done.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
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
	cmd := c.search.Command(ctx, dir, c.program, args...)
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &out, time.Second
	// TypeScript 7 is a Go program, and a third faster with fewer collections. Of two settings the last counts.
	cmd.Env = append([]string{"GOGC=400"}, cmd.Env...)
	err := proctree.Start(cmd) // TypeScript 7's tsc is a script that starts the real compiler
	if err == nil {
		err = cmd.Wait()
	}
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
	return lists.Map(nodeModules(filepath.Dir(realPath(c.path))), func(modules string) string { return filepath.Join(modules, "@types") })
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

// native returns the program that TypeScript 7's tsc script would start, or "".
// Starting Node only to reach it takes a quarter of a run. It is taken only from
// the folder that holds the script's own package, and at that package's version.
func native(script string) string {
	script = realPath(script)
	own := filepath.Dir(filepath.Dir(script))
	modules := filepath.Dir(own)
	if info, err := os.Stat(modules); err != nil || info.Mode()&0o022 != 0 || filepath.Base(script) != "tsc" {
		return "" // where others may write, the script checks who owns the program
	}
	name, version := packageAt(own)
	platform := "typescript-" + runtime.GOOS + "-" + cmp.Or(map[string]string{"amd64": "x64"}[runtime.GOARCH], runtime.GOARCH)
	for _, modules := range []string{filepath.Join(own, "node_modules"), modules} {
		dir := filepath.Join(modules, "@typescript", platform)
		if _, beside := packageAt(dir); name == "typescript" && beside != "" && beside == version {
			path, _ := programs.Named(filepath.Join(dir, "lib", "tsc"))
			return path
		}
	}
	return ""
}

// packageAt returns the name and the version of the package in a folder, or "" for both.
func packageAt(dir string) (name, version string) {
	text, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	doc, _ := jsondoc.ParseLenient("package.json", text)
	return doc.Get("name").Str(), doc.Get("version").Str()
}

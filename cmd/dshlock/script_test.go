package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dshlock": main, "job": job})
}

// job stands for a project's tests. It prints DSH's variables and what its
// home holds, and then does as its arguments say: "fail", or "write FILE".
func job() {
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, "DSH_") {
			fmt.Println(entry)
		}
	}
	entries, err := os.ReadDir(os.Getenv("DSH_HOME"))
	fmt.Println("home:", len(entries), err)
	switch args := os.Args[1:]; {
	case len(args) == 1:
		os.Exit(7)
	case len(args) == 2 && os.WriteFile(args[1], []byte("written"), 0o666) != nil:
		os.Exit(1)
	}
}

// TestScripts runs the transcripts on the fixture Harness.
func TestScripts(t *testing.T) {
	params := scriptParams(t, fixtureHarness(t).Dir)
	params.Dir = "testdata/script"
	testscript.Run(t, params)
}

// TestWalksOnTheRealHarness runs the manual's two walks on the real one.
func TestWalksOnTheRealHarness(t *testing.T) {
	params := scriptParams(t, gittest.Harness(t))
	params.Files = []string{"testdata/script/walk_channels.txtar", "testdata/script/walk_plugin.txtar"}
	testscript.Run(t, params)
}

func scriptParams(t *testing.T, harness string) testscript.Params {
	repo := gittest.Open(t, harness)
	env := map[string]string{"HARNESS": harness, "OFFICIAL": ledger.Repository}
	for name, ref := range map[string]string{"OLD": "dsh-v" + oldRelease, "NEW": "dsh-v" + newRelease, "MAIN": "HEAD"} {
		id, err := repo.Resolve(ref)
		require.NoError(t, err)
		env[name] = id
	}
	for i, name := range []string{"ALPHA4", "RC1", "ALPHA1"} {
		env[name] = ledger.Builtin()[i].Commit
	}
	return testscript.Params{
		Setup: func(e *testscript.Env) error {
			for name, value := range env {
				e.Setenv(name, value)
			}
			e.Setenv("DSHLOCK_BIN", filepath.SplitList(e.Getenv("PATH"))[0])
			e.Setenv("HOME", filepath.Join(e.WorkDir, ".home"))
			e.Setenv("DSHLOCK_CACHE", filepath.Join(e.WorkDir, ".cache"))
			e.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			// The official URL leads to the repository under test, so nothing reaches another host.
			e.Setenv("GIT_CONFIG_COUNT", "1")
			e.Setenv("GIT_CONFIG_KEY_0", "url.file://"+filepath.ToSlash(harness)+".insteadOf")
			e.Setenv("GIT_CONFIG_VALUE_0", ledger.Repository)
			return nil
		},
		Condition: func(name string) (bool, error) {
			// [exec:NAME] would look on the PATH of the first script to ask, which may hold a stand-in.
			if program, ok := strings.CutPrefix(name, "installed:"); ok {
				_, err := exec.LookPath(program)
				return err == nil, nil
			}
			if name != "sarif-schema" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return os.Getenv(sarifVariable) != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "follow": follow, "expand": expand, "replace": replace, "resave": resave,
			"digest": digest, "valid": valid, "registry": registry,
		},
	}
}

// exits CODE ARGS... runs dshlock, which must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec("dshlock", args[1:]...); err != nil {
		code = err.(*exec.ExitError).ExitCode() //nolint:errorlint // Exec does not wrap
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// follow FILE VERB CODE [ARGS...] runs the command with that verb that the
// output in FILE tells the user to run, with further arguments.
func follow(ts *testscript.TestScript, _ bool, args []string) {
	command := regexp.MustCompile("dshlock (" + args[1] + "\\b[^`\n]*)").FindStringSubmatch(ts.ReadFile(args[0]))
	if command == nil {
		ts.Fatalf("the output names no dshlock %s command", args[1])
	}
	exits(ts, false, append(append(args[2:3:3], strings.Fields(command[1])...), args[3:]...))
}

func write(ts *testscript.TestScript, name, text string) {
	ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o666))
}

// expand FILE... puts the values of variables into files.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		write(ts, name, os.Expand(ts.ReadFile(name), ts.Getenv))
	}
}

// replace FILE PATTERN TEXT replaces every match, of which there must be one.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text, pattern := ts.ReadFile(args[0]), regexp.MustCompile(args[1])
	if !pattern.MatchString(text) {
		ts.Fatalf("no match for %s in %s", args[1], args[0])
	}
	write(ts, args[0], pattern.ReplaceAllString(text, args[2]))
}

// resave FILE... saves files as an editor on Windows may: with a byte order mark and CRLF.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		write(ts, name, "\ufeff"+strings.ReplaceAll(string(textfile.LF([]byte(ts.ReadFile(name)))), "\n", "\r\n"))
	}
}

// digest VARIABLE FILE sets a variable to a file's SHA-256.
func digest(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], jsondoc.Digest([]byte(ts.ReadFile(args[1]))))
}

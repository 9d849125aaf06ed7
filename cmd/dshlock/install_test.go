package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

const module = "github.com/dshlock/dshlock"

// A user is a shell outside the checkout, in a copy of an example project.
type user struct {
	t   *testing.T
	dir string
	env []string
}

func newUser(t *testing.T, example string) *user {
	if os.Getenv("DSHLOCK_TEST_INSTALL") == "" {
		t.Skip("builds dshlock afresh, which takes minutes; set DSHLOCK_TEST_INSTALL=1")
	}
	u := &user{t, filepath.Join(t.TempDir(), "my project"), []string{"DSHLOCK_CACHE=" + t.TempDir()}}
	require.NoError(t, os.CopyFS(u.dir, os.DirFS(filepath.Join(checkout(t), "testdata", example))))
	return u
}

func checkout(t *testing.T) string {
	path, err := filepath.Abs("../..")
	require.NoError(t, err)
	return path
}

func (u *user) try(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = u.dir, append(os.Environ(), u.env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (u *user) run(program string, args ...string) string {
	u.t.Helper()
	out, err := u.try(program, args...)
	require.NoError(u.t, err, out)
	return out
}

// redirect makes git read a URL from a local repository.
func (u *user) redirect(url, dir string) {
	u.env = append(u.env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+filepath.ToSlash(dir)+".insteadOf", "GIT_CONFIG_VALUE_0="+url)
}

// fromGit has the go command get dshlock from a local git repository of this
// checkout's files, and other modules from those that are already downloaded.
func (u *user) fromGit() {
	repo, files := gittest.New(u.t), gittest.Files{}
	for name := range strings.Lines(gittest.Git(u.t, checkout(u.t), "ls-files", "--cached", "--others", "--exclude-standard")) {
		if text, err := os.ReadFile(filepath.Join(checkout(u.t), strings.TrimSpace(name))); err == nil {
			files[strings.TrimSpace(name)] = string(text)
		}
	}
	repo.Commit(files, "v0.1.0")
	u.redirect("https://"+module, repo.Dir)
	downloads := filepath.Join(strings.TrimSpace(u.run("go", "env", "GOMODCACHE")), "cache", "download")
	u.env = append(u.env, "GOPRIVATE="+module, "GOPROXY=file://"+filepath.ToSlash(downloads), "GOSUMDB=off",
		"GOMODCACHE="+u.t.TempDir(), "GOFLAGS=-modcacherw -trimpath")
}

func TestNpmPackages(t *testing.T) {
	u, out := newUser(t, "plugin"), t.TempDir()
	u.env = append(u.env, "TARGETS="+runtime.GOOS+"/"+runtime.GOARCH, "npm_config_cache="+t.TempDir())
	u.run("bash", filepath.Join(checkout(t), "packaging", "build.sh"), "1.2.3", out)

	built := gittest.Folder(t, out)
	require.Len(t, built, 4)
	for name, content := range built.Without("SHA256SUMS") {
		assert.Contains(t, built["SHA256SUMS"], jsondoc.Digest([]byte(content))+"  "+name)
		if !strings.HasSuffix(name, ".tgz") {
			continue
		}
		npx := []string{"--yes", "--offline", "--ignore-scripts", "--package", filepath.Join(out, name), "dshlock"}
		assert.Equal(t, "dshlock 1.2.3\n", u.run("npx", append(npx, "--version")...))
		assert.Contains(t, u.run("npx", append(npx, "verify", "--no-source")...), "(baseline)")
		_, err := u.try("npx", append(npx, "switch", "0.0.1")...)
		assert.EqualError(t, err, "exit status 3")
	}
}

func TestGoInstall(t *testing.T) {
	u, bin := newUser(t, "plugin"), t.TempDir()
	u.fromGit()
	u.env = append(u.env, "GOBIN="+bin)
	u.run("go", "install", module+"/cmd/dshlock@latest")
	assert.Equal(t, "dshlock v0.1.0\n", u.run(filepath.Join(bin, "dshlock"), "--version"))
	assert.Contains(t, u.run(filepath.Join(bin, "dshlock"), "verify", "--no-source"), "(baseline)")
}

func TestGoGetTool(t *testing.T) {
	u := newUser(t, "go-host")
	u.fromGit()
	for _, name := range []string{"go.mod", "go.sum", "dsh_contract.go"} {
		require.NoError(t, os.Remove(filepath.Join(u.dir, name)))
	}
	u.run("go", "mod", "init", "example.com/host")
	u.run("go", "mod", "edit", "-replace", module+"="+checkout(t))
	u.run("go", "get", "-tool", module+"/cmd/dshlock")
	u.run("go", "generate")
	u.run("go", "run", ".")
	assert.Contains(t, u.run("go", "tool", "dshlock", "verify"), "passed  contracts")
}

// TestAction runs the action's own shell steps, as a runner would.
func TestAction(t *testing.T) {
	u := newUser(t, "plugin")
	text, err := os.ReadFile(filepath.Join(checkout(t), "action.yml"))
	require.NoError(t, err)
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	require.NoError(t, yaml.Unmarshal(text, &action))
	script := ""
	for _, step := range action.Runs.Steps {
		script += step.Run + "\n"
	}
	require.NotContains(t, script, "${{", "an input must reach the shell as a variable, never as code")
	temp := t.TempDir()
	u.env = append(u.env, "GITHUB_ACTION_PATH="+checkout(t), "RUNNER_TEMP="+temp, "COMMAND=verify", "DIRECTORY=.", "CHANNEL=", "RELEASE=false")
	summary := filepath.Join(temp, "summary.md")
	u.env = append(u.env, "GITHUB_STEP_SUMMARY="+summary, "DSHLOCK_CACHE="+filepath.Join(temp, "dshlock-cache"))
	// The job has a Go workspace that lacks dshlock, and builds for another system.
	require.NoError(t, os.WriteFile(filepath.Join(temp, "go.work"), []byte("go 1.26.0\n"), 0o666))
	u.env = append(u.env, "GOWORK="+filepath.Join(temp, "go.work"), "GOOS=plan9", "GOFLAGS=-mod=vendor")
	u.redirect(ledger.Repository, fixtureHarness(t).Dir)

	out, err := u.try("bash", "-eo", "pipefail", "-c", script)
	require.EqualError(t, err, "exit status 1", "the fixture lacks the baseline")
	assert.Contains(t, out, "::warning title=dshlock skipped source::")

	u.dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "package.json"), []byte(`{"devDependencies": {"@deepseek-ai/dsh-tools": "`+newRelease+`"}}`), 0o666))
	out, err = u.try("bash", "-eo", "pipefail", "-c", script)
	require.EqualError(t, err, "exit status 3")
	assert.Contains(t, out, "::error file=package.json,line=1,title=dshlock commit-unaudited::")

	u.run(filepath.Join(temp, "dshlock", "dshlock"), "review", newRelease, "--by", "Ada", "--yes")
	assert.Contains(t, u.run("bash", "-eo", "pipefail", "-c", script), "passed  source")

	// The other commands need no pin and no review. The last step alone is run, as dshlock is built.
	check := func(command, imported string) (log, summed string, err error) {
		repo := gittest.New(t)
		repo.Commit(gittest.Files{
			"package.json": `{"name": "lamp", "main": "index.js", "peerDependencies": {"@deepseek-ai/dsh-tools": "*"}, "dsh": {"bundle": {"patch": "rows.yml"}}}`,
			"rows.yml":     "- insert: [{id: lamp, name: lamp}]\n",
			"index.js":     "import { " + imported + " } from '@deepseek-ai/dsh-tools'\nexport const apply = () => " + imported + "\n",
		})
		u.dir, u.env = repo.Dir, append(u.env, "COMMAND="+command)
		require.NoError(t, os.WriteFile(summary, nil, 0o666))
		log, err = u.try("bash", "-eo", "pipefail", "-c", action.Runs.Steps[len(action.Runs.Steps)-1].Run)
		text, _ := os.ReadFile(summary)
		return log, string(text), err
	}
	out, summed, err := check("latest", "defineTool")
	require.NoError(t, err, out)
	assert.Contains(t, summed, "### dshlock compat: passed")
	for _, command := range []string{"latest", "matrix"} {
		out, summed, err = check(command, "legacyTool")
		require.EqualError(t, err, "exit status 1", out)
		assert.Contains(t, out, "::error ")
		assert.Contains(t, summed, "legacyTool")
	}
	out, _, err = check("deploy", "defineTool")
	require.EqualError(t, err, "exit status 2")
	assert.Contains(t, out, "command must be")

	u.env = append(u.env, "PIP_NO_INDEX=1", "PIP_FIND_LINKS=", "npm_config_offline=true", "npm_config_cache="+t.TempDir())
	_, summed, err = check("boot", "defineTool")
	require.EqualError(t, err, "exit status 2")
	assert.Contains(t, summed, "    dshlock: "+newRelease+" cannot be installed")
}

package boot_test

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

type files map[string]string

// plugin adds a bundle with one row, whose manifest has some more members.
func (f files) plugin(folder, code, members string) files {
	name := filepath.Base(folder)
	f[folder+"/package.json"] = fmt.Sprintf(`{"name": %q, "version": "1.0.0", "type": "module", "main": "main.js", %s "dsh": {"bundle": {"patch": "rows.yml"}}}`, name, members)
	f[folder+"/rows.yml"] = fmt.Sprintf("- insert:\n    - {id: %s, name: %[1]s}\n", name)
	f[folder+"/main.js"] = code
	return f
}

// profile adds a headless profile in the folder "mine".
func (f files) profile(patch string, bundles ...string) files {
	list := strings.Join(append([]string{"@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless"}, bundles...), `", "`)
	f["mine/package.json"], f["mine/cordis.patch.yml"] = `{"dsh": {"profile": {"bundles": ["`+list+`"]}}}`, patch
	return f
}

func (f files) write(t *testing.T) string {
	dir := t.TempDir()
	for name, text := range f {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	return dir
}

func read(t *testing.T, dir string) files {
	found := files{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); err == nil && !entry.IsDir() {
			found[name] = string(text)
		}
		return err
	}))
	return found
}

// shared keeps what each release does with no plugin, which would otherwise double the boots.
var shared *cache.Cache

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "boot-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	shared = cache.At(dir)
	m.Run()
}

func boot(ctx context.Context, t *testing.T, dir string, options audit.BootOptions, paths ...string) (*report.Report, error) {
	p, err := audit.Open(ctx, audit.Options{Dir: dir, Unpinned: true, Cache: shared})
	require.NoError(t, err)
	defer p.Close()
	return p.Boot(ctx, paths, options)
}

func on(t *testing.T, version string) audit.BootOptions {
	t.Setenv("PATH", filepath.Join(dshtest.Root(t), "node", "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	return audit.BootOptions{DSH: dshtest.Command(t, version), Timeout: 10 * time.Minute}
}

// rowsOf returns each project's state and cause, by its name.
func rowsOf(r *report.Report) map[string]string {
	rows := map[string]string{}
	for _, p := range r.Several.Projects {
		rows[p.Name] = strings.TrimSpace(p.State + " " + p.Cause.String())
	}
	return rows
}

const sound = "export function apply() {}"

func TestEveryPluginOfAProfileGetsAVerdict(t *testing.T) {
	for version, outcome := range map[string]report.Outcome{dshtest.Version: report.Stops, dshtest.Baseline: report.Stops, dshtest.Latest: report.Degraded} {
		t.Run(version, func(t *testing.T) {
			home := files{}.profile("- {id: resting, disabled: true}\n- insert: [{id: by-hand, name: plain}]\n", "thrower", "idle", "picky", "resting", "half").
				plugin("mine/node_modules/thrower", "\n\nexport function apply() { throw new RangeError('out of tea') }", "").
				plugin("mine/node_modules/idle", "export const inject = ['kettle']\n"+sound, "").
				plugin("mine/node_modules/picky", sound, `"engines": {"dsh": "<0.2.0-0"},`).
				plugin("mine/node_modules/resting", "not code at all", "").
				plugin("mine/node_modules/half", "export function apply(ctx) {\n  ctx.inject(['tools'], (ctx) => { ctx.tools.pour() })\n}", "").
				plugin("mine/node_modules/plain", "export function apply() { setInterval(() => {}, 1000) }", "")
			home["mine/package.json"] = `{"dependencies": {"plain": "1"}, ` + home["mine/package.json"][1:]
			dir := home.write(t)
			r, err := boot(t.Context(), t, dir, on(t, version), "mine")
			require.NoError(t, err)

			rows := rowsOf(r)
			assert.Equal(t, outcome, r.Outcome)
			assert.Equal(t, version, r.Version)
			assert.Equal(t, "failed main.js:3: row thrower failed: RangeError: out of tea", rows["thrower"])
			assert.Equal(t, "waiting rows.yml:2: row idle waits for ever for the service kettle", rows["idle"])
			assert.Equal(t, "loaded main.js:2: a part of row half failed: TypeError: ctx.tools.pour is not a function", rows["half"])
			assert.Equal(t, "disabled", rows["resting"])
			assert.Equal(t, "loaded", rows["plain"])
			assert.Equal(t, "loaded", rows["mine"], "a wheel's own faults are nobody's")
			assert.Regexp(t, map[bool]string{true: "^refused .*incompatible", false: "^loaded$"}[version == dshtest.Latest], rows["picky"])
			assert.Equal(t, []string{`- id: "thrower"`, "  disabled: true", `- id: "idle"`, "  disabled: true"}, r.Several.Patch)
			assert.Equal(t, home, read(t, dir), "the user's profile is not changed")
		})
	}
}

func TestAFaultOfNoRowIsTracedToItsLayer(t *testing.T) {
	dir := files{}.profile("- {id: commands, disabled: true}\n", "calm", "stray").
		plugin("mine/node_modules/calm", sound, "").
		plugin("mine/node_modules/stray", "export function apply() {\n  Promise.reject(new Error('nobody waits'))\n}", "").write(t)
	r, err := boot(t.Context(), t, dir, on(t, dshtest.Latest), "mine")
	require.NoError(t, err)
	rows := rowsOf(r)
	assert.Equal(t, report.Stops, r.Outcome)
	assert.Regexp(t, `^failed main.js:2: the boot stops: .*nobody waits`, rows["stray"])
	assert.Regexp(t, `^\w+ cordis.patch.yml: row \S+ waits for ever for the service commands`, rows["mine"])
	assert.Equal(t, "loaded", rows["calm"])
}

func TestAFolderIsBootedAsItsUsersGetIt(t *testing.T) {
	t.Setenv("A_SECRET", "kept")
	project := files{}.plugin("lamp", `import { defineTool } from '@deepseek-ai/dsh-tools'
		import wick from 'wick'
		export const inject = ['webServer']
		export function apply() { if (!wick || process.env.A_SECRET) throw new Error('wrong surroundings') }`, `"dependencies": {"wick": "1"},`).
		plugin("lamp/node_modules/wick", "export default true", "").
		plugin("lamp/node_modules/@deepseek-ai/dsh-tools", "throw new Error('the copy for development')", "")
	r, err := boot(t.Context(), t, filepath.Join(project.write(t), "lamp"), on(t, dshtest.Latest))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"lamp": "loaded"}, rowsOf(r))
	assert.Equal(t, report.Boots, r.Outcome)
	assert.Equal(t, report.Passed, r.Status())
}

func TestAPluginThatNoRowRunsDoesNotPass(t *testing.T) {
	project := files{}.plugin("lamp", sound, "").profile("[]").plugin("shared/lamp", "the installed one", "")
	project["lamp/rows.yml"] = "- {id: lamp, name: lamp}\n" // It lacks "insert".
	dir := project.write(t)
	require.NoError(t, os.Symlink("../shared", filepath.Join(dir, "mine", "node_modules")))
	r, err := boot(t.Context(), t, dir, on(t, dshtest.Latest), "mine", "lamp")
	require.NoError(t, err)
	assert.Contains(t, rowsOf(r)["lamp"], "its code was not run")
	assert.NotEmpty(t, r.Unchecked())
	assert.Equal(t, "the installed one", read(t, dir)["shared/lamp/main.js"], "nothing is written through a link")
}

func TestAPathThatIsNoPluginDoesNotKeepTheRestFromBeingTried(t *testing.T) {
	dir := files{"library/package.json": `{"name": "library"}`}.plugin("lamp", sound, "").write(t)
	r, err := boot(t.Context(), t, dir, on(t, dshtest.Latest), "library", "nowhere", "lamp")
	require.NoError(t, err)
	rows := rowsOf(r)
	assert.Regexp(t, `^not a plugin`, rows["library"])
	assert.Equal(t, report.CouldNotTell, r.Several.Projects[1].Verdict, rows["nowhere"])
	assert.Equal(t, "loaded", rows["lamp"])
	assert.Len(t, r.Unchecked(), 2)
}

// The web profile of this release applies its patches again once it is up, and gives such a row a new id.
func TestARowWithNoIDIsNotLostWhenItsSecondStartFails(t *testing.T) {
	project := files{}.profile("[]").plugin("lamp", `let starts = 0
		const again = Promise.withResolvers()
		export function apply(ctx) {
			if (starts++) { again.resolve(); throw new Error('already lit') }
			ctx.on('agent/pre-step', (step, next) => again.promise.then(next))
		}`, "")
	project["lamp/rows.yml"] = "- insert: [{name: lamp}]\n"
	project["mine/package.json"] = strings.Replace(project["mine/package.json"], "headless", "web-app", 1)
	r, err := boot(t.Context(), t, project.write(t), on(t, dshtest.Baseline), "mine", "lamp")
	require.NoError(t, err)
	assert.Regexp(t, `^loaded main.js:4: a part of .* already lit`, rowsOf(r)["lamp"])
	assert.Equal(t, report.Boots, r.Outcome)
}

func TestTheTurnGoesToTheModelOnLoopbackWhateverTheProfileChooses(t *testing.T) {
	dir := files{}.profile(`
- {id: agent-default-model, config: {provider: elsewhere, model: other}}
- {id: llm-deepseek, config: {baseURL: 'http://127.0.0.1:1', apiKeyEnv: MY_OWN_KEY}}`).write(t)
	r, err := boot(t.Context(), t, dir, on(t, dshtest.Version), "mine")
	require.NoError(t, err)
	assert.Equal(t, report.Boots, r.Outcome, rowsOf(r))
}

func TestAnInterruptedBootLeavesNoProcess(t *testing.T) {
	options := on(t, dshtest.Version)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	dir := files{}.plugin("daemon", fmt.Sprintf(`import { spawn } from 'node:child_process'
		export function apply() {
			spawn(process.execPath, ['-e', 'net.connect(%d, "127.0.0.1")'], { detached: true, stdio: 'ignore' })
			return new Promise(() => {})
		}`, listener.Addr().(*net.TCPAddr).Port), "").write(t)
	ctx, interrupt := context.WithCancel(t.Context())
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		if child, err := listener.Accept(); err == nil {
			interrupt()
			_, _ = child.Read(make([]byte, 1)) // It returns once the child has ended.
		}
	}()
	_, err = boot(ctx, t, dir, options, "daemon")
	interrupt()
	require.ErrorIs(t, err, context.Canceled)
	<-gone
}

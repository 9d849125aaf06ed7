package devsession_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The example is a module of its own. A copy of it is taken from its lock to an
// attached session.
func TestGoHostExample(t *testing.T) {
	const contract = "dsh_contract.go"
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	example, dir := filepath.Join(root, "testdata", "go-host"), t.TempDir()
	if _, err := os.Stat(example); err != nil {
		t.Skip("a downloaded module leaves out the example's module")
	}
	require.NoError(t, os.CopyFS(dir, os.DirFS(example)))
	require.NoError(t, os.Remove(filepath.Join(dir, contract)))
	run := func(name string, args ...string) (string, error) {
		command := exec.CommandContext(t.Context(), name, args...)
		command.Dir, command.Env = dir, append(os.Environ(), "GOWORK=off", "GOFLAGS=-buildvcs=false", "DSH_BASELINE_CHANNEL=")
		output, err := command.CombinedOutput()
		return string(output), err
	}
	must := func(name string, args ...string) string {
		output, err := run(name, args...)
		require.NoError(t, err, "%s\nIf go.mod has changed, run go mod tidy in %s.", output, example)
		return output
	}
	host := filepath.Join(dir, "host.exe")
	must("go", "mod", "edit", "-replace", "github.com/dshlock/dshlock="+root)
	must("go", "generate")
	must("go", "build", "-o", host)

	assert.Equal(t, "DSH 0.1.2-rc.1 at a66e470, Session format 0\nattached to demo, protocol v1\n"+
		"running dsh_version\nThis host is on 0.1.2-rc.1.\n", must(host))
	output, err := run(host, "-server-protocol", "2")
	assert.Error(t, err)
	assert.Contains(t, output, "the server speaks protocol v2, and this client v1")

	linked := must("go", "version", "-m", host)
	assert.Contains(t, linked, "github.com/dshlock/dshlock")
	assert.NotRegexp(t, "dep.*(go-git|jennifer)", linked)

	want, err := os.ReadFile(filepath.Join(dir, contract))
	require.NoError(t, err)
	got, err := os.ReadFile(filepath.Join(example, contract))
	require.NoError(t, err)
	assert.Equal(t, string(want), string(got), "run go generate in %s", example)
}

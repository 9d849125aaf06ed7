package contract_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// A copy of the example host sums the tokens in a log that the published Harness writes, and stops
// compiling once it is switched to a release whose endpoint takes other arguments.
func TestExampleHost(t *testing.T) {
	source, home := gittest.Harness(t), dshtest.NewHome(t)
	home.Model.Queue(
		dshtest.Reply{Tool: "bash", Arguments: `{"command": "true", "description": "Try"}`, InputTokens: 100, OutputTokens: 7},
		dshtest.Reply{Text: "Done.", InputTokens: 20, CachedTokens: 100, OutputTokens: 2},
	)
	boot := home.Boot("")
	require.True(t, boot.OK, boot.Output)

	root, err := filepath.Abs("../../..")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(root, "testdata/go-host"))))
	require.NoError(t, os.Remove(filepath.Join(dir, "dsh-reference.lock.json")))
	for name, value := range map[string]string{
		"GOWORK": "off", "GOFLAGS": "-buildvcs=false", "DSHLOCK_CACHE": t.TempDir(), "DSH_HARNESS_ROOT": source, "DSH_BASELINE_CHANNEL": "",
	} {
		t.Setenv(name, value)
	}
	must := func(line string, more ...string) string {
		out, err := run(t, dir, "", append(strings.Fields(line), more...)...)
		require.NoError(t, err, "%s\n%s", line, out)
		return out
	}
	must("go mod edit -replace", "github.com/dshlock/dshlock="+root)
	must("go tool dshlock review --by Test --yes", dshtest.Tag)
	must("go tool dshlock init", dshtest.Tag)
	must("go generate -tags types ./usage")
	assert.Regexp(t, `^220 tokens in, 9 out; to compact, call commands/execute with {"agentId":"session-[^"]+","line":"/compact","images":\[\]}\n$`,
		must("go run -tags types ./usage", home.SessionRoot()))

	must("go tool dshlock review --by Test --yes", tags[0])
	must("go tool dshlock switch", tags[0])
	t.Setenv("DSH_BASELINE_CHANNEL", "edge")
	must("go generate -tags types ./usage")
	out, err := run(t, dir, "", "go", "vet", "-tags", "types", "./usage")
	assert.Error(t, err)
	assert.Contains(t, out, "too many arguments in call to NewCommandsExecuteArgs")
}

package contract_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// The clone must have a tag built-VERSION, on a commit with the declarations that the release's wheel carries.
func TestSessionEndpointsOfTheRealReleases(t *testing.T) {
	for _, version := range []string{dshtest.Baseline, dshtest.Latest} {
		t.Run(version, func(t *testing.T) {
			commit, err := gittest.Open(t, gittest.Harness(t)).Commit("built-" + version)
			if err != nil {
				t.Skipf("the clone has no types for this release: %v", err)
			}
			home := dshtest.NewHomeOn(t, version)
			files := gittest.Files{"main.go": source(t, "session/main.go"), codegen.TypesFile: typesOf(t, commit).Source}
			if version == dshtest.Latest {
				files["later.go"] = source(t, "session/later.go")
			}
			dir := audittest.Write(t, files)
			build := []string{"go", "build", "-o", filepath.Join(dir, "session")}
			for name := range files {
				build = append(build, filepath.Join(dir, name))
			}
			out, err := run(t, ".", "", build...)
			require.NoError(t, err, out)

			program := exec.CommandContext(t.Context(), build[3], append([]string{version, home.Command}, home.Patches...)...)
			program.Dir, program.Env = home.Workspace, home.Env
			printed, err := program.CombinedOutput()
			require.NoError(t, err, "%s", printed)
			assert.Equal(t, `Hello from the test model. 11
Completed({"kind":"completed"})
Greetings
Baseline
gateway/bad-request
gateway/bad-request
session/not-found
session/queue-item-not-found
session/attachment-invalid
`, string(printed))
		})
	}
}

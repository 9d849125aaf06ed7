package audit_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// TestSwitchWritesWhatTheNodeScriptsDo compares with a project that they made.
func TestSwitchWritesWhatTheNodeScriptsDo(t *testing.T) {
	golden, dir := gittest.Shared(t, "golden/project"), t.TempDir()
	p, err := audit.Open(t.Context(), audit.Options{Dir: dir, HarnessRoot: gittest.Harness(t)})
	require.NoError(t, err)
	defer p.Close()
	passes := func(r *report.Report, err error) {
		t.Helper()
		require.NoError(t, err)
		require.Equal(t, report.Passed, r.Status(), "%v", r.Findings)
	}
	passes(p.Init(t.Context(), "0.1.0-rc.8"))
	for _, ref := range []string{"0.1.0-rc.8", "0.1.1-rc.2"} {
		draft, err := p.DraftReview(t.Context(), audit.ReviewOptions{CompatOptions: audit.CompatOptions{To: ref}, By: "Ada"})
		require.NoError(t, err)
		passes(p.RecordReview(t.Context(), draft))
	}
	passes(p.Switch(t.Context(), audit.SwitchOptions{To: "0.1.1-rc.2"}))
	assert.Equal(t, gittest.Folder(t, filepath.Join(golden, "baselines")), gittest.Folder(t, filepath.Join(dir, "baselines")))

	// Their lock verifies as well.
	text, err := os.ReadFile(filepath.Join(golden, "dsh-reference.lock.json"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "dsh-reference.lock.json"), text, 0o666))
	theirs, err := audit.Open(t.Context(), audit.Options{Dir: dir, HarnessRoot: gittest.Harness(t)})
	require.NoError(t, err)
	defer theirs.Close()
	passes(theirs.Verify(t.Context(), audit.VerifyOptions{}))
}

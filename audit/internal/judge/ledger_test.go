package judge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/judge/rules"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
)

func load(t testing.TB, f audittest.Fixture) *project.Project {
	dir, err := confined.Open(audittest.Write(t, f.Folder("project")))
	require.NoError(t, err)
	defer dir.Close()
	survey, err := project.Open(t.Context(), dir, project.Options{})
	require.NoError(t, err)
	return survey.Project()
}

// expectOfLedger checks the project against the snapshot that the file "snapshot" names.
func expectOfLedger(t *testing.T, f audittest.Fixture) {
	all := ledger.Builtin()
	i := slices.IndexFunc(all, func(s *ledger.Snapshot) bool { return s.Version == strings.TrimSpace(f["snapshot"]) })
	r := &report.Report{}
	diag.Add(r, judge.AgainstLedger(load(t, f), all[i])...)
	f.Expect(t, r.Findings)
}

func TestRelying(t *testing.T) {
	uses := load(t, audittest.Read(t, "testdata/findings/capability-absent.txtar"))
	assert.Equal(t, []rules.Reliance{
		{Capability: "list-returns-snapshots", File: "a.ts", Line: 13, Use: "ctx.sessionPersistence.list()"},
		{Capability: "session-barrier", File: "a.ts", Line: 9, Use: "ctx.sessions.flush"},
	}, rules.Relying(uses, "list-returns-snapshots", "session-barrier", "file-blocks", "no-such-capability"))
}

func TestTheClientsSessionsAreNotTheHosts(t *testing.T) {
	uses := load(t, audittest.Fixture{
		"project/package.json":    `{"dsh": {"client": {}}}`,
		"project/client/index.js": `export const apply = ctx => ctx.sessions.flush()`,
	})
	assert.Empty(t, rules.Relying(uses, "session-barrier"))
}

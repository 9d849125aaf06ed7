package compat_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/compat"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/usage"
)

func (f fixture) uses(t testing.TB) *usage.Uses {
	uses, err := usage.Read(t.Context(), newProject(t, f.folder("project")))
	require.NoError(t, err)
	return uses
}

// expectOfLedger checks the project against the snapshot that the file "snapshot" names.
func (f fixture) expectOfLedger(t *testing.T) {
	all := ledger.Builtin()
	i := slices.IndexFunc(all, func(s *ledger.Snapshot) bool { return s.Version == strings.TrimSpace(f["snapshot"]) })
	f.expect(t, compat.AgainstLedger(f.uses(t), all[i]))
}

func TestRelying(t *testing.T) {
	uses := readFixture(t, "testdata/findings/capability-absent.txtar").uses(t)
	assert.Equal(t, []compat.Reliance{
		{Capability: "list-returns-snapshots", File: "a.ts", Line: 13, Use: "ctx.sessionPersistence.list()"},
		{Capability: "session-barrier", File: "a.ts", Line: 9, Use: "ctx.sessions.flush"},
	}, compat.Relying(uses, "list-returns-snapshots", "session-barrier", "file-blocks", "no-such-capability"))
}

func TestTheClientsSessionsAreNotTheHosts(t *testing.T) {
	uses := fixture{
		"project/package.json":    `{"dsh": {"client": {}}}`,
		"project/client/index.js": `export const apply = ctx => ctx.sessions.flush()`,
	}.uses(t)
	assert.Empty(t, compat.Relying(uses, "session-barrier"))
}

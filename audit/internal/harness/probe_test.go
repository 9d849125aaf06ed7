package harness_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func TestFacts(t *testing.T) {
	earlier, later := open(t, fixture(t, "earlier")).Facts(), open(t, fixture(t, "later")).Facts()
	const gained, lost = "absent > present", "present > absent"
	want := map[string]string{
		"domain-compatible-versions": gained, "unit-compatible-versions": gained, "invalid-record-backup": gained,
		"projection-cache-version": "4 > 5", "projection-cache-compatible-versions": "absent > [3, 4]", "session-format-version": "0 > 2",
		"format-migrations": gained, "session-handles": gained, "persistence-by-id": lost, "list-returns-snapshots": gained,
		"session-barrier": gained, "async-agent-creation": gained, "chunk-records": lost, "settled-assistant-stream": gained,
		"live-chunks": gained, "team-quiet-messages": lost, "file-blocks": gained, "file-upload": gained,
		"http-proxy": gained, "native-fs-ext": gained,
	}
	for _, c := range ledger.Capabilities() {
		assert.Equal(t, want[c.ID], earlier[c.ID].String()+" > "+later[c.ID].String(), c.ID)
		assert.NotEmpty(t, later[c.ID].Evidence, c.ID)
	}
	assert.Equal(t, []string{"packages/agent-loop/src/index.ts"}, later["async-agent-creation"].Evidence)
}

func TestFactsOfGonePackages(t *testing.T) {
	for id, fact := range open(t, onePackage(gittest.Files{})).Facts() {
		if id == "format-migrations" || id == "file-upload" || id == "http-proxy" {
			assert.Equal(t, ledger.Absent, fact.State, id)
		} else {
			assert.Equal(t, ledger.Unknown, fact.State, id)
			assert.Contains(t, fact.Reason, "has no package", id)
		}
	}
}

func TestProbesThatCannotTell(t *testing.T) {
	s := open(t, onePackage(gittest.Files{"index.ts": `import { Far } from 'far'
		export const sum = 1 + 1, spread = define({ version: 1, ...more })
		export class A extends Far { inferred() {}; mixed(): void; mixed(a: 1): Promise<void> }`}))
	for want, probe := range map[string]ledger.Probe{
		"not made of literal whole numbers": {Kind: ledger.ProbeConstant, Name: "sum"},
		"may set version":                   {Kind: ledger.ProbeArgument, Name: "spread", Member: "version"},
		"a does not export B":               {Kind: ledger.ProbeMember, Name: "B", Member: "c"},
		"far is outside the workspace":      {Kind: ledger.ProbeMember, Name: "A", Member: "c"},
		"is not written":                    {Kind: ledger.ProbeAsync, Name: "A", Member: "inferred"},
		"overloads of mixed differ":         {Kind: ledger.ProbeAsync, Name: "A", Member: "mixed"},
	} {
		probe.Specifier = "a"
		fact := s.Probe(probe)
		assert.Equal(t, ledger.Unknown, fact.State, want)
		assert.Contains(t, fact.Reason, want)
	}
}

package contracts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts/baseline"
)

func TestParse(t *testing.T) {
	c, err := Parse(baseline.JSON)
	require.NoError(t, err)
	assert.Equal(t, baseline.Commit, c.Commit)
	assert.Equal(t, baseline.DevSessionProtocolVersions(), c.DevSessionProtocolVersions)
	assert.Equal(t, baseline.DocumentDigest, c.Document.Digest())
	assert.Equal(t, Present, c.State(baseline.CapabilityChunkRecords))
	assert.Equal(t, Absent, c.State("session-handles"))
	assert.Equal(t, Unknown, c.State("something-new"))
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		``:                                       "unexpected EOF",
		`{"schema_version":1}`:                   "commit is missing",
		`{"schema_version":2,"capabilities":[]}`: "upgrade",
		`{"schema_version":1,"commit":"c","capabilities":{"x":{"state":"true"}}}`: "not present, absent or unknown",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
	assert.Panics(t, func() { MustParse("null") })
}

func TestCapabilitiesWithoutRulesAnswerUnknown(t *testing.T) {
	c := MustParse(baseline.JSON)
	c.Rules = nil
	unit := Unit{Version: 5, CompatibleVersions: []int{4}}
	for layout := PerRecord; layout <= SQLite; layout++ {
		assert.Zero(t, c.Readable(layout, unit, 4))
		assert.Zero(t, c.Readable(layout, unit, 3))
	}
	assert.Zero(t, c.ValidCompatibleVersions(unit))
	assert.Zero(t, c.OnInvalidRecord(InvalidRecord{}))
	assert.Zero(t, c.OnInvalidRecord(InvalidRecord{BackupAndSkip: true, BackendBacksUp: true}))
	assert.Zero(t, c.ProjectionCacheReadable(3))
	assert.Zero(t, c.SameLineage(Lineage{}, Lineage{}))
	assert.Zero(t, c.OpenSession(2))
	assert.Zero(t, c.KeepsUnknownEvent(0, true))
}

func TestInvalidListDoesNotWiden(t *testing.T) {
	unit := Unit{Version: 5, CompatibleVersions: []int{4, 6}}
	assert.Equal(t, AnswerUnknown, MustParse(baseline.JSON).Readable(PerRecord, unit, 6))
}

package ledger

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/lock"
)

func ids(changes []Change) (list []string) {
	for _, change := range changes {
		list = append(list, change.Capability)
	}
	return list
}

func TestCompareToBaselineShowsStorageAlone(t *testing.T) {
	alpha4, rc1, _ := snapshots()
	c := Compare(alpha4, rc1)
	assert.Len(t, c.Gained, 4)
	assert.Len(t, c.Consequences, 4)
	assert.Empty(t, slices.Concat(c.Lost, c.Changed, c.Unknown))
	assert.Empty(t, c.Pending)
	assert.Contains(t, c.Inspect, "packages/storage/storage-json/src/per-record-unit.ts")
	assert.Contains(t, strings.Join(c.Test, "\n"), "no lineage")
	assert.NotRegexp(t, `(?i)alpha\.1|handle|v2|live-chunk|upload|proxy`, fmt.Sprint(c))

	back := Compare(rc1, alpha4)
	assert.Contains(t, back.Consequences, "Projection cache records of versions [3, 4] are no longer read.")
	assert.Contains(t, back.Inspect, "docs/subsystems/storage.md (as of 0.1.2-rc.1)")
}

func TestCompareFromHistorical(t *testing.T) {
	_, rc1, alpha1 := snapshots()
	c := Compare(alpha1, rc1)
	assert.Contains(t, ids(c.Lost), "session-handles")
	assert.Equal(t, []string{"session-format-version"}, ids(c.Changed))
	assert.Equal(t, []string{"domain-compatible-versions", "invalid-record-backup", "projection-cache-version", "projection-cache-compatible-versions"}, ids(c.Unknown))
	assert.Regexp(t, "format-v2 Sessions are not downgraded.* isolated home", strings.Join(c.Consequences, "\n"))
	assert.NotContains(t, strings.Join(c.Cautions, "\n"), "Await agentLoop.create", "the old snapshot's cautions do not apply")
	assert.Contains(t, c.Inspect, "packages/core/agent-loop/src/index.ts (as of 0.1.3-alpha.1)")
	assert.Empty(t, c.Pending)
}

func TestCompareToHistorical(t *testing.T) {
	_, rc1, alpha1 := snapshots()
	c := Compare(rc1, alpha1)
	require.Len(t, c.Pending, 1)
	assert.Equal(t, "history-load-time", c.Pending[0].ID)
	assert.Equal(t, []string{"persistence-by-id", "chunk-records", "team-quiet-messages"}, ids(c.Lost))
	assert.Contains(t, strings.Join(c.Consequences, "\n"), "format v2 instead of v0")

	agreed := *alpha1
	agreed.Acceptance = []Acceptance{{ID: "history-load-time", Budget: "cold open under 2 s"}}
	assert.Empty(t, Compare(rc1, &agreed).Pending)
}

func TestCompareMirrors(t *testing.T) {
	for _, a := range Builtin() {
		assert.Equal(t, Comparison{Pending: a.Pending()}, Compare(a, a))
		for _, b := range Builtin() {
			there, back := Compare(a, b), Compare(b, a)
			assert.Equal(t, ids(there.Gained), ids(back.Lost))
			assert.Equal(t, ids(there.Changed), ids(back.Changed))
			assert.Equal(t, ids(there.Unknown), ids(back.Unknown))
		}
	}
}

func TestCompareWithReviewed(t *testing.T) {
	next := &Snapshot{Upstream: lock.Upstream{Commit: strings.Repeat("1", 40)}, Facts: maps.Clone(Baseline().Facts)}
	next.Facts["projection-cache-compatible-versions"] = Fact{State: Present, Numbers: []int{4, 3}}
	assert.Empty(t, Compare(Baseline(), next).Changed, "order does not count")

	next.Facts["projection-cache-compatible-versions"] = Fact{State: Present, Numbers: []int{5}}
	delete(next.Facts, "chunk-records")
	c := Compare(Baseline(), next)
	assert.Equal(t, []string{"chunk-records"}, ids(c.Unknown))
	assert.Empty(t, c.Lost, "a missing fact is unknown")
	assert.Equal(t, []string{"The older projection cache versions that are read change from [3, 4] to [5]."}, c.Consequences)
}

package reviews_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/reviews"
)

// stored is a file of schema version 1. Every later dshlock must open it whole.
func stored(t testing.TB) string {
	text, err := os.ReadFile("testdata/v1.json")
	require.NoError(t, err)
	return string(text)
}

func TestVersion1OpensWhole(t *testing.T) {
	file, err := reviews.Parse([]byte(stored(t)))
	require.NoError(t, err)
	assert.Equal(t, stored(t), string(file.With(file.Records[0])))

	s := file.Snapshots()[len(ledger.Builtin())]
	assert.Equal(t, ledger.StandingReviewed, s.Standing)
	assert.Equal(t, "3", s.Facts["session-format-version"].String())
	assert.Len(t, s.Rules, 2)
	assert.Equal(t, []ledger.Acceptance{{ID: "load-time", Budget: "under 2 s"}}, s.Acceptance)
}

func TestAReviewOfABuiltinSnapshotOnlyCorrectsFacts(t *testing.T) {
	const last = 2
	builtin := ledger.Builtin()[last]
	file, err := reviews.Parse([]byte(strings.Replace(stored(t), strings.Repeat("1", 40), builtin.Commit, 1)))
	require.NoError(t, err)
	record := file.Records[0]
	record.Budgets = map[string]string{builtin.Pending()[0].ID: "agreed"}

	s := file.Snapshots()[last]
	assert.Equal(t, ledger.StandingHistorical, s.Standing)
	assert.Equal(t, builtin.Version, s.Version)
	assert.Equal(t, builtin.Rules, s.Rules)
	assert.Equal(t, "3", s.Facts["session-format-version"].String())
	assert.Equal(t, ledger.Present, s.Facts["http-proxy"].State, "an unknown corrects nothing")
	assert.Empty(t, s.Pending())
	assert.Equal(t, "2", builtin.Facts["session-format-version"].String(), "the ledger itself stays")

	record.OverlayDigest = strings.Repeat("a", 64)
	assert.Equal(t, ledger.StandingHistorical, file.Snapshots()[last+1].Standing)
}

func TestBadRecords(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{`"schemaVersion": 1`, `"schemaVersion": 2`}: "unknown schemaVersion",
		{`"commit": "11`, `"commit": "`}:             `"commit" must be 40 hexadecimal digits`,
		{`"reviewedBy": "Ada"`, `"reviewedBy": " "`}: `"reviewedBy" is missing`,
		{`"tag": "dsh-v0.2.0"`, `"tag": "--force"`}:  "is not the tag of version 0.2.0",
		{`"number": 3`, `"number": "3"`}:             `"number" cannot have this value`,
	} {
		before, _, _ := strings.Cut(stored(t), edit[0])
		_, err := reviews.Parse([]byte(strings.Replace(stored(t), edit[0], edit[1], 1)))
		require.ErrorContains(t, err, want)
		assert.Regexp(t, `^dsh-reviews.json:`+strconv.Itoa(strings.Count(before, "\n")+1)+`: `, err.Error())
	}
}

func FuzzParse(f *testing.F) {
	f.Add(stored(f))
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := reviews.Parse([]byte(text)); err == nil {
			assert.GreaterOrEqual(t, len(file.Snapshots()), len(ledger.Builtin()))
		}
	})
}

package devsession

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/baseline"
)

func TestAcceptedComesFromTheContract(t *testing.T) {
	naming := func(versions ...int) []int {
		return Accepted(&contracts.Contract{DevSessionProtocolVersions: versions})
	}
	assert.Equal(t, []int{1, 2}, naming(2, 1, 2))
	assert.Equal(t, []int{2}, naming(2))
	assert.Equal(t, []int{1}, naming())
	assert.Equal(t, []int{1}, naming(0, 2))
	assert.Equal(t, baseline.DevSessionProtocolVersions(), Accepted(nil))
}

func TestCheckAccepts(t *testing.T) {
	created, err := Check([]byte(`{"session_id":"s1","protocol_version":2.0,"model":"m","tools":["a"],"new":{}}`), []int{1, 2})
	require.NoError(t, err)
	assert.Equal(t, Created{ID: "s1", ProtocolVersion: 2, Model: "m", Tools: []string{"a"}}, created)

	created, err = Check([]byte(`{"session_id":"s1","protocol_version":1,"model":null,"tools":["a",7]}`), nil)
	require.NoError(t, err)
	assert.Equal(t, Created{ID: "s1", ProtocolVersion: 1}, created)
}

func TestCheckNamesBothVersions(t *testing.T) {
	for member, want := range map[string]struct {
		reason Reason
		text   string
	}{
		`"protocol_version":2`:    {Unsupported, "protocol v2,"},
		`"protocol_version":1.5`:  {Unsupported, "protocol v1.5,"},
		`"protocol_version":0`:    {Unsupported, "protocol v0,"},
		`"protocol_version":-1`:   {Unsupported, "protocol v-1,"},
		`"protocol_version":"1"`:  {Unversioned, `"1" is not a number`},
		`"protocol_version":null`: {Unversioned, "null is not a number"},
		`"protocol_version":[ 1]`: {Unversioned, "[1] is not a number"},
		`"Protocol_Version":1`:    {Unversioned, "no protocol_version"},
	} {
		created, err := Check([]byte(`{"session_id":"s1",`+member+`}`), []int{1, 3})
		assert.Equal(t, want.reason, as[*RefusalError](t, err).Reason, member)
		assert.Regexp(t, "v1, v3; upgrade", err)
		assert.ErrorContains(t, err, want.text)
		assert.Equal(t, Created{ID: "s1"}, created, "the id is kept, to delete the session")
	}
}

func TestCheckNeedsAnID(t *testing.T) {
	bodies := []string{"", "null", "[]", "<html>", `{"protocol_version":1}`}
	for _, id := range []string{`null`, `7`, `""`, `" \t"`, `"."`, `".."`, `"a","session_id":"b"`} {
		bodies = append(bodies, `{"protocol_version":1,"session_id":`+id+`}`)
	}
	for _, body := range bodies {
		created, err := Check([]byte(body), nil)
		assert.Equal(t, NoSessionID, as[*RefusalError](t, err).Reason, body)
		assert.ErrorContains(t, err, "session_id")
		assert.Zero(t, created)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add([]byte(`{"session_id":"s1","protocol_version":3,"tools":["a"]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if created, err := Check(body, []int{1, 3}); err != nil {
			require.NotZero(t, as[*RefusalError](t, err).Reason)
		} else {
			require.NotEmpty(t, created.ID)
			require.Contains(t, []int{1, 3}, created.ProtocolVersion)
		}
	})
}

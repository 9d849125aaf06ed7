package contracts

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func document(protocols string) string {
	return "{\n\"contract_version\": 1,\n\"dev_session_protocol_versions\": " + protocols + "\n}"
}

func TestDocumentIsCanonical(t *testing.T) {
	d, err := ParseDocument([]byte("\ufeff{\r\n" + `"z": {"b": 1.0, "contract_version": "<\u00e9>"},
		"dev_session_protocol_versions": [3, 1, 3.0], "contract_version": 2.1}` + "\r\n"))
	require.NoError(t, err)
	text, err := d.MarshalJSON()
	require.NoError(t, err)
	assert.Equal(t, `{"contract_version":2.1,"dev_session_protocol_versions":[3,1,3],"z":{"b":1,"contract_version":"<é>"}}`, string(text))
	assert.Equal(t, 2, d.ContractVersion())
	assert.Equal(t, []int{1, 3}, d.ProtocolVersions())

	d, err = ParseDocument([]byte(document("[1]")))
	require.NoError(t, err)
	assert.Equal(t, PackagedDocument(), d)
}

func TestPublishedDigest(t *testing.T) {
	text, err := os.ReadFile("../../shared/golden/agent-capabilities.v1.json")
	if err != nil {
		t.Skip("the published capability document is not beside the repository")
	}
	d, err := ParseDocument(text)
	require.NoError(t, err)
	assert.Equal(t, "8da094234a370a28dfd6206f039425f086307aa9ca0a67bc004d3d453716ac04", d.Digest())
}

func TestDocumentErrors(t *testing.T) {
	for _, row := range [][2]string{
		{" ", "line 1: the document is empty"},
		{"\n[]", "line 2: a capability document is a JSON object"},
		{"{\n\"a\": 1,\n\"a\": 2}", `line 3: duplicate key "a"`},
		{"{\n\"a\": 1,\n<<<<<<< ours", "line 3: not valid JSON"},
		{"{\n\"a\":", "not valid JSON: unexpected EOF"},
		{document("[1]") + "\n{}", "line 5: more text follows"},
		{`{"dev_session_protocol_versions": [1]}`, "line 1: contract_version must be a number from 1 up"},
		{"{\n\"contract_version\": \"1\"}", "line 2: contract_version must be a number from 1 up"},
		{`{"a":` + strings.Repeat("[", MaxDocumentDepth), "nested deeper than the limit"},
		{strings.Repeat(" ", MaxDocumentSize+1), "larger than the limit"},
	} {
		_, err := ParseDocumentLenient([]byte(row[0]))
		assert.ErrorContains(t, err, row[1])
	}
}

func TestUnusableProtocolList(t *testing.T) {
	for text, line := range map[string]int{
		`{"contract_version": 1}`: 1,
		document("[]"):            3,
		document("null"):          3,
		document("1"):             3,
		document(`{"a": 1}`):      3,
		document("[0]"):           3,
		document("[-1]"):          3,
		document("[[1]]"):         3,
		document("[1e99]"):        3,
		document("[1,\n1.5]"):     4,
		document("[1,\n\"2\"]"):   4,
	} {
		_, err := ParseDocument([]byte(text))
		var placed *DocumentError
		require.ErrorAs(t, err, &placed, text)
		assert.Equal(t, line, placed.Line, text)
		assert.ErrorContains(t, err, "dev_session_protocol_versions")

		d, err := ParseDocumentLenient([]byte(text))
		require.NoError(t, err, text)
		assert.Empty(t, d.ProtocolVersions(), text)
	}
}

func FuzzParseDocument(f *testing.F) {
	f.Add([]byte(document("[1, 2]")))
	f.Add([]byte(`{"contract_version":1,"a":[{"b":-0,"c":1e999}],"dev_session_protocol_versions":[1e0]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := ParseDocument(text)
		if err != nil {
			var placed *DocumentError
			require.ErrorAs(t, err, &placed)
			return
		}
		require.NotEmpty(t, d.ProtocolVersions())
		again, err := ParseDocument(d.canonical)
		require.NoError(t, err)
		require.Equal(t, d, again)
	})
}

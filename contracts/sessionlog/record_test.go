package sessionlog_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts/sessionlog"
)

func TestHeader(t *testing.T) {
	text := header(0, `,"cwd":"/work","parentSession":"p","origin":"subagent","agentPreset":"code","later":1`)
	assert.Equal(t, sessionlog.Header{
		ID: "s", CreatedAt: 5, Cwd: "/work", ParentSession: "p", Origin: "subagent", AgentPreset: "code",
		Raw: json.RawMessage(strings.TrimSpace(text)),
	}, open(t, session(t, "session.jsonl", text), 0).Header)

	for _, text := range []string{"", "\n", "null\n", strings.TrimSpace(text), line(0, "a"), `{"type":"session","id":"s"}` + "\n", header(0, `,"seedLength":-1`)} {
		_, err := sessionlog.Open(session(t, "session.jsonl", text), contract(0))
		assert.ErrorAs(t, err, new(*sessionlog.CorruptError), "%q", text)
	}
}

const packedRows = `{"type":"text-chunks","seq0":0,"time0":100,"data":{"turn":1,"step":2,"index":0,"dt":[5,-2],"texts":["a\n","\ud83d","\ude42"]}}
{"data":{"args":["{","}"],"dt":[0],"name":"read","id":"c","index":1,"step":2,"turn":1},"time0":200,"seq0":3,"type":"tool-call-chunks"}
{"type":"tool-call-chunks","seq0":5,"time0":300,"data":{"turn":1,"step":2,"index":2,"id":"d","dt":[],"args":[""]}}
{"type":"reasoning-chunks","seq0":6,"time0":400,"data":{"turn":1,"step":2,"index":3,"dt":[],"texts":["hm"]}}
`

func TestPackedRowsAreExpanded(t *testing.T) {
	records, _, err := readAll(session(t, "session.jsonl", header(0, "")+packedRows), 0)
	require.NoError(t, err)
	var got []string
	for _, r := range records {
		got = append(got, fmt.Sprintf("%d %d %s %s", r.Seq, r.Time, r.Type, r.Data))
	}
	const chunk = ` assistant/chunk {"turn":1,"step":2,"chunk":{"type":`
	assert.Equal(t, []string{
		"0 100" + chunk + `"text-delta","index":0,"text":"a\n"}}`,
		"1 105" + chunk + `"text-delta","index":0,"text":"\ud83d"}}`,
		"2 103" + chunk + `"text-delta","index":0,"text":"\ude42"}}`,
		"3 200" + chunk + `"tool-call-delta","index":1,"id":"c","name":"read","argumentsDelta":"{"}}`,
		"4 200" + chunk + `"tool-call-delta","index":1,"id":"c","name":"read","argumentsDelta":"}"}}`,
		"5 300" + chunk + `"tool-call-delta","index":2,"id":"d","argumentsDelta":""}}`,
		"6 400" + chunk + `"reasoning-delta","index":3,"text":"hm"}}`,
	}, got)

	_, _, err = readAll(session(t, "session.v2.jsonl.zstd", frames(header(2, ""), packedRows)), 2)
	assert.ErrorAs(t, err, new(*sessionlog.CorruptError), "format 2 has no packed rows")
}

func TestTheMembersAroundTheData(t *testing.T) {
	for stored, want := range map[string][]sessionlog.Range{
		`[]`: {}, `[0,1,2,4]`: {{0, 2}, {4, 4}}, `[[0,2],4]`: {{0, 2}, {4, 4}}, `[0,[1,4],5]`: {{0, 5}}, `[3,1]`: {{3, 3}, {1, 1}},
	} {
		records, _, err := readAll(session(t, "session.jsonl", header(0, "")+packedRows+
			`{"type":"a\/b", "seq":7, "time":9, "data": null, "ignorable":true, "surfaceOp":"append", "later":[1], "sourceEventSeqs":`+stored+"}\n"), 0)
		require.NoError(t, err)
		require.Len(t, records, 8)
		assert.Equal(t, sessionlog.Record{
			Seq: 7, Type: "a/b", Time: 9, Data: json.RawMessage("null"), Ignorable: true, SurfaceOp: json.RawMessage(`"append"`), Sources: want,
		}, records[7])
	}
}

func TestALogAsAnEditorSavesIt(t *testing.T) {
	text := header(0, "") + packedRows + line(7, "turn/end")
	want, _, err := readAll(session(t, "session.jsonl", text), 0)
	require.NoError(t, err)
	got, torn, err := readAll(session(t, "session.jsonl", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n \r\n")), 0)
	require.NoError(t, err)
	assert.False(t, torn)
	assert.Equal(t, want, got)
}

func TestInheritedRecords(t *testing.T) {
	mark := func(seq int, data string) string {
		return strings.Replace(line(seq, "session/end-seed"), "{}", data, 1)
	}
	inherited := func(name, text string, format int) (flags []bool) {
		records, _, err := readAll(session(t, name, text), format)
		require.NoError(t, err)
		for _, record := range records {
			flags = append(flags, record.Inherited)
		}
		return flags
	}
	assert.Equal(t, []bool{true, false}, inherited("session.jsonl", header(0, `,"seedLength":1`)+line(0, "a")+line(1, "a"), 0))

	// This is a fork of a fork, which was then resumed.
	body := line(0, "a") + mark(1, `{"inherited":true}`) + line(2, "a") + mark(3, `{"inherited":true}`) + mark(4, "{}")
	assert.Equal(t, []bool{true, true, true, false, false}, inherited("session.v4.jsonl", header(4, `,"isSeeded":true`)+body, 4))

	_, _, err := readAll(session(t, "session.v4.jsonl", header(4, `,"isSeeded":true`)+line(0, "a")), 4)
	assert.ErrorContains(t, err, "no session/end-seed record")
}

func TestABadLineIsNamed(t *testing.T) {
	packed := func(data string) string { return `{"type":"text-chunks","seq0":1,"time0":1,"data":` + data + "}" }
	for bad, cause := range map[string]string{
		`[]`:                                    "JSON array",
		`{"type":"a","seq":1,"time":1,"data":{`: "unexpected EOF",
		`{"type":"a","seq":1,"time":1,"data":{]}`:                                   "invalid character",
		`{"type":"a","seq":1,"time":1,"data":1}{}`:                                  "after top-level value",
		`{"type":"a","seq":1,"time":1}`:                                             "needs a type, a seq, a time and data",
		`{"type":1,"seq":1,"time":1,"data":1}`:                                      "/type",
		`{"type":"a","seq":"1","time":1,"data":1}`:                                  "/seq",
		`{"type":"a","seq":2,"time":1,"data":1}`:                                    "want seq 1, found 2",
		`{"type":"a","seq":0,"time":1,"data":1}`:                                    "want seq 1, found 0",
		`{"type":"a","seq":1,"time":1,"data":1,"sourceEventSeqs":[[0,9999999999]]}`: "not an earlier record",
		`{"type":"a","seq":1,"time":1,"data":1,"sourceEventSeqs":[[0,0,0]]}`:        "not [first, last]",
		packed(`{"turn":1,"step":1,"index":0,"dt":[],"texts":["a","b"]}`):           "2 pieces have 0 gaps",
		packed(`{"turn":1,"step":1,"index":0,"dt":[],"texts":[]}`):                  "0 pieces",
		packed(`{"turn":1,"step":1,"index":0,"dt":[],"texts":[1]}`):                 "want string",
		packed(`{"turn":1,"step":1,"dt":[],"texts":["a"]}`):                         "index is missing",
		packed(`{"turn":1,"step":1,"index":0,"dt":[],"texts":["a"],"more":1}`):      `unknown object member name "more"`,
	} {
		start := header(0, "") + line(0, "a")
		for name, file := range map[string][2]string{
			"session.jsonl":      {start, bad + "\n" + line(2, "turn/end")},
			"session.jsonl.zstd": {frames(start), frames(bad + "\n")},
		} {
			records, torn, err := readAll(session(t, name, file[0]+file[1]), 0)
			var corrupt *sessionlog.CorruptError
			require.ErrorAs(t, err, &corrupt, bad)
			assert.ErrorContains(t, err, fmt.Sprintf("%s: corrupt Session log at line 3 (byte %d)", name, len(file[0])), bad)
			assert.ErrorContains(t, err, cause, bad)
			assert.Len(t, records, 1)
			assert.False(t, torn)
		}
	}
}

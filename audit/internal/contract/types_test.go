package contract_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// fixtureTypes generates the types of the fixture, after replacing pairs of strings in its source.
func fixtureTypes(t *testing.T, edits ...string) *codegen.Types {
	const name = "packages/x/data/src/index.ts"
	files := audittest.Harness(gittest.Files(audittest.Read(t, "testdata/types.txtar")))
	files[name] = strings.NewReplacer(edits...).Replace(files[name])
	return typesOf(t, gittest.Commit(t, files))
}

const entry = `{"url":"u","level":-0.5,"mode":"a mode of a later release"}`

func TestAwkwardTypesLoseNothing(t *testing.T) {
	var samples []sample
	var want []string
	for _, c := range [][3]string{
		{"note/added", `{"id":"a","entry":` + entry + `,"blocks":[{"type":"group","blocks":[{"text":"t","type":"text"},{"type":"plugin","a":1}]}],"count":0,"parent":null,"new":[]}`},
		{"note/copied", entry},
		{"note.copied", entry},
		{"note/keys", `{"extra":1,"Extra":"","-":"dash","2d":false,"名前":"n","marshalJSON":1,"$":{"a":[null]},"version":{"major":1}}`},
		{"note/forms", `{"tree":{"value":"a","children":[{"value":"b","children":[]}]},"nested":[[],[[]]],"seqs":[1,[2,5]],"byName":{"a":{"n":1},"b":null},"maybe":null}`},
		{"note/either", `{"b":1}`},
		{"note/list", `["a"]`},
		{"note/foreign", `{"when":"today","at":"here"}`},
		{"note/whole", `[["a","b"]]`},
		{"note/nullable", `null`},
		{"note/empty", `{}`},
		{"note.copied", `{"url":1,"level":1}`, "NoteCopiedData.url is not as the Harness declares it: expected a string at byte 7, but found \"1,\\\"level\\\":1}\""},
		{"plugin/own", `{}`, "unknown"},
	} {
		samples, want = append(samples, sample{kind: "record", name: c[0], text: c[1]}), append(want, c[2])
	}
	samples = append(samples, sample{kind: "header", text: `{"type":"session","version":0,"id":"a"}`}, sample{kind: "notification", name: "note.seen", text: entry})
	types := fixtureTypes(t)
	assert.Equal(t, append(want, "", ""), echo(t, types, samples))
	assert.Subset(t, types.Untyped, []codegen.Untyped{
		{Name: "NoteForeignData.When", Reason: "Date is not declared in the Harness"},
		{Name: "NoteWholeData", Reason: "Map is not declared in the Harness"},
	})
	assert.Contains(t, types.Source, "// NoteForeignData.When: Date is not declared in the Harness.\n")
}

const host = `package main

import (
	"encoding/json"
	"fmt"
)

func main() {
	data, err := DecodeRecord(RecordNoteAdded, []byte("{\"id\":\"a\",\"entry\":{\"url\":\"u\",\"level\":2,\"mode\":\"\"},\"blocks\":[{\"type\":\"text\",\"text\":\"t\"}],\"count\":0,\"parent\":null}"))
	added := data.(*NoteAddedData)
	var id NoteID = added.ID
	fmt.Println(err, added.Entry.URL, added.Entry.ParentIDs == nil, added.Entry.Level == DataEntryLevel2, added.Blocks[0].Text.Text, *added.Count, added.Other == nil)

	args, err := json.Marshal(NewNotesAddArgs(id, NewDataEntry("u", DataEntryLevel1, DataEntryModeReadOnly)))
	fmt.Println(EndpointNotesAdd, string(args), err, MethodNotesAdd, NotesAddResult{}.ID == "", RemoteNotesAddResult{}.NotOK == nil, NotesFindResult(nil) == nil)
}
`

func TestAChangeInTheHarnessIsACompileError(t *testing.T) {
	out, err := run(t, module(t, fixtureTypes(t), host), "", "go", "run", ".")
	require.NoError(t, err, out)
	assert.Equal(t, "<nil> u true true t 0 true\n"+`notes/add {"type":"a","string":{"url":"u","level":1,"mode":"read-only"}} <nil> notes/add true true true`+"\n", out)

	for _, c := range []struct{ old, with, fault string }{
		{"'note/added'", "'note/made'", "undefined: RecordNoteAdded"},
		{"url: string", "address: string", "added.Entry.URL undefined"},
		{"count?: number", "count: number", "cannot indirect added.Count"},
		{"type: 'text'", "type: 'plain'", "added.Blocks[0].Text undefined"},
		{"level: 1 | 2", "level: 1 | 3", "undefined: DataEntryLevel2"},
		{"limit?: number", "limit: number", "not enough arguments in call to NewNotesAddArgs"},
	} {
		out, err := run(t, module(t, fixtureTypes(t, c.old, c.with), host), "", "go", "build")
		assert.Error(t, err)
		assert.Contains(t, out, c.fault)
	}
}

func TestADiffShowsOnlyTheChange(t *testing.T) {
	before := fixtureTypes(t)
	assert.Equal(t, before, fixtureTypes(t, "export type NoteId", "\n\n// Lines move.\nexport type NoteId"))

	after := fixtureTypes(t, "    'note/added':", "    'a/first': { entry: Entry; blocks: Block[]; tree: Tree<string> }\n    'note/added':")
	diff := strings.Join(textfile.Diff("types", []byte(before.Source), []byte(after.Source))[2:], "\n")
	assert.Contains(t, diff, "\n+type AFirstData struct {")
	assert.NotContains(t, diff, "\n-")
}

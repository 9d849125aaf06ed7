package ledger

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/dshtest"
)

// observe returns what a release shows of each capability, spelled as [Fact.String] does.
func observe(t *testing.T, version string) map[string]string {
	home := dshtest.NewHomeOn(t, version)
	boot := home.Boot("")
	require.True(t, boot.OK, boot.Output)
	var shown map[string]json.RawMessage
	home.Inside("testdata/capabilities.mjs", Capabilities(), &shown)

	// No run shows a type or a dependency. The executable holds the manifests, and a catalog of types.
	program, err := os.ReadFile(home.Command)
	require.NoError(t, err)
	for id, pattern := range map[string]string{
		"team-quiet-messages": `interface TeamMessageSnapshot \{[^}]*delivery: 'quiet' \| 'wakeup'`,
		"file-blocks":         `interface FileBlock \{`,
		"native-fs-ext":       `"fs-ext":`,
	} {
		shown[id] = fmt.Append(nil, regexp.MustCompile(pattern).Match(program))
	}
	facts := map[string]string{}
	for id, value := range shown {
		facts[id] = strings.NewReplacer("true", "present", "false", "absent", ",", ", ").Replace(string(value))
	}
	return facts
}

func TestTheBaselinesCapabilitiesAreTheWheels(t *testing.T) {
	_, baseline, next := snapshots()
	seen, later := observe(t, baseline.Version), observe(t, dshtest.Latest)
	for _, c := range Capabilities() {
		assert.Equal(t, baseline.Facts[c.ID].String(), seen[c.ID], c.ID)
		// A test that tells nothing apart would pass too, so it must show a later release's changes. That release has no fs-ext.
		if fact := next.Facts[c.ID]; fact.State != Unknown && c.ID != "native-fs-ext" {
			assert.Equal(t, fact.Equal(baseline.Facts[c.ID]), later[c.ID] == seen[c.ID], "%s in %s", c.ID, dshtest.Latest)
		}
	}
}

// Every answer is asked of both the contract and the release. SQLite is left out, as the wheel lacks that backend.
func TestTheBaselinesStorageRulesAreTheWheels(t *testing.T) {
	_, baseline, _ := snapshots()
	c, home := baseline.Contract(nil), dshtest.NewHomeOn(t, baseline.Version)
	type object = map[string]any
	var questions []object
	var want []string
	ask := func(method string, args any, answer fmt.Stringer) {
		questions, want = append(questions, object{"Method": method, "Args": args}), append(want, answer.String())
	}
	for stored := 2; stored <= 6; stored++ {
		for _, list := range [][]int{{}, {3, 4}} {
			for layout, name := range map[contracts.Layout]string{contracts.PerRecord: "per-record", contracts.LegacyBootstrap: "per-record", contracts.Single: "single"} {
				args := object{"layout": name, "bootstrap": layout == contracts.LegacyBootstrap, "version": 5, "compatibleVersions": list, "stored": stored}
				ask("Readable", args, c.Readable(layout, contracts.Unit{Version: 5, CompatibleVersions: list}, stored))
			}
		}
		ask("ProjectionCacheReadable", stored, c.ProjectionCacheReadable(stored))
	}
	for _, list := range [][]int{{}, {0, 4}, {4, 5}, {6}, {-1}} {
		ask("ValidCompatibleVersions", object{"version": 5, "compatibleVersions": list}, c.ValidCompatibleVersions(contracts.Unit{Version: 5, CompatibleVersions: list}))
	}
	for bits := range 8 {
		record := contracts.InvalidRecord{Global: bits&1 != 0, BackupAndSkip: bits&2 != 0, BackendBacksUp: bits&4 != 0}
		ask("OnInvalidRecord", record, c.OnInvalidRecord(record))
	}
	type lineage struct {
		IsSeeded            *bool `json:"isSeeded,omitempty"`
		InheritedEventCount *int  `json:"inheritedEventCount,omitempty"`
	}
	lineages := []lineage{{new(false), new(0)}, {new(true), new(0)}, {new(true), new(7)}, {IsSeeded: new(true)}, {}}
	for _, stored := range lineages {
		for _, wanted := range lineages[:3] {
			ask("SameLineage", object{"stored": stored, "wanted": wanted}, c.SameLineage(contracts.Lineage(stored), contracts.Lineage(wanted)))
		}
	}

	var got []string
	home.Inside("testdata/storage.mjs", questions, &got)
	require.Len(t, got, len(want))
	for i, question := range questions {
		text, _ := json.Marshal(question)
		assert.Equal(t, want[i], got[i], "%s", text)
	}
}

// storeSession writes a Session with one turn and then, unless it is empty, a record of an unknown type with those further keys.
func storeSession(t *testing.T, home *dshtest.Home, id string, format int, unknown string) {
	name, seeded := "session.jsonl.zstd", ""
	if format > 0 {
		name = fmt.Sprintf("session.v%d.jsonl.zstd", format)
	}
	if format > 1 {
		seeded = `,"isSeeded":false`
	}
	header := fmt.Sprintf(`{"type":"session","version":%d,"id":%q,"createdAt":1,"delegationDepth":0%s}`+"\n", format, id, seeded)
	body := `{"type":"turn/start","seq":0,"time":1,"data":{"turn":1}}` + "\n" +
		`{"type":"turn/end","seq":1,"time":1,"data":{"turn":1,"reason":{"kind":"completed"}}}` + "\n"
	if unknown != "" {
		body += `{"type":"own/note","seq":2,"time":1,` + unknown + "}\n"
	}
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	folder := filepath.Join(home.SessionRoot(), "_no-cwd", id)
	require.NoError(t, os.MkdirAll(folder, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), encoder.EncodeAll([]byte(body), encoder.EncodeAll([]byte(header), nil)), 0o600))
}

func TestTheSessionRulesAreTheWheels(t *testing.T) {
	_, baseline, _ := snapshots()
	// The later release is not in the ledger. This is its contract if a review states the rules that it follows.
	later := &Snapshot{Facts: map[string]Fact{"session-format-version": {State: Present, Number: new(4)}, "format-migrations": {State: Present}}}
	for _, rule := range []contracts.Rule{
		contracts.RuleNewerFormatRefused, contracts.RuleOlderFormatsMigrate, contracts.RuleIgnorableEventsKept,
		contracts.RuleMigrationRefusesUnknownEvents, contracts.RuleMigrationKeepsIgnorableEvents,
	} {
		later.Rules = append(later.Rules, Rule{ID: rule})
	}
	for version, c := range map[string]*contracts.Contract{baseline.Version: baseline.Contract(nil), dshtest.Latest: later.Contract(nil)} {
		home, opens := dshtest.NewHomeOn(t, version), map[string]bool{}
		var ids []string
		for format := range 6 {
			store := func(kind, unknown string, answer fmt.Stringer) {
				require.NotEqual(t, "unknown", answer.String())
				id := fmt.Sprint(kind, format)
				storeSession(t, home, id, format, unknown)
				ids, opens[id] = append(ids, id), answer != contracts.Refused && answer != contracts.No
			}
			store("plain", "", c.OpenSession(format))
			store("required", `"data":{}`, c.KeepsUnknownEvent(format, false))
			store("ignorable", `"data":{},"ignorable":true`, c.KeepsUnknownEvent(format, true))
		}
		var got map[string]string
		home.Inside("testdata/sessions.mjs", ids, &got)
		for _, id := range ids {
			want := `^refused: `
			if opens[id] {
				want = `^turn/start turn/end$`
			}
			if opens[id] && !strings.HasPrefix(id, "plain") {
				want = `^turn/start turn/end .*own/note$`
			}
			assert.Regexp(t, want, got[id], "%s on %s", id, version)
		}
	}
}

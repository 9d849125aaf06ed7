package ledger

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

func snapshots() (alpha4, rc1, alpha1 *Snapshot) { return Builtin()[0], Builtin()[1], Builtin()[2] }

func TestIdentity(t *testing.T) {
	files, err := data.ReadDir("data/snapshots")
	require.NoError(t, err)
	require.Len(t, Builtin(), len(files), "every file is loaded")
	var got []string
	for _, s := range Builtin() {
		got = append(got, s.Version+" "+string(s.Standing)+" "+s.Commit)
		assert.Equal(t, Repository, s.Repository)
		assert.Equal(t, "dsh-v"+s.Version, s.Tag)
		assert.Regexp(t, "^[0-9a-f]{64} [0-9a-f]{64}$", s.DocsDigest+" "+s.CatalogDigest)
	}
	assert.Equal(t, []string{
		"0.1.2-alpha.4 superseded 4e84901e6471b79ec0338099867ebb4606d12bb5",
		"0.1.2-rc.1 baseline a66e4702047846cdaa10c66c9d3df3951f5ea70d",
		"0.1.3-alpha.1 historical d347e703908d0406b7a7ef80e3a0e594d86b2215",
	}, got)
	assert.Equal(t, "0.1.2-rc.1", Baseline().Version)
}

func TestAgreesWithPublishedLocks(t *testing.T) {
	var seen []string
	for _, name := range []string{"channels-rc1.json", "channels-alpha4-and-alpha1.json"} {
		text, err := os.ReadFile("../../../shared/locks/" + name)
		if err != nil {
			t.Skip("the published locks are not beside the repository")
		}
		var lock struct {
			Channels map[string]struct {
				Upstream struct{ Commit, Version, DocsDigest, Node, PackageManager string }
				Catalog  struct {
					SHA256                                      string
					PackageCount, SkillCount, ProductSkillCount int
				}
			}
		}
		require.NoError(t, json.Unmarshal(text, &lock, json.MatchCaseInsensitiveNames(true)))
		for _, channel := range lock.Channels {
			pin, catalog := channel.Upstream, channel.Catalog
			s := lists.Find(Builtin(), func(s *Snapshot) bool { return s.Commit == pin.Commit })
			require.NotNil(t, s, pin.Commit)
			assert.Equal(t,
				[]any{pin.Version, pin.DocsDigest, pin.Node, pin.PackageManager, catalog.SHA256, catalog.PackageCount, catalog.SkillCount, catalog.ProductSkillCount},
				[]any{s.Version, s.DocsDigest, s.Node, s.PackageManager, s.CatalogDigest, s.PackageCount, s.SkillCount, s.ProductSkillCount})
			seen = appendNew(seen, "", s.Commit)
		}
	}
	assert.Len(t, seen, len(Builtin()))
}

func TestDataIsConsistent(t *testing.T) {
	var ids, paths []string
	for _, c := range Capabilities() {
		assert.NotContains(t, ids, c.ID)
		ids, paths = append(ids, c.ID), append(paths, c.Evidence...)
		for _, part := range []any{c.Title, c.Doc, c.Probes, c.Evidence} {
			assert.NotEmpty(t, part, c.ID)
		}
		for _, probe := range c.Probes {
			assert.True(t, strings.HasPrefix(probe.Specifier, "@deepseek-ai/dsh-"), probe)
			assert.Equal(t, probe.Service == "", probe.Side == "", probe)
		}
	}
	for _, behaviour := range Behaviours() {
		assert.Contains(t, ids, behaviour.Capability)
	}
	for _, s := range Builtin() {
		assert.Len(t, s.Facts, len(ids), s.Version)
		for id := range s.Facts {
			assert.Contains(t, ids, id)
		}
		for _, rule := range s.Rules {
			_, ok := BehaviourByID(rule.ID)
			assert.True(t, ok, rule.ID)
			assert.NotEmpty(t, rule.Evidence, rule.ID)
			paths = append(paths, rule.Evidence...)
		}
		for _, note := range s.Notes {
			assert.Subset(t, ids, note.Capabilities)
			paths = append(paths, note.Inspect...)
		}
	}
	for _, p := range paths {
		assert.Regexp(t, "^(packages|docs)/", path.Clean(p))
	}
}

func TestSnapshotSurvivesJSON(t *testing.T) {
	for _, s := range Builtin() {
		text, err := json.Marshal(s)
		require.NoError(t, err)
		var again Snapshot
		require.NoError(t, json.Unmarshal(text, &again))
		assert.Equal(t, *s, again)
	}
}

func TestEvaluate(t *testing.T) {
	chunks, _ := CapabilityByID("chunk-records")
	evaluate := func(record, subpath Fact) Fact {
		return chunks.Evaluate(func(p Probe) Fact { return map[ProbeKind]Fact{ProbeRecord: record, ProbeSubpath: subpath}[p.Kind] })
	}
	present, absent := Fact{State: Present, Evidence: []string{"a.ts"}}, Fact{State: Absent}
	assert.Equal(t, present, evaluate(present, present))
	assert.Equal(t, absent, evaluate(absent, absent))
	assert.Equal(t, "unknown (only partly there; missing: subpath @deepseek-ai/dsh-session/chunk-rows)", evaluate(present, absent).describe())
	assert.Equal(t, "unknown (the package is gone)", evaluate(absent, Fact{Reason: "the package is gone"}).describe())

	format, _ := CapabilityByID("session-format-version")
	assert.Equal(t, "0", format.Evaluate(func(Probe) Fact { return Fact{State: Present, Number: new(0)} }).String())
}

func TestExplain(t *testing.T) {
	format, _ := CapabilityByID("session-format-version")
	text := strings.Join(format.Explain(Builtin()), "\n")
	for _, want := range []string{
		"SESSION_FORMAT_VERSION in @deepseek-ai/dsh-session", "0.1.2-rc.1 (baseline): 0", "0.1.3-alpha.1 (historical): 2",
		"newer-format-refused: ", "torn tail", "Acceptance history-load-time (pending)", "model-compiled",
	} {
		assert.Contains(t, text, want)
	}
}

func TestEveryNoteIsExplained(t *testing.T) {
	for _, s := range Builtin() {
		lines := s.Explain()
		for _, c := range Capabilities() {
			lines = append(lines, c.Explain([]*Snapshot{s})...)
		}
		for _, note := range s.Notes {
			for _, item := range slices.Concat(note.Cautions, note.Inspect, note.Test) {
				assert.Contains(t, lines, "    - "+item)
			}
		}
	}
}

func TestBaselinePackageIsFresh(t *testing.T) {
	want, err := codegen.Generate(Baseline().Contract(nil), codegen.Options{Package: "baseline"})
	require.NoError(t, err)
	got, err := os.ReadFile("../../contracts/baseline/" + codegen.DefaultFile)
	require.NoError(t, err)
	assert.Equal(t, string(want), string(textfile.LF(got)), "run: go generate ./contracts/baseline")
}

func TestManualMatchesTheData(t *testing.T) {
	page, err := os.ReadFile("../../docs/snapshots.md")
	require.NoError(t, err)
	hasRow := func(id, meaning string, cell func(*Snapshot) string) {
		row := "| `" + id + "` | " + meaning + " |"
		for _, s := range Builtin() {
			row += " " + cell(s) + " |"
		}
		assert.True(t, strings.Contains(string(page), row), "docs/snapshots.md lacks: %s", row)
	}
	for _, c := range Capabilities() {
		hasRow(c.ID, c.Title, func(s *Snapshot) string { return s.Facts[c.ID].String() })
	}
	for _, b := range Behaviours() {
		hasRow(string(b.ID), b.Text, func(s *Snapshot) string {
			return map[bool]string{true: "holds", false: "unknown"}[s.Contract(nil).Holds(b.ID)]
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		for _, s := range Builtin() {
			load[Snapshot]("data/snapshots/" + s.Version + ".json")
		}
		load[definitionFile]("data/capabilities.json")
	}
}

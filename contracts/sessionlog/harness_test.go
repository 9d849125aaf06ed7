package sessionlog_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts/sessionlog"
	"github.com/dshlock/dshlock/internal/dshtest"
)

// runHarness has the published Harness reason, call a tool and answer. It returns the path of the log.
func runHarness(t *testing.T, patch string) (*dshtest.Home, string) {
	home := dshtest.NewHome(t)
	require.NoError(t, os.WriteFile(filepath.Join(home.Workspace, "notes.txt"), []byte("one\ntwo\n"), 0o600))
	home.Model.Queue(
		dshtest.Reply{Reasoning: "The notes may say something.", Tool: "read", Arguments: `{"file_path": "notes.txt"}`, InputTokens: 100, OutputTokens: 20},
		dshtest.Reply{Text: "They say \"one\" and \"two\" <两行> 🙂\n", InputTokens: 130, OutputTokens: 9},
	)
	result := home.Boot(patch)
	require.True(t, result.OK, result.Output)
	require.Len(t, home.Logs(), 1)
	return home, home.Logs()[0]
}

// harnessEvent is a record as the Harness's own loader returns it.
type harnessEvent struct {
	Type            string
	Seq, Time       int64
	Data, SurfaceOp json.RawMessage
	Ignorable       bool
	SourceEventSeqs []int64
}

type harnessLoad struct {
	Events []harnessEvent
	Torn   bool
	Error  string
}

// script runs a script of testdata on the published Harness, and returns what it prints.
func script(t testing.TB, home *dshtest.Home, name string, args ...string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	require.NoError(t, err)
	result := home.Node(append([]string{"--no-warnings", path, dshtest.Root(t)}, args...)...)
	require.True(t, result.OK, result.Output)
	return result.Output
}

// loadWithHarness returns what the Harness's own loader makes of each log.
func loadWithHarness(t *testing.T, home *dshtest.Home, paths ...string) (loads []harnessLoad) {
	require.NoError(t, json.Unmarshal([]byte(script(t, home, "load.mjs", paths...)), &loads))
	require.Len(t, loads, len(paths))
	return loads
}

func asHarnessEvents(records []sessionlog.Record) []harnessEvent {
	events := []harnessEvent{}
	for _, r := range records {
		event := harnessEvent{Type: r.Type, Seq: r.Seq, Time: r.Time, Data: r.Data, SurfaceOp: r.SurfaceOp, Ignorable: r.Ignorable}
		for _, source := range r.Sources {
			for seq := source.First; seq <= source.Last; seq++ {
				event.SourceEventSeqs = append(event.SourceEventSeqs, seq)
			}
		}
		events = append(events, event)
	}
	return events
}

func TestRealLogsReadAsInTheHarness(t *testing.T) {
	for name, patch := range map[string]string{"zstd": "", "plain": dshtest.PlainLogs} {
		t.Run(name, func(t *testing.T) {
			home, path := runHarness(t, patch)
			folders, err := sessionlog.List(home.SessionRoot())
			require.NoError(t, err)
			require.Equal(t, []string{filepath.Dir(path)}, folders)

			log := open(t, folders[0], 0)
			assert.Equal(t, filepath.Base(folders[0]), log.Header.ID)
			records, err := collect(log.Records())
			require.NoError(t, err)
			assert.False(t, log.Torn())
			assert.Equal(t, loadWithHarness(t, home, path)[0].Events, asHarnessEvents(records), "the data is the same byte for byte")

			stored, err := os.ReadFile(path)
			require.NoError(t, err)
			if name == "plain" {
				for _, packed := range []string{"text-chunks", "reasoning-chunks", "tool-call-chunks"} {
					assert.Contains(t, string(stored), packed)
				}
			}
			t.Run("cut short or damaged", func(t *testing.T) { compareDamage(t, home, path, stored) })
		})
	}
}

// compareDamage cuts and garbles a real log in many places, and expects the Harness's verdict on each.
func compareDamage(t *testing.T, home *dshtest.Home, path string, stored []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	var variants [][]byte
	for i := range 40 {
		garbled := []byte(string(stored))
		garbled[random.IntN(len(stored))] ^= 0x80
		if strings.HasSuffix(path, ".jsonl") {
			garbled = []byte(string(stored))
			garbled[random.IntN(len(stored))] = 0 // as a page that was never written reads
		}
		variants = append(variants, stored[:len(stored)-i], stored[:random.IntN(len(stored))], garbled, garbled[:len(stored)-1-i*10])
	}
	var paths []string
	for i, variant := range variants {
		folder := filepath.Join(home.Workspace, fmt.Sprint(i), strings.TrimPrefix(filepath.Dir(path), home.SessionRoot()))
		require.NoError(t, os.MkdirAll(folder, 0o700))
		paths = append(paths, filepath.Join(folder, filepath.Base(path)))
		require.NoError(t, os.WriteFile(paths[i], variant, 0o600))
	}
	for i, want := range loadWithHarness(t, home, paths...) {
		records, torn, err := readAll(filepath.Dir(paths[i]), 0)
		switch {
		case want.Error != "":
			assert.ErrorAs(t, err, new(*sessionlog.CorruptError), "variant %d: the Harness says: %s", i, want.Error)
		case err != nil:
			// The Harness takes a damaged block size for a torn tail, and drops the frames after it.
			assert.True(t, want.Torn && i%4 >= 2 && strings.Contains(err.Error(), "zstd"), "variant %d: %v", i, err)
		default:
			assert.Equal(t, want.Torn, torn, "variant %d", i)
			assert.Equal(t, want.Events, asHarnessEvents(records), "variant %d", i)
		}
	}
}

func TestARealForkMarksWhatItInherited(t *testing.T) {
	home, path := runHarness(t, "")
	script(t, home, "fork.mjs", path)
	parent := open(t, filepath.Dir(path), 0)
	inherited, err := collect(parent.Records())
	require.NoError(t, err)

	fork := open(t, filepath.Join(path, "..", "..", "fork"), 0)
	assert.Equal(t, parent.Header.ID, fork.Header.ParentSession)
	records, err := collect(fork.Records())
	require.NoError(t, err)
	for i := range inherited {
		assert.False(t, inherited[i].Inherited)
		inherited[i].Inherited = true
	}
	require.Greater(t, len(records), len(inherited))
	assert.Equal(t, inherited, records[:len(inherited)])
	assert.False(t, records[len(inherited)].Inherited)
}

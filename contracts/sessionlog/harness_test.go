package sessionlog_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts/sessionlog"
	"github.com/dshlock/dshlock/internal/dshtest"
)

// releases are the published releases, with the formats that they write.
var releases = map[string]int{dshtest.Version: 0, dshtest.Baseline: 0, dshtest.Latest: 4}

// runHarness has a release reason, call a tool and answer. It returns the path of the log.
func runHarness(t *testing.T, version, patch string) (*dshtest.Home, string) {
	home := dshtest.NewHomeOn(t, version)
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
	Events    []harnessEvent
	Inherited int
	Torn      bool
	Error     string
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
	home.Inside("testdata/load.mjs", paths, &loads)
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
	for version, format := range releases {
		for name, patch := range map[string]string{"zstd": "", "plain": dshtest.PlainLogs} {
			t.Run(version+"/"+name, func(t *testing.T) {
				home, path := runHarness(t, version, patch)
				folders, err := sessionlog.List(home.SessionRoot())
				require.NoError(t, err)
				require.Equal(t, []string{filepath.Dir(path)}, folders)
				assert.Equal(t, filepath.Base(folders[0]), open(t, folders[0], format).Header.ID)

				stored, err := os.ReadFile(path)
				require.NoError(t, err)
				if name == "plain" && format == 0 {
					for _, packed := range []string{"text-chunks", "reasoning-chunks", "tool-call-chunks"} {
						assert.Contains(t, string(stored), packed)
					}
				}
				compareVariants(t, home, path, format, append([][]byte{stored}, damaged(stored, name == "plain")...))
			})
		}
	}
}

// damaged cuts and garbles a real log in many places.
func damaged(stored []byte, plain bool) (variants [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 40 {
		garbled, at := bytes.Clone(stored), random.IntN(len(stored))
		if garbled[at] ^= 0x80; plain {
			garbled[at] = 0 // as a page that was never written reads
		}
		variants = append(variants, stored[:len(stored)-i], stored[:random.IntN(len(stored))], garbled, garbled[:len(stored)-1-i*10])
	}
	if plain {
		end := bytes.LastIndex(stored, []byte(`{"type":"turn/end"`))
		return append(variants, slices.Concat(stored[:end], bytes.Replace(stored[end:], []byte(`"seq"`), []byte(`"sequel"`), 1)))
	}
	headerEnd := 4 + bytes.Index(stored[4:], stored[:4])
	return append(variants, stored[:headerEnd], stored[:headerEnd-1], stored[:headerEnd-4])
}

// compareVariants expects the Harness's verdict on each variant of a log. The first is whole.
func compareVariants(t *testing.T, home *dshtest.Home, path string, format int, variants [][]byte) {
	var paths []string
	for i, variant := range variants {
		paths = append(paths, filepath.Join(home.Workspace, fmt.Sprint(i), strings.TrimPrefix(path, home.SessionRoot())))
		write(t, paths[i], string(variant))
	}
	for i, want := range loadWithHarness(t, home, paths...) {
		records, torn, err := readAll(filepath.Dir(paths[i]), format)
		switch {
		case i == 0 && (want.Error != "" || want.Torn || err != nil):
			t.Fatalf("the whole log: %v; the Harness says: %s", err, want.Error)
		case want.Error != "":
			assert.ErrorAs(t, err, new(*sessionlog.CorruptError), "variant %d: the Harness says: %s", i, want.Error)
		case err != nil:
			// The Harness takes a damaged block size for a torn tail, and drops the frames after it.
			assert.True(t, want.Torn && !bytes.HasPrefix(variants[0], variants[i]) && strings.Contains(err.Error(), "zstd"), "variant %d: %v", i, err)
		default:
			assert.Equal(t, want.Torn, torn, "variant %d", i)
			assert.Equal(t, want.Events, asHarnessEvents(records), "variant %d: the data is the same byte for byte", i)
		}
	}
}

func TestARealForkMarksWhatItInherited(t *testing.T) {
	for version, format := range releases {
		t.Run(version, func(t *testing.T) {
			home, path := runHarness(t, version, "")
			parent := open(t, filepath.Dir(path), format)
			home.Inside("testdata/fork.mjs", parent.Header.ID, new(any))

			fork := open(t, filepath.Join(path, "..", "..", "fork"), format)
			assert.Equal(t, parent.Header.ID, fork.Header.ParentSession)
			records, err := collect(fork.Records())
			require.NoError(t, err)
			want := loadWithHarness(t, home, fork.Path)[0]
			require.Equal(t, want.Events, asHarnessEvents(records))
			require.True(t, 10 < want.Inherited && want.Inherited < len(records))
			for i, record := range records {
				assert.Equal(t, i < want.Inherited, record.Inherited, "record %d", i)
			}
		})
	}
}

func TestGoingBackToTheBaselineSplitsASession(t *testing.T) {
	_, path := runHarness(t, dshtest.Latest, "")
	header := open(t, filepath.Dir(path), 4).Header
	home := dshtest.NewHomeOn(t, dshtest.Baseline)
	require.NoError(t, os.CopyFS(home.SessionRoot(), os.DirFS(filepath.Join(path, "..", "..", ".."))))
	folder := filepath.Dir(home.Logs()[0])
	assert.Empty(t, open(t, folder, 4).Split)

	home.Inside("testdata/reuse.mjs", map[string]string{"ID": header.ID, "Cwd": header.Cwd}, new(any))
	assert.Equal(t, filepath.Join(folder, "session.jsonl.zstd"), open(t, folder, 4).Split)
}

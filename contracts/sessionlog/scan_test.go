package sessionlog_test

import (
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts/sessionlog"
)

// lines returns the lines of the records with seqs from first up to, but not including, end.
func lines(first, end int) string {
	var text strings.Builder
	for seq := first; seq < end; seq++ {
		text.WriteString(line(seq, "a"))
	}
	return text.String()
}

func TestFollowingALogYieldsEachRecordOnce(t *testing.T) {
	writes := []string{header(0, ""), packedRows, lines(7, 9), lines(9, 5000), line(5000, "turn/end")}
	for name, encode := range map[string]func(...string) string{
		"session.jsonl": func(texts ...string) string { return strings.Join(texts, "") }, "session.jsonl.zstd": frames,
	} {
		whole := encode(writes...)
		want, _, err := readAll(session(t, name, whole), 0)
		require.NoError(t, err)
		require.Len(t, want, 5001)

		// The file grows by a random number of bytes, and a loop breaks after a random number of records.
		random := rand.New(rand.NewPCG(1, 2))
		upTo := func(bits int) int { return 1 + random.IntN(1<<random.IntN(bits)) }
		for range 20 {
			size := len(encode(writes[0]))
			log := open(t, session(t, name, whole[:size]), 0)
			for count := 0; count < len(want); {
				size = min(len(whole), size+upTo(18))
				write(t, log.Path, whole[:size])
				stop := count + upTo(14)
				for record, err := range log.Appended() {
					if err != nil || record.Seq != int64(count) || string(record.Data) != string(want[count].Data) {
						t.Fatalf("%s, %d bytes: record %d is %+v, with error %v", name, size, count, record, err)
					}
					if count++; count == stop {
						break
					}
				}
			}
		}
	}
}

func TestOneLoopAtATime(t *testing.T) {
	log := open(t, session(t, "session.jsonl", header(0, "")+lines(0, 20000)), 0)
	assert.Panics(t, func() {
		for _, err := range log.Records() {
			require.NoError(t, err)
			_, err = collect(log.Records())
			assert.ErrorContains(t, err, "another loop")
			panic("in the caller's loop")
		}
	})
	records, err := collect(log.Appended())
	require.NoError(t, err)
	assert.Len(t, records, 19999)
}

func TestEveryCutIsTornAndNoneIsCorrupt(t *testing.T) {
	for name, writes := range map[string][]string{
		"session.jsonl":      {header(0, ""), line(0, "a"), line(1, "turn/end")},
		"session.jsonl.zstd": {frames(header(0, "")), frames(line(0, "a")), frames(line(1, "turn/end"))},
	} {
		whole := strings.Join(writes, "")
		folder := t.TempDir()
		for size := len(writes[0]); size <= len(whole); size++ {
			write(t, filepath.Join(folder, name), whole[:size])
			_, torn, err := readAll(folder, 0)
			require.NoError(t, err, "%s, %d bytes", name, size)
			atEndOfWrite := size == len(writes[0]) || size == len(writes[0])+len(writes[1]) || size == len(whole)
			assert.Equal(t, !atEndOfWrite, torn, "%s, %d bytes", name, size)
		}
	}
}

func TestFollowingALogThatTheHarnessRepairs(t *testing.T) {
	start, large := frames(header(0, ""), line(0, "a")), frames(lines(1, 9000))
	log := open(t, session(t, "session.jsonl.zstd", start+large[:len(large)-50]), 0)
	records, err := collect(log.Records())
	require.NoError(t, err)
	assert.True(t, log.Torn())
	kept := len(records)
	require.Greater(t, kept, 1000, "the whole blocks of a torn frame are read")

	// The Harness cuts the frame off, and writes what it could recover with the end of the turn.
	write(t, log.Path, start+frames(lines(1, kept)+line(kept, "turn/end")))
	records, err = collect(log.Appended())
	require.NoError(t, err)
	assert.False(t, log.Torn())
	require.Len(t, records, 1)
	assert.Equal(t, "turn/end", records[0].Type)

	records, err = collect(log.Records())
	require.NoError(t, err)
	assert.Len(t, records, kept+1, "Records begins again")
}

func TestAGarbledLineIsTornOnlyInTheLastUnfinishedTurn(t *testing.T) {
	text := header(0, "") + line(0, "turn/end") + "\x00\x00\n" + line(2, "a")
	records, torn, err := readAll(session(t, "session.jsonl", text), 0)
	require.NoError(t, err)
	assert.True(t, torn)
	assert.Len(t, records, 1)

	for _, end := range []string{line(3, "turn/end"), `{"type":"turn/end"}` + "\n", `{"type":"turn/end","seq":"3","time":1,"data":{}}` + "\n"} {
		for _, before := range []string{text, header(0, "")} {
			_, _, err = readAll(session(t, "session.jsonl", before+end), 0)
			assert.ErrorAs(t, err, new(*sessionlog.CorruptError), end)
		}
	}
}

func TestAHeaderThatIsCutIsCorrupt(t *testing.T) {
	whole := frames(header(0, ""))
	for size := range len(whole) {
		_, _, err := readAll(session(t, "session.jsonl.zstd", whole[:size]), 0)
		assert.ErrorAs(t, err, new(*sessionlog.CorruptError), "%d bytes", size)
	}
}

func TestNoFlippedBitChangesOrHidesARecord(t *testing.T) {
	start, last := frames(header(0, "")), frames(lines(20, 22))
	whole := start + frames(lines(0, 20)) + last
	folder := session(t, "session.jsonl.zstd", whole)
	want, _, err := readAll(folder, 0)
	require.NoError(t, err)
	for bit := len(start) * 8; bit < (len(whole)-len(last))*8; bit++ {
		damaged := []byte(whole)
		damaged[bit/8] ^= 1 << (bit % 8)
		write(t, filepath.Join(folder, "session.jsonl.zstd"), string(damaged))
		records, _, err := readAll(folder, 0)
		if err == nil {
			require.Equal(t, want, records, "bit %d", bit)
		} else if len(records) > 0 {
			require.Equal(t, want[:20], records, "bit %d", bit)
		}
	}
}

func TestAFrameThatEndsInsideALineIsCorrupt(t *testing.T) {
	_, _, err := readAll(session(t, "session.jsonl.zstd", frames(header(0, ""), `{"type":`)), 0)
	assert.ErrorContains(t, err, "ends in the middle of a line")
}

func TestALargeFrameIsVerifiedFirstAndReadInLittleMemory(t *testing.T) {
	const count = 400
	data := `"` + strings.Repeat("x", 100_000) + `"`
	file := frames(header(2, ""), strings.ReplaceAll(lines(0, count), "{}", data))
	log := open(t, session(t, "session.v2.jsonl.zstd", file), 2)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, read := heap(), 0
	for record, err := range log.Records() {
		require.NoError(t, err)
		require.Len(t, record.Data, len(data))
		if read++; read == count {
			assert.Less(t, heap()-before, int64(20<<20), "the frame has 40 MB")
		}
	}
	assert.Equal(t, count, read)

	records, _, err := readAll(session(t, "session.v2.jsonl.zstd", file[:len(file)-4]+"0000"), 2)
	assert.ErrorAs(t, err, new(*sessionlog.CorruptError))
	assert.Empty(t, records)
}

func TestLimits(t *testing.T) {
	// repeated returns a frame of that many blocks, each of which is one byte 128 Ki times.
	repeated := func(windowLog byte, blocks int, b string) string {
		return "\x28\xb5\x2f\xfd\x00" + string([]byte{(windowLog - 10) << 3}) + strings.Repeat("\x02\x00\x10"+b, blocks) + "\x01\x00\x00"
	}
	for limit, frame := range map[string]string{
		"a line may have 64 MiB":  repeated(21, sessionlog.MaxLine>>17+1, " "),
		"frame may hold 1024 MiB": repeated(21, sessionlog.MaxFrame>>17+1, "\n"),
		"window may have 32 MiB":  repeated(26, 1, "\n"),
	} {
		_, _, err := readAll(session(t, "session.jsonl.zstd", frames(header(0, ""))+frame), 0)
		assert.ErrorIs(t, err, sessionlog.ErrTooLarge)
		assert.ErrorContains(t, err, limit)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(packedRows+line(7, "turn/end"), false)
	f.Add(frames(packedRows, line(7, "turn/end")), true)
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, body string, compressed bool) {
		path, start := filepath.Join(folder, "plain", "session.jsonl"), header(0, "")
		if compressed {
			path, start = filepath.Join(folder, "zstd", "session.jsonl.zstd"), frames(start)
		}
		write(t, path, start+body)
		records, _, _ := readAll(filepath.Dir(path), 0)
		for i, record := range records {
			require.Equal(t, int64(i), record.Seq)
			require.True(t, json.Valid(record.Data), "%s", record.Data)
		}
	})
}

package sessionlog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/dshtest"
)

const benchmarkBytes = 100_000_000

// largeLog has the Harness work through this package's source, a file at each step,
// and then repeats that turn. It returns the log's path. With -artifacts, the log is kept.
func largeLog(b *testing.B, home *dshtest.Home) string {
	files, err := filepath.Glob("*.go")
	require.NoError(b, err)
	for _, name := range files {
		source, err := os.ReadFile(name)
		require.NoError(b, err)
		write(b, filepath.Join(home.Workspace, name), string(source))
		home.Model.Queue(dshtest.Reply{
			Reasoning: string(source[:min(800, len(source))]), Text: "Next I will read " + name + ".",
			Tool: "read", Arguments: fmt.Sprintf(`{"file_path": %q}`, name), InputTokens: 1000, OutputTokens: 220,
		})
	}
	result := home.Boot("")
	require.True(b, result.OK, result.Output)
	require.NoError(b, os.CopyFS(b.ArtifactDir(), os.DirFS(home.SessionRoot())))
	path := filepath.Join(b.ArtifactDir(), strings.TrimPrefix(home.Logs()[0], home.SessionRoot()))
	script(b, home, "grow.mjs", path, fmt.Sprint(benchmarkBytes))
	return path
}

// BenchmarkLargeLog reads 100 MB of text with this package, and with the Harness's own loader in a new process.
func BenchmarkLargeLog(b *testing.B) {
	home := dshtest.NewHome(b)
	path := largeLog(b, home)
	records := 0
	b.Run("sessionlog", func(b *testing.B) {
		b.SetBytes(benchmarkBytes)
		for b.Loop() {
			records = 0
			for _, err := range open(b, filepath.Dir(path), 0).Records() {
				if err != nil {
					b.Fatal(err)
				}
				records++
			}
		}
		b.ReportMetric(float64(records), "records")
	})
	b.Run("harness", func(b *testing.B) {
		b.SetBytes(benchmarkBytes)
		for b.Loop() {
			if count := script(b, home, "count.mjs", path); records > 0 {
				require.Equal(b, fmt.Sprintln(records), count)
			}
		}
	})
}

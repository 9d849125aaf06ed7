package git

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseTree(f *testing.F) {
	const id = "\x0001234567890123456789"
	f.Add([]byte("100644 a" + id + "40000 b" + id))
	f.Add([]byte("120000 .." + id))
	f.Add([]byte("160000 a\x00short"))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := parseTree(data)
		for _, entry := range entries {
			require.Equal(t, "root", filepath.Dir(filepath.Join("root", entry.Name)))
			found, _ := slices.BinarySearchFunc(entries, entry.Name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
			require.Equal(t, entry, entries[found])
		}
	})
}

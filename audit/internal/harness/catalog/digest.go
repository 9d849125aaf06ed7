package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
)

// A File is a path and the hex SHA-256 of what is there.
type File struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// FileListDigest takes the hex SHA-256 of each file, by name. It returns the hex SHA-256 of one line for
// each, in byte order of name: its SHA-256, two spaces, its name and a line feed.
func FileListDigest(digests map[string]string) (string, error) {
	var lines []byte
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		if strings.Contains(name, "\n") {
			return "", fmt.Errorf("%q: a digest cannot cover a file with a line feed in its name", name)
		}
		lines = fmt.Appendf(lines, "%s  %s\n", digests[name], name)
	}
	return jsondoc.Digest(lines), nil
}

// plainOrder orders strings as JavaScript's sort does by default.
func plainOrder(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}

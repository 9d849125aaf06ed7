package catalog

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/mod/sumdb/dirhash"
)

// A File is a path and the hex SHA-256 of what is there.
type File struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// FileListDigest returns the hex SHA-256 of one line for each named file, in byte
// order of name: its SHA-256, two spaces, its name and a line feed.
func FileListDigest(names []string, open func(name string) (io.ReadCloser, error)) (string, error) {
	hash, err := dirhash.Hash1(names, open)
	if err != nil {
		return "", err
	}
	sum, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(hash, "h1:"))
	return hex.EncodeToString(sum), err
}

// digestOf is [FileListDigest] for files that are in memory.
func digestOf(contents map[string][]byte) (string, error) {
	return FileListDigest(slices.Collect(maps.Keys(contents)), func(name string) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(contents[name])), nil
	})
}

// plainOrder orders strings as JavaScript's sort does by default.
func plainOrder(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}

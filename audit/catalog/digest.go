package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// A File is a path and the hex SHA-256 of what is there.
type File struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// FileListDigest returns the hex SHA-256 of one line for each file, in byte
// order of path: its SHA-256, two spaces, its path and a line feed. That is the
// sum of [golang.org/x/mod/sumdb/dirhash.Hash1], for files already hashed.
func FileListDigest(files []File) string {
	hash := sha256.New()
	for _, file := range slices.SortedFunc(slices.Values(files), func(a, b File) int { return strings.Compare(a.Path, b.Path) }) {
		fmt.Fprintf(hash, "%s  %s\n", file.SHA256, file.Path)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// plainOrder orders strings as JavaScript's sort does by default.
func plainOrder(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}

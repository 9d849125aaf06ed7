package project

import (
	"bytes"
	"slices"

	"github.com/dshlock/dshlock/internal/npm"
)

// What counts as a large file and as a line longer than people write; in bytes.
const (
	largeFile = 32 << 10
	longLine  = 500
)

// isLibrary reports whether a file is large build output that names nothing of the
// Harness and exports no plugin. Only an import can bring it a Harness value.
func isLibrary(file *File, text []byte) bool {
	signs := []string{npm.Scope, browserLoader, "cordis", " as apply", "function apply(", "exports.apply", "as inject", "inject:", "inject ="}
	return len(text) > largeFile && (file.Built || isMinified(text)) &&
		!slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(text, []byte(sign)) })
}

// isMinified reports whether most of a text is in long lines.
func isMinified(text []byte) bool {
	long := 0
	for line := range bytes.Lines(text) {
		if len(line) > longLine {
			long += len(line)
		}
	}
	return long > len(text)/2
}

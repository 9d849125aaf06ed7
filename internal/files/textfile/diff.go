package textfile

import (
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"
)

// Diff returns a unified diff, cut short if it is long.
func Diff(name string, before, after []byte) []string {
	const most = 120
	lines := strings.Split(strings.TrimSuffix(udiff.Unified(name, name, string(LF(before)), string(after)), "\n"), "\n")
	if len(lines) > most {
		return append(lines[:most], "…")
	}
	return lines
}

package npm

import (
	"bytes"
	"iter"
)

// A row is one "key: value" line of a lockfile, without its quotes.
type row struct {
	// depth is 0 for a key at the margin, and one more for each key above it.
	depth, line int
	key, value  []byte
}

// outline reads the keys of a lockfile by their indentation, down to maxDepth.
// pnpm and Yarn write only block mappings with one key to a line, and a YAML
// parser takes many times the time and memory to say the same; Yarn 1's
// format, which puts no colon before a value, is not YAML at all.
func outline(text []byte, maxDepth int) iter.Seq[row] {
	return func(yield func(row) bool) {
		var indents []int
		number := 0
		for line := range bytes.Lines(text) {
			number++
			// YAML writes a very long key as "? key", and its value after ": ".
			content := bytes.TrimLeft(line, " :")
			indent := len(line) - len(content)
			content = bytes.TrimPrefix(bytes.TrimSpace(content), []byte("? "))
			if len(content) == 0 || content[0] == '#' || content[0] == '-' {
				continue
			}
			for len(indents) > 0 && indents[len(indents)-1] >= indent {
				indents = indents[:len(indents)-1]
			}
			if len(indents) > maxDepth {
				continue
			}
			key, value := splitRow(content)
			if !yield(row{len(indents), number, unquote(key), unquote(value)}) {
				return
			}
			indents = append(indents, indent)
		}
	}
}

func splitRow(content []byte) (key, value []byte) {
	if key, ok := bytes.CutSuffix(content, []byte(":")); ok {
		return key, nil
	}
	start := 0
	if quote := content[0]; quote == '\'' || quote == '"' {
		start = bytes.IndexByte(content[1:], quote) + 1
	}
	end := bytes.IndexByte(content[start:], ' ')
	if end < 0 {
		return content, nil
	}
	value, _, _ = bytes.Cut(content[start+end:], []byte(" #"))
	return bytes.TrimSuffix(content[:start+end], []byte(":")), bytes.TrimSpace(value)
}

func unquote(text []byte) []byte { return bytes.Trim(text, `'"`) }

// mentionsScope is a quick test that spares a row any closer look.
func mentionsScope(text []byte) bool { return bytes.Contains(text, []byte(Scope)) }

package project

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/parallel"
)

// summarizeAll parses the files that were read. Of the libraries among them, it
// parses those that another file imports, and leaves out the rest.
func (l *layout) summarizeAll(all []content) []content {
	var next []*content
	libraries := map[string]*content{}
	for i := range all {
		if c := &all[i]; c.text != nil && isLibrary(c.file, c.text) {
			libraries[c.file.Name] = c
		} else if c.text != nil {
			next = append(next, c)
		}
	}
	for len(next) > 0 {
		// The largest go first, so that no core is left with one at the end.
		slices.SortFunc(next, func(a, b *content) int { return len(b.text) - len(a.text) })
		imported, _ := parallel.Map(context.Background(), next, func(c *content) ([]string, error) {
			if l.parse(c); len(libraries) == 0 {
				return nil, nil
			}
			return l.localPaths(c), nil
		})
		next = nil
		for _, name := range slices.Concat(imported...) {
			if c := libraries[name]; c != nil {
				delete(libraries, name)
				next = append(next, c)
			}
		}
	}
	for _, c := range libraries {
		*c = content{}
	}
	return all
}

// localPaths returns the files of the project that a file's code names by a relative path.
func (l *layout) localPaths(c *content) (names []string) {
	if c.summary == nil {
		return nil
	}
	for _, n := range c.summary.Nodes {
		if (n.Kind == summary.Module || n.Kind == summary.Text) && (strings.HasPrefix(n.Name, "./") || strings.HasPrefix(n.Name, "../")) {
			target := path.Join(path.Dir(c.file.Name), n.Name)
			names = append(names, target, l.resolve(target))
		}
	}
	return names
}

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

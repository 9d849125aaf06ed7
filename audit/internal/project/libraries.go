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

// readAll reads the files that can hold uses, in order of name. Of the
// libraries among them, it reads those that another file imports.
func (l *layout) readAll(ctx context.Context) ([]content, error) {
	all, err := parallel.Map(ctx, l.candidates(), func(file *File) (content, error) { return l.read(file, false) })
	unread, importers := map[string]*content{}, make([]*content, 0, len(all))
	for i := range all {
		if c := &all[i]; c.library != nil {
			unread[c.library.Name] = c
		} else if c.summary != nil {
			importers = append(importers, c)
		}
	}
	for ; err == nil && len(unread) > 0 && len(importers) > 0; importers = importers[1:] {
		for _, name := range l.localPaths(importers[0]) {
			if c := unread[name]; c != nil && err == nil {
				delete(unread, name)
				*c, err = l.read(c.library, true)
				importers = append(importers, c)
			}
		}
	}
	return all, err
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
	return file.Code && len(text) > largeFile && (file.Built || isMinified(text)) &&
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

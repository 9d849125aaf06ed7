package harness

import (
	"errors"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// Modules returns what each of those source files declares and imports. It is nil for one that cannot be read.
func (s *Surface) Modules(files []string) []*ts.Module {
	return inParallel(files, func(name string) *ts.Module { return s.file(name).module })
}

// DeclAt returns the declaration that starts on a line, or has a member that does, so that the names
// written there can be resolved.
func (s *Surface) DeclAt(at textfile.Place) (Decl, bool) {
	return declAt(&s.file(at.File).scope, at.Line)
}

func declAt(sc *scope, line int) (Decl, bool) {
	for i := 0; sc.module != nil && i < len(sc.module.Decls); i++ {
		d := sc.decl(&sc.module.Decls[i])
		if d.Body != nil {
			if inner, ok := declAt(inside(d), line); ok {
				return inner, true
			}
		}
		if d.Line == line || slices.ContainsFunc(d.Members, func(m ts.Decl) bool { return m.Line == line }) {
			return d, true
		}
	}
	return Decl{}, false
}

var errDoubt = errors.New("the result is in doubt")

// Remember returns what compute derives from the commit, from the cache if an earlier run put it
// there. The value must come back unchanged from JSON. One that compute is not sure of is not kept.
func Remember[T any](s *Surface, kind string, compute func() (value T, sure bool)) T {
	var fresh T
	stored, err := cache.Memo(s.reader.cache, cache.NewKey(kind, s.Commit.Repo.Path, s.Commit.Tree.String()), func() (T, error) {
		var sure bool
		if fresh, sure = compute(); !sure || s.incomplete.Load() || s.ctx.Err() != nil {
			return fresh, errDoubt
		}
		return fresh, nil
	})
	if err != nil {
		return fresh
	}
	return stored
}

// SourcesWith is [Surface.Sources], less files whose imports and declarations have none of the words.
func (s *Surface) SourcesWith(words ...string) (files []string, incomplete string) {
	files, incomplete = s.Sources()
	skimmed := inParallel(files, s.skim)
	files = files[:0]
	for _, f := range skimmed {
		if f.doubt == "" && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(f.parsed.packed, word) }) {
			files = append(files, f.path)
		}
	}
	return files, incomplete
}

package judge

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/packed"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// Against judges a project against the commit to; from may be nil. A verdict depends on nothing but the
// project's files and the commits, so one that had no doubt is kept in the cache, and then neither is read again.
func Against(s *project.Survey, to, from *resolve.Release) *Verdict {
	pass := sync.OnceValue(func() *analysis.Pass { return analysis.NewPass(s.Project(), to, from) })
	key, v := cache.NewKey("verdict", string(s.Digest[:]), identity(to), identity(from)), new(Verdict)
	if !packed.Get(s.Cache, key, v) {
		if v = against(pass()); v.lasts() && to.Sound() && (from == nil || from.Sound()) {
			packed.Put(s.Cache, key, v)
		}
	}
	v.pass = pass
	return v
}

// lasts reports whether a verdict will hold for the same text. Edits count a file's
// bytes as they are stored, with its byte order mark, which the digest does not cover.
func (v *Verdict) lasts() bool {
	hasEdits := slices.ContainsFunc(slices.Concat(v.Imports.Findings, v.Uses.Findings), func(f analysis.Finding) bool { return len(f.Edits) > 0 })
	return !hasEdits && v.Imports.Doubt.IsZero() && v.Uses.Doubt.IsZero() && (v.Stored == nil || v.Stored.Doubt.IsZero())
}

// identity stands for all that a release says. The repository is part of it, as a partial clone may say less.
func identity(r *resolve.Release) string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%q %s %q", r.Commit.Repo.Path, r.Commit.ID, r.Name)
}

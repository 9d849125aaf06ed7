package judge

import (
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/packed"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// Surveyed is [Against] for a project whose uses may not have been found yet. A
// verdict depends on nothing but the project's files and the commits, so one that
// had no doubt is kept in the cache, and then neither is read again.
func Surveyed(s *project.Survey, to, from *Release) *Verdict {
	at, earlier := to.Release, (*resolve.Release)(nil)
	if from != nil {
		earlier = from.Release
	}
	key, v := cache.NewKey("verdict", string(s.Digest[:]), identity(at), identity(earlier)), new(Verdict)
	if packed.Get(s.Cache, key, v) {
		v.trial = func() *trial { return newTrial(s.Project(), at, earlier) }
		return v
	}
	v = Against(s.Project(), at, earlier)
	if v.lasts() && at.Sound() && (earlier == nil || earlier.Sound()) {
		packed.Put(s.Cache, key, v)
	}
	return v
}

// lasts reports whether a verdict will hold for the same text. Edits count a file's
// bytes as they are stored, with its byte order mark, which the digest does not cover.
func (v *Verdict) lasts() bool {
	hasEdits := slices.ContainsFunc(slices.Concat(v.Imports.Findings, v.Uses.Findings), func(f report.Finding) bool { return len(f.Edits) > 0 })
	return !hasEdits && v.Imports.Doubt.IsZero() && v.Uses.Doubt.IsZero() && (v.Stored == nil || v.Stored.Doubt.IsZero())
}

// identity stands for all that a release says. The repository is part of it, as a partial clone may say less.
func identity(r *resolve.Release) string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%q %s %q", r.Commit.Repo.Path, r.Commit.ID, r.Name)
}

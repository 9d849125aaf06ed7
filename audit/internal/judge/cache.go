package judge

import (
	"fmt"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
)

// Against judges a project against the commit to; from may be nil. A verdict depends on nothing but the commits
// and what was read of the project, so one that had no doubt is kept in the cache with a record of those reads.
func Against(s *project.Survey, to, from *resolve.Release) *Verdict {
	pass := sync.OnceValue(func() *analysis.Pass { return analysis.NewPass(s.Project(), to, from) })
	inputs := []string{"verdict", identity(to), identity(from)}
	v, cached := project.Recall[Verdict](s, inputs...)
	if !cached {
		if v = *against(pass()); v.isSure() && to.Sound() && (from == nil || from.Sound()) {
			project.Keep(s, v, inputs...)
		}
	}
	v.pass = pass
	return &v
}

func (v *Verdict) isSure() bool {
	return v.Imports.Doubt.IsZero() && v.Uses.Doubt.IsZero() && (v.Stored == nil || v.Stored.Doubt.IsZero())
}

// identity stands for all that a release says. The repository is part of it, as a partial clone may say less.
func identity(r *resolve.Release) string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%q %s %q", r.Commit.Repo.Path, r.Commit.ID, r.Name)
}

package compare

import (
	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/npm"
)

// loadable is [deps.Loadable] with edits. Only a commit that is tagged with its
// version gets them, as the registry's packages are those of no other.
func (s *session) loadable(tree *npm.Tree, release deps.Release, to *judge.Release) []report.Finding {
	if to.Name == release.Version {
		release.Files = edit.In(s.standing.Dir)
	}
	return deps.Loadable(tree, release)
}

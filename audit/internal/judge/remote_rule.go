package judge

import (
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

// silence is what a rule returns to keep the later rules from speaking.
func silence() []report.Finding { return []report.Finding{{}} }

// otherRemote keeps quiet about a namespace that is not known to have been the
// Harness's, as plugins mount their own. Only a plugin that waits for one, and
// mounts none, is warned by the rule for services.
func otherRemote(t *trial, u use) []report.Finding {
	namespace := resolve.NamespaceOf(u.Ref)
	if namespace == "" || !u.after.Missing() || u.lost() {
		return nil
	}
	if u.Op != project.Inject || t.project.Own.Covers(&project.Ref{Op: project.Service, Name: namespace}) ||
		len(t.named(project.Member, "$mount")) > 0 {
		return silence()
	}
	return nil
}

package judge

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

var codeUseUnknown = report.Declare(report.Kind{
	Code: "use-unknown", Topic: report.Uses, Waivable: true,
	Summary: "The commit's source does not say whether it has what this line uses.",
	Doc: "A file may be missing from the clone or fail to parse, or a name may come from outside the workspace; " +
		"the check is then incomplete. For an entry point that only a build makes, such as `./typert`, this is a " +
		"note, as no commit has its source.",
})

// useUnknown says where the commit's source gives no answer.
func useUnknown(t *trial, u use) []report.Finding {
	imported := isImport(u.Ref) && u.Op != project.Dependency
	if u.Name == "" || u.after == nil || u.after.Found() || u.after.Missing() || !imported && !u.before.Found() {
		return nil
	}
	what := u.String()
	if u.IsImport() {
		what = "the export " + u.Name
	}
	f := codeUseUnknown.Warningf(u.At, "it is unknown whether %s has %s: %s", t.to.Name, what, u.after.Reason)
	if !u.before.Found() && isBuilt(t.to, u.Ref) {
		// No commit has the source of such an entry point, so no run could say more.
		return one(f.As(report.Note).Fixf("check it against the published package"))
	}
	t.unknown = append(t.unknown, u.Place().String())
	return one(f.Fixf("check it in the Harness source; if objects are missing from the clone, run %s", report.Fetch))
}

// isBuilt reports whether an import is of something that only a build makes.
func isBuilt(r *resolve.Release, ref *project.Ref) bool {
	entry := r.Entry(ref.Root().Name)
	return entry.Present() && entry.File == "" || strings.HasPrefix(entry.Reason, "only a build")
}

package rules

import (
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeUseUnknown = diag.Uses.Declare("use-unknown",
	"The commit's source does not say whether it has what this line uses.",
	"A file may be missing from the clone or fail to parse, or a name may come from outside the workspace;",
	"the check is then incomplete. For an entry point that only a build makes, such as `./typert`, this is a",
	"note, as no commit has its source.")

func useUnknown(pass *analysis.Pass, u analysis.Use) {
	if u.After == nil || u.After.Found() || u.After.Missing() || !analysis.IsImport(u.Ref) && !u.Before.Found() {
		return
	}
	what := u.String()
	if u.IsImport() {
		what = "the export " + u.Name
	}
	f := analysis.Findingf(codeUseUnknown, u.At, "it is unknown whether %s has %s: %s", pass.To.Name, what, u.After.Reason)
	if !u.Before.Found() && pass.To.Entry(u.Root().Name).Built {
		// No commit has the source of such an entry point, so no run could say more.
		pass.Report(analysis.Diagnostic{Finding: f.Fixf("check it against the published package"), Effect: analysis.Note})
		return
	}
	pass.Undecided("")
	f = f.Fixf("check it in the Harness source; if objects are missing from the clone, run %s", report.Fetch)
	pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Advisory, Held: u.Before.Found()})
}

package rules

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
)

var codeMemberRemoved = diag.Uses.Declare("member-removed",
	"A property or method that the project uses is not in its class or interface, or is private.",
	"The line may be in an interface of your own: where a Harness value is cast to one, each member that it",
	"declares counts as used. It is a warning where the project tests for the member or declares it optional.")

func missingMember(pass *analysis.Pass, u analysis.Use) {
	d := analysis.Diagnostic{Effect: analysis.Fails, Held: u.Before.Found()}
	switch {
	case u.IsImport():
		return
	case u.Lost():
		d.Finding = analysis.Findingf(codeMemberRemoved, u.At, "%s is gone in %s", u, pass.To.Name).Quoting(pass.From.Quote("was", u.Before.Decls)...)
	case resolve.IsPrivate(u.After.Declarations()) && !resolve.IsPrivate(u.Before.Declarations()):
		d.Effect = analysis.Harmless
		d.Finding = analysis.Findingf(codeMemberRemoved, u.At, "%s is private in %s", u, pass.To.Name).Quoting(pass.WasAndNow(u.Before.Declarations(), u.After.Decls)...)
	case u.After.Missing() && !pass.MayBeAdded(u):
		d.Finding = analysis.Findingf(codeMemberRemoved, u.At, "%s has no member %s in %s", u.Of, u.Name, pass.To.Name)
		called := lists.Find(pass.Steps(u.Ref), resolve.IsCall) != nil
		d.Held = misspelt(pass, u) != "" && (called || u.Doubt() == project.Proved && !u.Optional)
		if !called && u.Fate != project.Opened && !analysis.IsCompiled(u.Ref) {
			d.Effect = analysis.Harmless // it gives undefined, or what the Harness does not declare
		}
	default:
		return
	}
	pass.Report(advice.Replace(pass, u, d, report.Textf("do without it; the members that are left are %s", publicNames(u.After.Among))))
}

// publicNames lists the first few names of a table that a project may use.
func publicNames(table harness.Table) string {
	var names []string
	for _, symbol := range table.Symbols {
		if symbol.Name != "" && !resolve.IsPrivate(symbol.Decls) && !strings.HasPrefix(symbol.Name, "[") {
			names = append(names, symbol.Name)
		}
	}
	if names == nil {
		return "none"
	}
	return diag.Some(names, 12)
}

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

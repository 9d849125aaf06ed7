package rules

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeEventRemoved = diag.Declare(diag.Kind{
	Code: "event-removed", Topic: diag.Uses, Waivable: true,
	Summary: "The project listens to, or emits, an event that the commit does not declare.",
	Doc: "Nothing fails when the code runs: the listener is never called. Only names in the Harness's own " +
		"namespaces are checked, such as `session/…`. To support two commits, listen to both names in the same " +
		"file, which makes this a warning.",
})

var codeRecordRemoved = diag.Declare(diag.Kind{
	Code: "record-removed", Topic: diag.Uses, Waivable: true,
	Summary: "The project tests for, or writes, a type of Session record that the commit does not have.",
	Doc: "Code that folds such records finds none, and gives empty results without an error. Keep the line, with a " +
		"waiver, if it must go on reading Sessions that an older Harness wrote.",
})

var codeSlotRemoved = diag.Declare(diag.Kind{
	Code: "slot-removed", Topic: diag.Uses, Waivable: true,
	Summary: "The project fills or draws a slot of the browser's interface that the commit does not declare.",
	Doc:     "`slots.inject` waits for the slot to be declared, so the component never appears.",
})

func missingEvent(pass *analysis.Pass, u analysis.Use) {
	if isUndeclared(u) && u.Op == project.Listen {
		pass.Report(missing(pass, u, codeEventRemoved, "event", "this listener falls silent"))
	} else if isUndeclared(u) {
		pass.Report(missing(pass, u, codeEventRemoved, "event", "nothing in the Harness hears it"))
	}
}

func missingRecord(pass *analysis.Pass, u analysis.Use) {
	// Other things than records have a "type" of this form, such as the frames of a connection.
	if !isUndeclared(u) || !u.Lost() && pass.To.HasTag(u.Name) {
		return
	}
	d := missing(pass, u, codeRecordRemoved, "record type", "new Sessions never hold one")
	if !u.Lost() && pass.To.Spells(u.Name) {
		d.Unknown = "the Harness itself still tests for it, in Sessions that an older one wrote"
	}
	pass.Report(d)
}

func missingSlot(pass *analysis.Pass, u analysis.Use) {
	if isUndeclared(u) {
		pass.Report(missing(pass, u, codeSlotRemoved, "slot", "what fills it is never drawn"))
	}
}

// isUndeclared reports whether the commit lacks an event, a record type or a slot that only the
// Harness would declare: the earlier commit did, or the name is in one of the Harness's namespaces.
func isUndeclared(u analysis.Use) bool {
	end := strings.IndexAny(u.Name, "/.")
	return u.Lost() || u.After.Missing() && end > 0 &&
		slices.ContainsFunc(u.After.Among.Symbols, func(s harness.Symbol) bool { return strings.HasPrefix(s.Name, u.Name[:end+1]) })
}

// missing returns the diagnostic for a name that the commit lacks.
func missing(pass *analysis.Pass, u analysis.Use, code report.Code, noun, consequence string) analysis.Diagnostic {
	f := analysis.Findingf(code, u.At, "%s has no %s '%s', so %s", pass.To.Name, noun, u.Name, consequence)
	if u.Lost() {
		f = analysis.Findingf(code, u.At, "the %s '%s' is gone in %s, so %s", noun, u.Name, pass.To.Name, consequence).
			Quoting(pass.From.Quote("was", u.Before.Decls)...)
	}
	return replaced(pass, u, f)
}

// replaced returns the diagnostic, with its next step, for a finding about a name that the commit lacks.
func replaced(pass *analysis.Pass, u analysis.Use, f diag.Finding) analysis.Diagnostic {
	d := analysis.Diagnostic{Finding: f, Effect: analysis.Ignored}
	if u.Op == project.Inject || u.Op == project.Service {
		d.Effect = analysis.Fails
	}
	if pass.To == nil {
		return d
	}
	return advice.Replace(pass, u, d, report.Textf("do without it; %s lists what there is", report.ShowAPI.With(pass.To.Name)))
}

package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeEventRemoved = diag.Uses.Declare("event-removed",
	"The project listens to, or emits, an event that the commit does not declare, or that it does not forward to `ctx.remote.$on`.",
	"Nothing fails when the code runs: the listener is never called. Only names in the Harness's own",
	"namespaces are checked, such as `session/…`. To support two commits, listen to both names in the same",
	"file, which makes this a warning.")

var codeRecordRemoved = diag.Uses.Declare("record-removed",
	"The project tests for, or writes, a type of Session record that the commit does not have.",
	"Code that folds such records finds none, and gives empty results without an error. Keep the line, with a",
	"waiver, if it must go on reading Sessions that an older Harness wrote.")

var codeSlotRemoved = diag.Uses.Declare("slot-removed",
	"The project fills or draws a slot of the browser's interface that the commit does not declare.",
	"`slots.inject` waits for the slot to be declared, so the component never appears.")

func missingEvent(pass *analysis.Pass, u analysis.Use) {
	switch {
	case isUndeclared(pass, u) && u.Op == project.Listen:
		pass.Report(missing(pass, u, codeEventRemoved, "event", "this listener falls silent"))
	case isUndeclared(pass, u):
		pass.Report(missing(pass, u, codeEventRemoved, "event", "nothing in the Harness hears it"))
	case strings.HasPrefix(u.Field, "$") && u.After.Found() && isWithheld(pass, u.Name):
		f := analysis.Findingf(codeEventRemoved, u.At, "%s does not forward the event '%s' to the browser, so this listener is never called", pass.To.Name, u.Name).
			Fixf("listen on the Host, and pass on what the browser needs; API_REMOTE_FORWARDED_EVENTS lists what is forwarded")
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Ignored, Held: true})
	}
}

// isWithheld reports whether the Host is known to keep one of its events from the browser.
func isWithheld(pass *analysis.Pass, event string) bool {
	forwarded := pass.To.API().Events
	return forwarded != nil && !slices.ContainsFunc(forwarded, func(e wire.Event) bool { return e.Name == event })
}

// missingRecord reports a string only if it is known to be meant for a record. Other
// things have a "type" of this form, such as files and the frames of a connection.
func missingRecord(pass *analysis.Pass, u analysis.Use) {
	if !isUndeclared(pass, u) {
		return
	}
	proved := u.Lost() || slices.ContainsFunc(u.Subjects, func(subject *project.Ref) bool { return takesRecordTypes(pass, subject) })
	if !proved && !isAmongRecords(pass, u) {
		return
	}
	d := missing(pass, u, codeRecordRemoved, "record type", "new Sessions never hold one")
	if !proved {
		d.Unknown = "the value is tested for other record types, but is not seen to come from the Harness"
	} else if !d.Held && !u.Lost() && !pass.To.Spells(u.Name) && isAmongRecords(pass, u) {
		d.Unknown = "the Harness is not seen ever to have had it, so it may be a plugin's, or a guess beside the real ones"
	}
	pass.Report(d)
}

// takesRecordTypes reports whether ref is the "type" of what has the envelope of a record, or a method of a Session.
func takesRecordTypes(pass *analysis.Pass, ref *project.Ref) bool {
	t := pass.To.Resolve(ref)
	return t.Found() && ref.Doubt().Settles() &&
		(ref.Name == "type" && t.Among.Get("seq").Present() && t.Among.Get("data").Present() || slices.Contains(t.Among.Types, "Session"))
}

// isAmongRecords reports whether u's string is compared with a value that is also compared with a declared record type.
func isAmongRecords(pass *analysis.Pass, u analysis.Use) bool {
	type subject struct {
		file  *project.File
		index int
	}
	return u.Index != 0 && analysis.Grouped(pass, func(ref *project.Ref) (key subject) {
		if ref.Op == project.Record && pass.To.Resolve(ref).Found() {
			key = subject{ref.File, ref.Index}
		}
		return key
	})[subject{u.File, u.Index}] != nil
}

func missingSlot(pass *analysis.Pass, u analysis.Use) {
	switch {
	case u.Field != project.RegisterFactory && isUndeclared(pass, u):
		d := missing(pass, u, codeSlotRemoved, "slot", "what fills it is never drawn")
		if !d.Held && !u.Lost() {
			d.Unknown = "another plugin may declare it"
		}
		pass.Report(d)
	case u.Lost() || misspelt(pass, u) != "": // any other name makes a factory of the project's own
		pass.Report(missing(pass, u, codeSlotRemoved, "component factory", "the Harness never draws this one"))
	}
}

// isUndeclared reports whether the commit lacks an event, a record type or a slot that only the Harness would
// declare: the earlier commit did, or the name is in one of the Harness's namespaces or misspells one of its own.
func isUndeclared(pass *analysis.Pass, u analysis.Use) bool {
	end := strings.IndexAny(u.Name, "/.")
	return u.Lost() || misspelt(pass, u) != "" || u.After.Missing() && end > 0 &&
		slices.ContainsFunc(u.After.Among.Symbols, func(s harness.Symbol) bool { return strings.HasPrefix(s.Name, u.Name[:end+1]) })
}

// missing returns the diagnostic for a name that the commit lacks.
func missing(pass *analysis.Pass, u analysis.Use, code report.Code, noun, consequence string) analysis.Diagnostic {
	f := analysis.Findingf(code, u.At, "%s has no %s '%s', so %s", pass.To.Name, noun, u.Name, consequence)
	if u.Lost() {
		f = analysis.Findingf(code, u.At, "the %s '%s' is gone in %s, so %s", noun, u.Name, pass.To.Name, consequence).
			Quoting(pass.From.Quote("was", u.Before.Decls)...)
	}
	d := replaced(pass, u, f)
	if meant := misspelt(pass, u); meant != "" {
		// To use the right name too is no way to serve several commits: the wrong one still waits or throws.
		if d.Held, d.Finding = true, d.Fixf("check the name; the nearest that %s has is %s", pass.To.Name, meant); u.Op != project.Listen {
			d.Alternative = nil
		}
	}
	return d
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
	kind := map[project.Op]string{project.Listen: "event", project.Emit: "event", project.Record: "record", project.Slot: "slot"}[u.Op]
	return advice.Replace(pass, u, d, report.Textf("do without it; %s lists what there is", report.ListKind.With(pass.To.Name, cmp.Or(kind, "service"))))
}

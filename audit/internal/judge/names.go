package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
)

var codeEventRemoved = report.Declare(report.Kind{
	Code: "event-removed", Topic: report.Uses, Waivable: true,
	Summary: "The project listens to, or emits, an event that the commit does not declare.",
	Doc: "Nothing fails when the code runs: the listener is never called. Only names in the Harness's own " +
		"namespaces are checked, such as `session/…`. To support two commits, listen to both names in the same " +
		"file, which makes this a warning.",
})

var codeRecordRemoved = report.Declare(report.Kind{
	Code: "record-removed", Topic: report.Uses, Waivable: true,
	Summary: "The project tests for, or writes, a type of Session record that the commit does not have.",
	Doc: "Code that folds such records finds none, and gives empty results without an error. Keep the line, with a " +
		"waiver, if it must go on reading Sessions that an older Harness wrote.",
})

var codeSlotRemoved = report.Declare(report.Kind{
	Code: "slot-removed", Topic: report.Uses, Waivable: true,
	Summary: "The project fills or draws a slot of the browser's interface that the commit does not declare.",
	Doc:     "`slots.inject` waits for the slot to be declared, so the component never appears.",
})

func eventRemoved(t *trial, u use) []report.Finding {
	switch {
	case u.Op == project.Listen && t.isUndeclared(u):
		return t.missing(u, codeEventRemoved, "event", "this listener falls silent")
	case u.Op == project.Emit && t.isUndeclared(u):
		return t.missing(u, codeEventRemoved, "event", "nothing in the Harness hears it")
	}
	return nil
}

func recordRemoved(t *trial, u use) []report.Finding {
	// Other things than records have a "type" of this form, such as the frames of a connection.
	if u.Op != project.Record || !t.isUndeclared(u) || !u.lost() && t.to.HasTag(u.Name) {
		return nil
	}
	found := t.missing(u, codeRecordRemoved, "record type", "new Sessions never hold one")
	if !u.lost() && t.to.Spells(u.Name) {
		found[0] = soften(found[0], "the Harness itself still tests for it, in Sessions that an older one wrote")
	}
	return found
}

func slotRemoved(t *trial, u use) []report.Finding {
	if u.Op != project.Slot || !t.isUndeclared(u) {
		return nil
	}
	return t.missing(u, codeSlotRemoved, "slot", "what fills it is never drawn")
}

// isUndeclared reports whether the commit lacks an event, a record type or a
// slot that only the Harness would declare: the earlier commit did, or the name
// is in one of the Harness's namespaces and the project does not declare it.
func (t *trial) isUndeclared(u use) bool {
	if u.lost() {
		return true
	}
	end := strings.IndexAny(u.Name, "/.")
	return u.fails() && end > 0 && !t.project.Own.Declares(u.Ref) &&
		slices.ContainsFunc(u.after.Among.Symbols, func(s harness.Symbol) bool { return strings.HasPrefix(s.Name, u.Name[:end+1]) })
}

// missing returns the error for a name that the commit lacks.
func (t *trial) missing(u use, code report.Code, noun, effect string) []report.Finding {
	f := code.Errorf(u.At, "%s has no %s '%s', so %s", t.to.Name, noun, u.Name, effect)
	if u.lost() {
		f = code.Errorf(u.At, "the %s '%s' is gone in %s, so %s", noun, u.Name, t.to.Name, effect).Quoting(t.from.Quote("was", u.before.Decls)...)
	}
	return one(t.replace(u, f, "do without it; %s lists what there is", report.ShowAPI.With(t.to.Name)))
}

package judge

import (
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeSlotOptionRequired = report.Declare(report.Kind{
	Code: "slot-option-required", Topic: report.Uses, Waivable: true,
	Summary: "A registration lacks the option that its slot's kind needs.",
	Doc: "A keyed slot needs `key`, a list `id`, and a chain `select`; `slots.register` throws without it. To " +
		"support two commits, give both options: one that the kind does not need is ignored.",
})

var codeSlotTaken = report.Declare(report.Kind{
	Code: "slot-taken", Topic: report.Uses, Waivable: true,
	Summary: "The Harness fills the same single slot, or the same key or id of a slot, itself.",
	Doc: "Of two registrations with the same `priority`, the second throws; with different ones, the lowest is " +
		"drawn. It is a warning, as a profile may lack the row that fills the slot. A project that sets " +
		"`priority`, or disables that row, is not told.",
})

// slotOptions gives the option that each kind of slot needs.
var slotOptions = map[string]string{"single": "", "keyed": "key", "list": "id", "chain": "select"}

// registers reports whether ref is the slot of a call with an object of options.
func registers(ref *project.Ref) bool {
	return ref.Op == project.Slot && len(ref.Args) > 0 && ref.Args[0].IsObject
}

// onlyText returns the one string that a property is known to be, or "".
func onlyText(key *project.Key) string {
	if key == nil || len(key.Value.Texts) != 1 || key.Value.Doubtful {
		return ""
	}
	return key.Value.Texts[0]
}

func slotOptionRequired(t *trial, u use) []report.Finding {
	if u.Op == project.Slot && !registers(u.Ref) {
		return t.injectsFailingRegistration(u)
	}
	if !registers(u.Ref) || !u.after.Found() || !u.Args[0].Closed {
		return nil
	}
	now, kind := t.to.SlotKind(u.after.Symbol)
	option, known := slotOptions[kind]
	if !known {
		t.unknown = append(t.unknown, u.Place().String()+" (the kind of the slot)")
	}
	if option == "" || resolve.KeyOf(u.Args[0], option) != nil {
		return nil
	}
	f := codeSlotOptionRequired.Errorf(u.At, "'%s' is a %s slot in %s, so a registration without %s throws", u.Name, kind, t.to.Name, option).
		Fixf("add the option %s", option)
	if u.before.Found() {
		if old, was := t.from.SlotKind(u.before.Symbol); was != kind {
			f = f.Quoting(t.from.Quote("was", []harness.Decl{old})...)
		}
	}
	if name := resolve.KeyOf(u.Args[0], "name"); name != nil && len(name.Value.Texts) > 1 && u.Conditional {
		f = soften(f, "this call registers in other slots too")
	}
	if slices.ContainsFunc(t.named(project.Slot, u.Name), func(other *project.Ref) bool {
		return registers(other) && other.File == u.File && resolve.KeyOf(other.Args[0], option) != nil && (u.Conditional || other.Conditional)
	}) {
		f = soften(f, "this file registers with that option too")
	}
	return one(f.Quoting(t.to.Quote("now", []harness.Decl{now})...))
}

// injectsFailingRegistration finds a slots.inject that runs a registration, on the lines just below
// it, which throws. That is where the failure shows, and the two names of the slot go together.
func (t *trial) injectsFailingRegistration(u use) []report.Finding {
	const nearby = 5
	same := t.named(project.Slot, u.Name)
	for _, next := range same[slices.Index(same, u.Ref):] {
		if next.File != u.File || next.At.Line > u.At.Line+nearby {
			break
		}
		if registers(next) {
			found := slotOptionRequired(t, use{next, u.before, u.after})
			if len(found) > 0 {
				found[0].Site = u.At
			}
			return found
		}
	}
	return nil
}

func slotTaken(t *trial, u use) []report.Finding {
	if !registers(u.Ref) || !u.after.Found() || u.File.Test || !u.Args[0].Closed || resolve.KeyOf(u.Args[0], "priority") != nil {
		return nil
	}
	_, kind := t.to.SlotKind(u.after.Symbol)
	option, known := slotOptions[kind]
	cell := onlyText(resolve.KeyOf(u.Args[0], option))
	if !known || kind == "chain" || option != "" && cell == "" {
		return nil
	}
	same := func(fill harness.Fill) bool {
		other, _ := fill.Option(option)
		return option == "" || other == cell
	}
	// A project that worked where the slot was filled keeps the two apart in some way.
	if t.from != nil && slices.ContainsFunc(t.from.Fills(u.Name), same) {
		return nil
	}
	for _, fill := range t.to.Fills(u.Name) {
		row, ok := t.rowThatLoads(fill.Package)
		if !ok || !same(fill) {
			continue
		}
		what := "the single slot '" + u.Name + "'"
		if option != "" {
			what = "the " + option + " '" + cell + "' of the slot '" + u.Name + "'"
		}
		return one(codeSlotTaken.Warningf(u.At, "%s fills %s itself, so the second of the two registrations throws", t.to.Name, what).
			Quoting(report.Related{Role: "now", Commit: t.to.Commit.ID, Place: fill.At, Text: "filled by the row " + row}).
			Fixf("add \"priority: -1\" to be drawn in its place, or disable the row '%s'", row))
	}
	return nil
}

// rowThatLoads returns the id of a row of the Harness that loads a package, unless the project is that package or disables the row.
func (t *trial) rowThatLoads(p *harness.Package) (id string, ok bool) {
	if p == nil || t.project.Own.Covers(&project.Ref{Op: project.Row, Name: p.Name}) {
		return "", false
	}
	b := t.bundles(t.to)
	for _, id := range slices.Sorted(maps.Keys(b.rows)) {
		if slices.ContainsFunc(b.rows[id], func(row bundleRow) bool { return !row.Disabled && npm.PackageOf(row.Name) == p.Name }) {
			return id, !slices.ContainsFunc(t.named(project.Patch, id), func(patch *project.Ref) bool { return patch.Optional })
		}
	}
	return "", false
}

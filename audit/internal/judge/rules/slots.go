package rules

import (
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeSlotOptionRequired = diag.Uses.Declare("slot-option-required",
	"A registration lacks the option that its slot's kind needs.",
	"A keyed slot needs `key`, a list or a `hoc` `id`, and a chain `select`; `slots.register` throws without it. To",
	"support two commits, give both options: one that the kind does not need is ignored.")

var codeSlotTaken = diag.Uses.Declare("slot-taken",
	"The Harness fills the same single slot, or the same key or id of a slot, itself.",
	"Of two registrations with the same `priority`, the second throws; with different ones, the lowest is",
	"drawn. It is a warning, as a profile may lack the row that fills the slot. A project that sets",
	"`priority`, or disables that row, is not told.")

// slotOptions gives the option that each kind of slot needs.
var slotOptions = map[string]string{"single": "", "keyed": "key", "list": "id", "chain": "select", "hoc": "id"}

// registers reports whether ref is the slot of a call with an object of options.
func registers(ref *project.Ref) bool {
	return len(ref.Args) > 0 && ref.Args[0].IsObject && ref.Field != project.RegisterFactory
}

// onlyText returns the one string that a property is known to be, or "".
func onlyText(key *project.Key) string {
	if key == nil || len(key.Value.Texts) != 1 || key.Value.Doubt != project.Proved {
		return ""
	}
	return key.Value.Texts[0]
}

func slotOptionRequired(pass *analysis.Pass, u analysis.Use) {
	registration := registrationOf(pass, u.Ref)
	if registration == nil || !u.After.Found() || !registration.Args[0].Closed {
		return
	}
	options := registration.Args[0]
	now, kind := pass.To.SlotKind(u.After.Symbol)
	option, known := slotOptions[kind]
	if !known {
		pass.Undecided("the kind of the slot")
	}
	if option == "" || resolve.KeyOf(options, option) != nil {
		return
	}
	// The slot's name shows what is called, however the service was reached.
	d := analysis.Diagnostic{Effect: analysis.Fails, Held: true}
	d.Finding = diag.Findingf(codeSlotOptionRequired, u.At, "'%s' is a %s slot in %s, so a registration without %s throws", u.Name, kind, pass.To.Name, option)
	if u.Before.Found() {
		if old, was := pass.From.SlotKind(u.Before.Symbol); was != kind {
			d.Finding = d.Quoting(pass.From.Quote("was", []harness.Decl{old})...)
		}
	}
	d.Finding = d.Quoting(pass.To.Quote("now", []harness.Decl{now})...).Fixf("add the option %s", option)
	if name := resolve.KeyOf(options, "name"); name != nil && len(name.Value.Texts) > 1 && registration.Conditional {
		d.Unknown = "this call registers in other slots too"
	}
	d.Alternative = lists.Find(pass.Named(project.Slot, u.Name), func(other *project.Ref) bool {
		return registers(other) && other.File == u.File && resolve.KeyOf(other.Args[0], option) != nil
	})
	if d.Alternative != nil && registration != u.Ref {
		return // only the registration shows whether a test chooses between the two
	}
	pass.Report(d)
}

// registrationOf returns a slot's ref if it is a registration, and else the one on the lines just
// below it, or nil. A slots.inject runs that registration, so that is where its failure shows.
func registrationOf(pass *analysis.Pass, slot *project.Ref) *project.Ref {
	const nearby = 5
	same := pass.Named(project.Slot, slot.Name)
	next := lists.Find(same[slices.Index(same, slot):], registers)
	if next == nil || next.File != slot.File || next.At.Line > slot.At.Line+nearby {
		return nil
	}
	return next
}

func slotTaken(pass *analysis.Pass, u analysis.Use) {
	if !registers(u.Ref) || !u.After.Found() || !u.Args[0].Closed || resolve.KeyOf(u.Args[0], "priority") != nil {
		return
	}
	_, kind := pass.To.SlotKind(u.After.Symbol)
	option, known := slotOptions[kind]
	cell := onlyText(resolve.KeyOf(u.Args[0], option))
	if !known || kind == "chain" || kind == "hoc" || option != "" && cell == "" {
		return
	}
	same := func(fill harness.Fill) bool {
		other, _ := fill.Option(option)
		return option == "" || other == cell
	}
	// A project that worked where the slot was filled keeps the two apart in some way.
	if pass.From != nil && slices.ContainsFunc(pass.From.Fills(u.Name), same) {
		return
	}
	for _, fill := range pass.To.Fills(u.Name) {
		row, ok := rowThatLoads(pass, fill.Package)
		if !ok || !same(fill) {
			continue
		}
		what := "the single slot '" + u.Name + "'"
		if option != "" {
			what = "the " + option + " '" + cell + "' of the slot '" + u.Name + "'"
		}
		f := diag.Findingf(codeSlotTaken, u.At, "%s fills %s itself, so the second of the two registrations throws", pass.To.Name, what).
			Quoting(report.Related{Role: "now", Commit: pass.To.Commit.ID, Place: fill.At, Text: "filled by the row " + row}).
			Fixf("add \"priority: -1\" to be drawn in its place, or disable the row '%s'", row)
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Advisory})
		return
	}
}

// rowThatLoads returns the id of a row of the Harness that loads a package, unless the project is that package or disables the row.
func rowThatLoads(pass *analysis.Pass, p *harness.Package) (id string, ok bool) {
	if p == nil || pass.Project.Own.Covers(&project.Ref{Op: project.Row, Name: p.Name}) {
		return "", false
	}
	b := loader.BundlesOf(pass.To)
	for _, id := range slices.Sorted(maps.Keys(b.Rows)) {
		if slices.ContainsFunc(b.Rows[id], func(row loader.Row) bool { return !row.Disabled && npm.PackageOf(row.Name) == p.Name }) {
			return id, !slices.ContainsFunc(pass.Named(project.Patch, id), func(patch *project.Ref) bool { return patch.Optional })
		}
	}
	return "", false
}

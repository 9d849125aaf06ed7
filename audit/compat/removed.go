package compat

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/audit/usage"
)

const (
	codeServiceRemoved report.Code = "service-removed"
	codeEventRemoved   report.Code = "event-removed"
	codeRecordRemoved  report.Code = "record-removed"
	codeSlotRemoved    report.Code = "slot-removed"
	codeMemberRemoved  report.Code = "member-removed"
)

func serviceRemoved(m *move, u use) []report.Finding {
	if !namesService(u.Ref) || !u.lost() {
		return nil
	}
	effect := "reading it throws"
	switch u.Op {
	case usage.Inject:
		effect = "what injects it waits for ever"
	case usage.Lookup:
		effect = "this gives undefined"
	}
	return m.removed(u, codeServiceRemoved, "the service", effect)
}

func eventRemoved(m *move, u use) []report.Finding {
	switch {
	case u.Op == usage.Listen && u.lost():
		return m.removed(u, codeEventRemoved, "the event", "this listener falls silent")
	case u.Op == usage.Emit && u.lost():
		return m.removed(u, codeEventRemoved, "the event", "the Harness no longer hears it")
	}
	return nil
}

func recordRemoved(m *move, u use) []report.Finding {
	if u.Op != usage.Record || !u.lost() {
		return nil
	}
	return m.removed(u, codeRecordRemoved, "the record type", "new Sessions never hold one")
}

func slotRemoved(m *move, u use) []report.Finding {
	if u.Op != usage.Slot || !u.lost() {
		return nil
	}
	return m.removed(u, codeSlotRemoved, "the slot", "what fills it is never drawn")
}

func (m *move) removed(u use, code report.Code, noun, effect string) []report.Finding {
	f := code.Errorf(u.Place(), "%s '%s' is gone in %s, so %s", noun, u.Name, m.to.name, effect).With(quote("was", u.before.Decls)...)
	return one(m.replace(u, f, "do without it; `dshlock api %s` lists what is left", m.to.name))
}

func memberRemoved(m *move, u use) []report.Finding {
	if u.Op != usage.Member || !u.before.present() {
		return nil
	}
	var f report.Finding
	switch {
	case u.after.absent():
		f = codeMemberRemoved.Errorf(u.Place(), "%s is gone in %s", u, m.to.name).With(quote("was", u.before.Decls)...)
	case u.after.present() && isPrivate(u.after.Decls) && !isPrivate(u.before.Decls):
		f = codeMemberRemoved.Errorf(u.Place(), "%s is private in %s", u, m.to.name).With(wasAndNow(u.before.Decls, u.after.Decls)...)
		if !tsread.IsTypeScript(u.File.Name) || u.Mirror != "" {
			f = soften(f, "it is still there when the code runs")
		}
	default:
		return nil
	}
	if m.uses.Own.Declares(u.Ref) {
		f = soften(f, "the project adds a member of that name to an interface of the Harness")
	}
	if m.knows(u, u.Of.String()+".") {
		f = soften(f, "this file tests for a member that only "+m.to.name+" has")
	}
	return one(m.replace(u, f, "do without it; the members that are left are %s", report.Some(publicNames(u.after.among), 12)))
}

func isPrivate(decls []surface.Decl) bool {
	return len(decls) > 0 && decls[0].Has(tsread.Private)
}

func publicNames(table surface.Table) (names []string) {
	for _, symbol := range table.Symbols {
		if symbol.Name != "" && !isPrivate(symbol.Decls) && !strings.HasPrefix(symbol.Name, "[") {
			names = append(names, symbol.Name)
		}
	}
	if names == nil {
		return []string{"none"}
	}
	return names
}

// replace gives f its next step: the likely replacements of u's name among what
// is new in the same table, or else the step given.
func (m *move) replace(u use, f report.Finding, otherwise string, args ...any) report.Finding {
	var fresh, alike []string
	for _, symbol := range u.after.among.Symbols {
		if !u.before.among.Get(symbol.Name).Present() && !isPrivate(symbol.Decls) {
			if fresh = append(fresh, symbol.Name); sameButForName(u.before.Decls, symbol.Decls) {
				alike = append(alike, symbol.Name)
			}
		}
	}
	names := likely(u.Name, fresh)
	if best := likely(u.Name, alike); len(best) > 0 {
		names = best
	} else if len(alike) == 1 && len(names) == 0 {
		names = alike
	}
	if len(names) == 0 {
		return f.Fixf(otherwise, args...)
	}
	for _, name := range names {
		f = f.With(quote("new", u.after.among.Get(name).Decls)...)
	}
	if m.knows(u, names...) {
		f = soften(f, "this file uses the new name too")
	}
	return f.Fixf("it was probably replaced by %s: use that", strings.Join(names, " or "))
}

// sameButForName reports whether two declarations differ only in their names,
// and say enough for that to mean something.
func sameButForName(old, now []surface.Decl) bool {
	if len(old) != 1 || len(now) != 1 {
		return false
	}
	a, b := old[0], now[0]
	telling := len(a.Params) > 0 || len(a.Members) > 0 || strings.ToLower(a.Type+a.Returns) != a.Type+a.Returns
	return telling && a.Kind == b.Kind && a.Type == b.Type && a.Returns == b.Returns && slices.Equal(a.Params, b.Params) &&
		slices.EqualFunc(a.Members, b.Members, func(x, y tsread.Decl) bool { return x.Name == y.Name })
}

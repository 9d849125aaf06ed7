package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// typeTest lists the record types among the strings of a cell, and of the lists in it.
func (l *linker) typeTest(at site, from *cell) {
	l.each(from, nil, func(v *value) {
		switch v.kind {
		case textKind:
			l.record(at, from, v)
		case listKind:
			l.eachOf(textKind, v.inner, func(name *value) { l.record(name.at, v.inner, name) })
		}
	})
}

// record lists a string of the cell from as a record type, if it has that form.
func (l *linker) record(at site, from *cell, name *value) {
	if ts.IsTag(name.text) {
		l.locateName(l.start(at, Record, name.text), from, name)
	}
}

// slot lists the slot that a call's first argument gives: as a string, or as the name in an object.
func (l *linker) slot(at site) {
	l.names(at, 0, func(name string, at site) *Ref { return l.start(at, Slot, name) })
	l.eachOf(objectKind, at.argument(0), func(options *value) {
		names, named := l.field(options.object, "name"), at
		if i := slices.IndexFunc(options.object.parts, func(p summary.Operand) bool { return p.Name == "name" }); i >= 0 {
			named = options.object.at.part(options.object.parts[i])
		}
		l.eachOf(textKind, names, func(name *value) {
			ref := l.start(named, Slot, name.text)
			l.locateName(ref, names, name)
			l.describeArguments(at, ref, 0)
		})
		// Its component's props are what its inject gives, among those of the Harness.
		props := l.newCell()
		l.connect(at.cell(summary.Unknown), props)
		l.eachOf(functionKind, l.field(options.object, "inject"), func(inject *value) { l.result(inject, props) })
		l.callBack(at.argument(1), props)
		// What fills a slot may declare slots of its own.
		l.eachOf(objectKind, l.field(options.object, "children"), func(children *value) {
			for _, child := range children.object.parts {
				l.supplies(at.unit, owned{kind: ownSlot, name: child.Name})
			}
		})
	})
}

// onSlots has read take a call, if it is of a method of the slots service.
func (l *linker) onSlots(call site, read func(site)) {
	owner := call.site(call.Nodes[call.node.Of].Of)
	if owner.node.Name == "slots" {
		read(call)
		return
	}
	l.eachOf(refKind, owner.cell(owner.id), func(v *value) {
		if v.ref.isSlots() {
			read(call)
		}
	})
}

// slotProbe reads a call that asks whether a slot is declared.
func (l *linker) slotProbe(at site) {
	slots := l.newCell()
	l.slotProbes[at.node] = slots
	l.names(at, 0, func(name string, at site) *Ref {
		slot := l.start(at, Slot, name)
		slot.Optional = true
		l.add(slots, refValue(slot))
		return slot
	})
}

func (r *Ref) isSlots() bool {
	return r.Name == "slots" && r.Of == nil || r.Op == Instance && strings.HasPrefix(r.Of.Name, "Slot")
}

// narrow puts into out the values of from, where one of their properties is known to be some string.
func (l *linker) narrow(at site, from, out *cell) {
	property, text := at.node.Name, at.Nodes[at.node.With].Name
	// What has the type of a record is one, wherever it comes from.
	isRecord := property == "type" && ts.IsTag(text)
	if isRecord {
		record := l.start(at, Record, text)
		record.implied = true
		l.add(out, l.step(at, nil, record, Ref{Op: Narrow, Field: property, Name: text, doubt: Ambiguous}))
	}
	l.each(from, out, func(v *value) {
		if v.kind == refKind {
			v = l.step(at, from, v.ref, Ref{Op: Narrow, Field: property, Name: text})
		}
		l.add(out, v)
	})
}

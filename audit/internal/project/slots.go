package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// slots is the model of the service through which browser code fills and draws slots.
type slots struct{ *linker }

func (s slots) observe(at site, _ *cell) {
	if at.node.Kind == summary.Call && at.Nodes[at.node.Of].Name == "renderSlot" {
		s.slot(at)
	}
	var read func(slots, site)
	receiver, method := at.method()
	switch method {
	case "inject", "register":
		read = slots.slot
	case "spec", "specDynamic":
		read = slots.probe
	default:
		return
	}
	if receiver == "slots" {
		read(s, at)
		return
	}
	s.eachOf(refKind, at.cell(at.Nodes[at.node.Of].Of), func(v *value) {
		if v.ref.isSlots() {
			read(s, at)
		}
	})
}

// slot lists the slot that a call's first argument gives: as a string, or as the name in an object.
func (s slots) slot(at site) {
	s.names(at, 0, func(name string, at site) *Ref { return s.start(at, Slot, name) })
	s.eachOf(objectKind, at.argument(0), func(options *value) {
		names, named := s.field(options.object, "name"), at
		if i := slices.IndexFunc(options.object.parts, func(p summary.Operand) bool { return p.Name == "name" }); i >= 0 {
			named = options.object.at.part(options.object.parts[i])
		}
		s.eachOf(textKind, names, func(name *value) {
			ref := s.start(named, Slot, name.text)
			s.locateName(ref, names, name)
			s.describeArguments(at, ref, 0)
		})
		// Its component's props are what its inject gives, among those of the Harness.
		props := s.newCell()
		s.connect(at.cell(summary.Unknown), props)
		s.eachOf(functionKind, s.field(options.object, "inject"), func(inject *value) { s.result(inject, props) })
		s.callBack(at.argument(1), props)
		// What fills a slot may declare slots of its own.
		s.eachOf(objectKind, s.field(options.object, "children"), func(children *value) {
			for _, child := range children.object.parts {
				s.supplies(at.unit, owned{kind: ownSlot, name: child.Name})
			}
		})
	})
}

// probe reads a call that asks whether a slot is declared.
func (s slots) probe(at site) {
	asked := s.newCell()
	s.asks[at.node] = asked
	s.names(at, 0, func(name string, at site) *Ref {
		slot := s.start(at, Slot, name)
		slot.Optional = true
		s.add(asked, refValue(slot))
		return slot
	})
}

func (r *Ref) isSlots() bool {
	return r.Name == "slots" && r.Of == nil || r.Op == Instance && strings.HasPrefix(r.Of.Name, "Slot")
}

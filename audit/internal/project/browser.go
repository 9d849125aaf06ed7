package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// RegisterFactory is the [Ref.Field] of a Slot that names a component factory.
const RegisterFactory = "registerFactory"

// slots is the model of the service through which browser code fills and draws slots.
type slots struct{ *linker }

func (s slots) observe(at site, _ *cell) {
	if at.node.Kind == summary.Call && at.Nodes[at.node.Of].Name == "renderSlot" {
		s.slot(at)
	}
	receiver, method := at.method()
	read := slots.slot
	if method == "spec" || method == "specDynamic" {
		read = slots.probe
	} else if method != "inject" && method != "register" && method != RegisterFactory {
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
		owner := s.newCell()
		s.eachOf(textKind, names, func(name *value) {
			ref := s.start(named, Slot, name.text)
			if _, method := at.method(); method == RegisterFactory {
				ref.Field = method
			}
			s.add(owner, s.step(named, nil, ref, Ref{Op: Member, Name: "owner", implied: true}))
			s.locateName(ref, names, name)
			s.describeArguments(at, ref, 0)
		})
		s.callBack(at.argument(1), s.newCell(s.props(at, options.object, owner)))
		// What fills a slot may declare slots of its own.
		s.eachOf(objectKind, s.field(options.object, "children"), func(children *value) {
			for _, child := range children.object.parts {
				s.supplies(at.unit, owned{kind: ownSlot, name: child.Name})
			}
		})
	})
}

// props returns what a registration's component is given: what its inject
// returns, what its select has matched, and the props of the slot's owner.
func (s slots) props(at site, options *object, owner *cell) *value {
	props := &object{at: site{unit: at.unit}, sources: s.newCell(), owner: owner}
	s.eachOf(functionKind, s.field(options, "inject"), func(inject *value) { s.result(inject, props.sources) })
	s.callBack(s.field(options, "select"), owner)
	s.eachOf(functionKind, s.field(options, "select"), func(selector *value) { s.result(selector, s.field(props, "matched")) })
	return &value{kind: objectKind, object: props}
}

// slotProp fills a field of a component's props: from what inject returns, or else from the slot's owner.
// That the owner lacks it is no fault, as the Harness adds props of its own.
func (l *linker) slotProp(props *object, name string, field *cell) {
	injected := false
	l.eachOf(objectKind, props.sources, func(v *value) {
		if v.object.defines(l, name) || v.object.sources != nil {
			injected = true
			l.connect(l.field(v.object, name), field)
		}
	})
	l.unlessKnown = append(l.unlessKnown, func() {
		if !injected && len(field.values) == 0 {
			l.eachOf(refKind, props.owner, func(owner *value) {
				l.add(field, l.step(props.at, nil, owner.ref, Ref{Op: Member, Name: name, implied: true}))
			})
		}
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

// react is the builtin for React's modules and their functions. The browser half
// of a plugin passes most of its values through them.
type react struct{ *linker }

func isReact(specifier string) bool {
	return specifier == "react" || strings.HasPrefix(specifier, "react/jsx")
}

func (r react) property(_ site, self *value, name string) *value {
	switch {
	case self.receiver != nil:
		return nil
	case name == "default":
		return self
	}
	return self.method(r, name)
}

func (r react) invoke(at site, self *value, out *cell) {
	first := at.argument(0)
	switch self.text {
	case "memo", "forwardRef", "useCallback":
		r.connect(first, out)
	case "useMemo":
		r.eachOf(functionKind, first, func(function *value) { r.result(function, out) })
	case "jsx", "jsxs", "jsxDEV", "createElement":
		// This is what a compiler makes of an element.
		element := at.from(1)
		element.node.Flags |= summary.Markup
		element.node.Args = element.node.Args[:min(1, len(element.node.Args))]
		if self.text == "createElement" && len(at.node.Args) > 2 {
			element.node.Flags |= summary.HasChildren
		}
		r.each(first, nil, func(component *value) {
			if component.kind == refKind || component.kind == functionKind {
				r.call(element, first, component, r.newCell())
			}
		})
	}
}

package project

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// annotate sets up a variable that has a type. One of the Harness's is what the
// variable holds, whatever flows in. With a type of the project's, a Harness
// value stays what it is, and that type is taken to describe it.
func (l *linker) annotate(at site, _ *cell) {
	n := at.node
	if n.Kind != summary.Annotation || n.Of <= summary.Nothing {
		return
	}
	variable := at.cell(n.Of)
	if n.Flags.Has(summary.Cast) {
		l.eachOf(objectKind, variable, func(v *value) { v.object.cast = true })
	}
	if n.Flags.Has(summary.Any) {
		variable.doubts |= untyped
		return
	}
	t := at.Types[n.With]
	if op, inner := Peel(t); op == Await && at.Nodes[n.Of].Flags.Has(summary.Async) {
		t = inner
	}
	switch typed := l.typeValue(at, at.unit, t, 0); {
	case typed == nil || variable.inlet != nil:
	case n.Flags.Has(summary.Implements):
		if typed.kind == refKind && !typed.ref.partial {
			l.eachOf(objectKind, variable, func(this *value) { l.expect(this.object.at, typed.ref, this, func(*Arg) {}) })
		}
	case typed.kind == refKind || typed.kind == contextKind:
		l.declare(at, variable, typed)
	default:
		l.add(variable, typed)
		l.each(variable, nil, func(v *value) {
			switch {
			case v.kind == contextKind && typed.kind == shapeKind:
				variable.doubts |= untyped
				l.mirrorContext(typed.shape)
			case v.kind == listKind && v != typed && typed.kind == listKind && typed.isOfHarness() && !n.Flags.Has(summary.Cast):
				l.connect(v.inner, typed.inner)
			case v.kind == refKind && !typed.isOfHarness():
				variable.doubts |= untyped
				l.mirror(v.ref, typed, 0)
			}
		})
	}
}

// isOfHarness reports whether a list or a promise holds a type of the Harness's.
func (v *value) isOfHarness() bool { return v.inner != nil && v.inner.has(refKind) }

// declare makes a value of a Harness type the only one of a cell, and checks
// the object literals that flow there against that type.
func (l *linker) declare(at site, c *cell, typed *value) {
	if !slices.Contains(c.values, typed) {
		l.add(c, typed)
	}
	if c.inlet != nil {
		return
	}
	if c.inlet = l.newCell(); typed.kind != refKind {
		return
	}
	// A literal that is cast is a mock, or is meant to escape checking.
	checked := (at.node != nil && at.node.Kind == summary.Annotation) && !at.node.Flags.Has(summary.Cast) && !typed.ref.partial
	l.each(c.inlet, nil, func(v *value) {
		switch {
		case v.kind == objectKind && !checked:
			v.object.cast = true
		case v.kind == refKind:
			typed.ref.twins = append(typed.ref.twins, v.ref)
		case checked && v.kind != contextKind && v.kind != classKind:
			l.literal(typed.ref, v, c.inlet)
		}
	})
}

// literal lists a value of the project's that must have the type of expected. It flows there through the cell from.
func (l *linker) literal(expected *Ref, v *value, from *cell) {
	at := v.at
	if v.kind == objectKind {
		at = v.object.at
	}
	if at.node == nil {
		return
	}
	l.expect(at, expected, v, func(arg *Arg) {
		arg.Fresh = at.flowsStraightTo(from)
		arg.doubt(Ambiguous, !arg.Fresh && from.isMixed())
	})
}

// expect makes the Literal for a value, and has adjust complete what is said of that.
func (l *linker) expect(at site, expected *Ref, v *value, adjust func(*Arg)) {
	literal := l.step(at, nil, expected, Ref{Op: Literal})
	if literal == nil {
		return
	}
	given := l.newCell(v)
	l.callbacks(literal.ref, 0, "", given)
	l.afterwards = append(l.afterwards, func() {
		var arg Arg
		l.describe(func(d *describer) { arg = d.cell(at, given, nil, 0) })
		adjust(&arg)
		literal.ref.Args = []Arg{arg}
	})
}

// flowsStraightTo reports whether the literal at a site is written where the cell with that inlet takes it.
func (s site) flowsStraightTo(inlet *cell) bool {
	for w := s.cell(s.id).watchers; w != nil; w = w.next {
		if w.to != nil && w.to.inlet == inlet {
			return true
		}
	}
	return false
}

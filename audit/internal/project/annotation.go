package project

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
)

// annotate sets up a variable that has a type. One of the Harness's is what the
// variable holds, whatever flows in. With a type of the project's, a Harness
// value stays what it is, and that type is taken to describe it.
func (r *typeReader) annotate(at site, _ *cell) {
	n := at.node
	if n.Kind != summary.Annotation || n.Of <= summary.Nothing {
		return
	}
	variable := at.cell(n.Of)
	if n.Flags.Has(summary.Cast) {
		r.eachOf(objectKind, variable, func(v *value) { v.object.cast = true })
	}
	if n.Flags.Has(summary.Any) {
		variable.doubts |= untyped
		return
	}
	t := at.Types[n.With]
	if op, inner := types.Peel(t); op == types.Promise && at.Nodes[n.Of].Flags.Has(summary.Async) {
		t = inner
	}
	switch typed := r.typeValue(at, at.unit, t, 0); {
	case variable.inlet != nil:
	case typed == nil:
		r.eachOf(refKind, variable, func(*value) { variable.doubts |= widened })
	case n.Flags.Has(summary.Implements):
		if typed.kind == refKind && !typed.ref.partial {
			r.eachOf(objectKind, variable, func(this *value) { r.expect(this.object.at, typed.ref, this, func(*Arg) {}) })
		}
	case typed.kind == refKind || typed.kind == contextKind:
		r.declare(at, variable, typed)
	default:
		r.add(variable, typed)
		r.each(variable, nil, func(v *value) {
			switch {
			case v.kind == contextKind && typed.kind == shapeKind:
				variable.doubts |= untyped
				r.mirrorContext(typed.shape)
			case v.kind == listKind && v != typed && typed.kind == listKind && typed.isOfHarness() && !n.Flags.Has(summary.Cast):
				r.connect(v.inner, typed.inner)
			case v.kind == refKind && !typed.isOfHarness():
				variable.doubts |= untyped
				r.mirror(v.ref, typed, 0)
			}
		})
	}
}

// isOfHarness reports whether a list or a promise holds a type of the Harness's.
func (v *value) isOfHarness() bool { return v.inner != nil && v.inner.has(refKind) }

// declare makes a value of a Harness type the only one of a cell, and checks
// the object literals that flow there against that type.
func (r *typeReader) declare(at site, c *cell, typed *value) {
	if !slices.Contains(c.values, typed) {
		r.add(c, typed)
	}
	if c.inlet != nil {
		return
	}
	if c.inlet = r.newCell(); typed.kind != refKind {
		return
	}
	// A literal that is cast is a mock, or is meant to escape checking.
	checked := (at.node != nil && at.node.Kind == summary.Annotation) && !at.node.Flags.Has(summary.Cast) && !typed.ref.partial
	r.each(c.inlet, nil, func(v *value) {
		switch {
		case v.kind == objectKind && !checked:
			v.object.cast = true
		case v.kind == refKind:
			if typed.ref.twins = append(typed.ref.twins, v.ref); typed.ref.Op == Instance && v.ref.Op == Service && v.ref.guess == nil {
				typed.ref.Subjects = append(typed.ref.Subjects, v.ref)
			}
		case checked && v.kind != contextKind && v.kind != classKind:
			r.literal(typed.ref, v, c.inlet)
		}
	})
}

// literal lists a value of the project's that must have the type of expected. It flows there through the cell from.
func (r *typeReader) literal(expected *Ref, v *value, from *cell) {
	at := v.at
	if v.kind == objectKind {
		at = v.object.at
	}
	if at.node == nil {
		return
	}
	r.expect(at, expected, v, func(arg *Arg) {
		arg.Fresh = at.flowsStraightTo(from)
		arg.Doubt.raise(Ambiguous, !arg.Fresh && from.isMixed())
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

// declarations notes what a file's "declare module" blocks and its own tags supply.
func (r *typeReader) declarations(u *unit) {
	for _, tag := range u.Tags {
		r.supplies(u, owned{kind: ownTag, name: tag})
	}
	for _, block := range u.Module.Decls {
		if block.Kind != ts.AmbientModule || !isHarness(block.Name) && block.Name != "cordis" {
			continue
		}
		if !u.Module.IsModule {
			r.supplies(u, owned{kind: ownModule, name: block.Name})
		}
		if block.Body == nil {
			continue
		}
		for _, decl := range block.Body.Decls {
			r.supplies(u, owned{ownExport, block.Name, decl.Name})
			if decl.Name == "Context" {
				r.mirrorContext(&shape{unit: u, name: decl.Name, members: decl.Members})
			}
			for _, member := range decl.Members {
				if decl.Name == "Events" {
					r.supplies(u, owned{kind: ownEvent, name: member.Name})
				} else if decl.Name != "Context" && u.Module.IsModule {
					r.supplies(u, owned{kind: ownMember, name: member.Name})
				}
			}
		}
	}
}

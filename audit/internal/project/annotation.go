package project

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/files/textfile"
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
				switch {
				case decl.Name == "Events":
					r.supplies(u, owned{kind: ownEvent, name: member.Name})
				case decl.Name == "Context":
					r.supplies(u, owned{kind: ownTyped, name: member.Name})
				case u.Module.IsModule:
					r.supplies(u, owned{kind: ownMember, name: member.Name})
				}
			}
		}
	}
}

// A project often describes a service with an interface of its own, which
// hides every change from the compiler. Such a mirror is read as if each
// member that it declares were used, at the line that declares it. As the
// project may never use the member, it counts only where the earlier commit had it.

// maxMirrorDepth is how far a mirror is followed into the types of its members.
const maxMirrorDepth = 3

// maxMirrors bounds the members that a project's mirrors list.
const maxMirrors = 200_000

type mirrorKey struct {
	chain int32
	first *ts.Decl
}

// mirror lists the members of t, a type of the project's, as uses of what of holds.
func (r *typeReader) mirror(of *Ref, t *value, depth int) {
	switch {
	case of.depth >= maxChain:
	case t.is(promiseKind):
		r.mirror(r.mirrored(of, of.File, of.At, Ref{Op: Await}), t.inner.values[0], depth)
	case t.is(listKind):
		r.mirror(r.mirrored(of, of.File, of.At, Ref{Op: Element}), t.inner.values[0], depth)
	case t.is(shapeKind) && !t.shape.concrete && depth < maxMirrorDepth && r.isNewMirror(of.chain, t.shape):
		r.mirrorShape(of, t.shape, depth)
	}
}

// mirrored makes a step from of that a type of the project's declares.
func (r *typeReader) mirrored(of *Ref, file *File, at textfile.Site, next Ref) *Ref {
	next.Of, next.depth, next.doubt, next.File, next.At = of, of.depth+1, Widened, file, at
	return r.number(&next, chainKey{of: of.chain, op: next.Op, name: next.Name, a: len(next.Args)})
}

// isNewMirror reports whether sh has not yet been listed as a mirror of a chain.
func (r *typeReader) isNewMirror(chain int32, sh *shape) bool {
	key := mirrorKey{chain: chain}
	if len(sh.members) > 0 {
		key.first = &sh.members[0]
	}
	if key.first != nil && r.mirrors[key] || r.mirroredMembers >= maxMirrors {
		return false
	}
	r.mirrors[key] = true
	r.mirroredMembers += 1 + len(sh.members)
	return true
}

func (r *typeReader) mirrorShape(of *Ref, sh *shape, depth int) {
	overloads := map[string]int{}
	for _, d := range sh.members {
		overloads[d.Name]++
	}
	name, in := cmp.Or(sh.name, "type"), site{unit: sh.unit}
	for i := range sh.members {
		d := &sh.members[i]
		if d.Kind != ts.Method && d.Kind != ts.Property || d.Has(ts.Computed) || d.Line == 0 {
			continue
		}
		at := textfile.Place{File: in.file.Name, Line: d.Line}.Locate()
		member := r.mirrored(of, in.file, at, Ref{Op: Member, Name: d.Name, Optional: d.Has(ts.Optional), Mirror: name})
		t := r.declared(in, sh.unit, d, 0)
		if !d.Has(ts.Callable) {
			r.mirror(member, t, depth+1)
			continue
		}
		// With overloads, the project may know both the old and the new form.
		member.Counted = overloads[d.Name] > 1
		if call := r.mirrored(member, in.file, at, declaredCall(d, name)); t.is(declaredKind) {
			r.mirror(call, t.inner.values[0], depth+1)
		}
	}
	for _, base := range sh.bases {
		r.mirror(of, r.typeValue(in, sh.unit, base, 1), depth+1)
	}
}

// declaredCall returns the call that a mirror's method declares.
func declaredCall(d *ts.Decl, mirror string) Ref {
	least, most := d.Arity()
	call := Ref{Op: Call, Mirror: mirror, Fate: Opened, Args: make([]Arg, max(least, most)), Spread: most < 0}
	switch {
	case strings.Contains(d.Returns, "Promise"):
		call.Fate = Awaited
	case d.Returns == "" || d.Returns == "unknown" || d.Returns == "any":
		call.Fate = PassedOn
	}
	return call
}

// mirrorContext reads a type of the project's that describes a context. That it
// names a service is no use of it, but what it says of the service's members is.
func (r *typeReader) mirrorContext(sh *shape) {
	if sh.concrete || !r.isNewMirror(0, sh) {
		return
	}
	in := site{unit: sh.unit}
	for i := range sh.members {
		if d := &sh.members[i]; d.Kind == ts.Property {
			service := r.start(in, Service, d.Name)
			service.implied = true
			r.mirror(service, r.declared(in, sh.unit, d, 0), 0)
		}
	}
}

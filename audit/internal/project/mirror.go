package project

import (
	"cmp"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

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

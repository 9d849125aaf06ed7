package usage

import (
	"cmp"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

// A project often describes a service with an interface of its own, which
// hides every change from the compiler. Such a mirror is read as if each
// member that it declares were used, at the line that declares it.

// maxMirrorDepth is how far a mirror is followed into the types of its members.
const maxMirrorDepth = 3

// maxMirrors bounds the members that one file's mirrors list.
const maxMirrors = 20_000

type mirrorKey struct {
	chain string
	first *tsread.Decl
}

// mirror lists the members of t, a type of the project's, as uses of what of holds.
func (s *scanner) mirror(of *Ref, t *value, depth int) {
	switch {
	case t.is(promiseKind):
		of.Fate = Awaited
		s.mirror(&Ref{File: of.File, Line: of.Line, Op: Await, Of: of}, t.inner, depth)
	case t.is(listKind):
		s.mirror(&Ref{File: of.File, Line: of.Line, Op: Element, Of: of}, t.inner, depth)
	case t.is(shapeKind) && !t.shape.concrete && depth < maxMirrorDepth:
		s.mirrorShape(of, t.shape, depth)
	}
}

// firstMirror reports whether sh has not yet been listed as a mirror of chain.
func (s *scanner) firstMirror(chain string, sh *shape) bool {
	key := mirrorKey{chain: chain}
	if len(sh.members) > 0 {
		key.first = &sh.members[0]
	}
	if key.first != nil && s.mirrored[key] || s.mirrors >= maxMirrors {
		return false
	}
	s.mirrored[key] = true
	s.mirrors += 1 + len(sh.members)
	return true
}

func (s *scanner) mirrorShape(of *Ref, sh *shape, depth int) {
	if !s.firstMirror(of.String(), sh) {
		return
	}
	overloads := map[string]int{}
	for _, d := range sh.members {
		overloads[d.Name]++
	}
	for i := range sh.members {
		d := &sh.members[i]
		if d.Kind != tsread.Method && d.Kind != tsread.Property || d.Has(tsread.Computed) || d.Line == 0 {
			continue
		}
		member := &Ref{File: sh.module.file, Line: d.Line, Op: Member, Of: of, Name: d.Name, Optional: d.Has(tsread.Optional)}
		member.Mirror = cmp.Or(sh.name, "type")
		s.refs = append(s.refs, member)
		t := s.declared(sh.module, d, 0, 1)
		if !d.Has(tsread.Callable) {
			s.mirror(member, t, depth+1)
		} else if call := s.mirrorCall(member, d, overloads[d.Name] > 1); t.is(functionKind) {
			s.mirror(call, t.inner, depth+1)
		}
	}
	for _, base := range sh.bases {
		s.mirror(of, s.typeValue(sh.module, base, 0, 1), depth+1)
	}
}

// mirrorCall lists the call that a mirror's method declares. With overloads, the
// project may know both the old and the new form.
func (s *scanner) mirrorCall(member *Ref, d *tsread.Decl, overloaded bool) *Ref {
	call := &Ref{File: member.File, Line: member.Line, Op: Call, Of: member, Mirror: member.Mirror, Fate: Opened}
	least, most := d.Arity()
	call.Args, call.Spread = make([]Arg, max(least, most)), most < 0
	member.Counted = overloaded
	switch {
	case strings.Contains(d.Returns, "Promise"):
		call.Fate = Awaited
	case d.Returns == "" || d.Returns == "unknown" || d.Returns == "any":
		call.Fate = Handed
	}
	s.refs = append(s.refs, call)
	return call
}

// mirrorContext reads a type of the project's that describes a context. That it
// names a service is no use of it, but what it says of the service's members is.
func (s *scanner) mirrorContext(sh *shape) {
	if sh.concrete || !s.firstMirror("ctx", sh) {
		return
	}
	for i := range sh.members {
		if d := &sh.members[i]; d.Kind == tsread.Property {
			s.mirror(&Ref{File: s.file, Line: d.Line, Op: Service, Name: d.Name}, s.declared(sh.module, d, 0, 1), 0)
		}
	}
}

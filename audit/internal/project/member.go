package project

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// member puts into out the property name of owner, which is a value of the cell from.
func (l *linker) member(at site, from *cell, owner *value, name string, out *cell) {
	switch owner.kind {
	case contextKind, builtinKind:
		v := owner.builtin.property(at, owner, name)
		if l.add(out, v); v.is(refKind) {
			v.ref.from = from
		}
	case refKind:
		l.harnessMember(at, from, owner, name, out)
	case objectKind:
		l.connect(l.field(owner.object, name), out)
		if owner.object.inherits != nil && !owner.object.defines(l, name) {
			l.inheritedMember(at, owner.object, name, out)
		}
	case classKind:
		l.connect(l.field(owner.object.statics, name), out)
	case shapeKind:
		if v := l.types.shapeMember(at, owner.shape, name, 0); (v.is(refKind) || v.is(contextKind)) && len(out.values) == 0 {
			l.types.declare(at, out, v)
		} else {
			l.add(out, v)
		}
	case listKind, mapKind, promiseKind, functionKind:
		if isBuiltinMethod(owner.kind, name) {
			l.add(out, owner.method(language{l}, name))
		}
	}
}

func (l *linker) harnessMember(at site, from *cell, owner *value, name string, out *cell) {
	ofModule := owner.ref.Op == Module
	if ofModule && name == "__esModule" { // a bundler's mark
		return
	}
	if name == "default" && owner.ref.interop {
		l.add(out, owner)
		return
	}
	typeOnly := ofModule && (owner.ref.TypeOnly || at.node.Flags.Has(summary.TypeOnly))
	member := l.step(at, from, owner.ref, Ref{Op: Member, Name: name, TypeOnly: typeOnly})
	if member != nil {
		l.eachOf(shapeKind, from, func(v *value) { member.ref.doubt.raise(Widened, l.types.allows(at, v.shape, name, 1)) })
	}
	switch {
	case name == "ctx":
		l.add(out, l.context)
	case owner.ref.Op == Member && owner.ref.Name != "rpc" && (name == "bind" || name == "call"), !ofModule && IsPromiseMethod(name):
		l.add(out, owner.method(language{l}, name))
	default:
		l.add(out, member)
	}
}

// inheritedMember reads a member that a class of the project's leaves to the Harness class that it extends.
func (l *linker) inheritedMember(at site, instance *object, name string, out *cell) {
	l.eachOf(refKind, instance.inherits, func(base *value) {
		if name == "ctx" {
			l.add(out, l.context)
		} else if member := l.step(at, nil, base.ref, Ref{Op: Member, Name: name}); member != nil {
			l.add(out, member)
			l.afterwards = append(l.afterwards, func() { member.ref.doubt.raise(Ambiguous, l.classMembers[name]) })
		}
	})
}

// index puts into out what a computed property of owner may be.
func (l *linker) index(at site, owner *value, out *cell) {
	from, key := at.cell(at.node.Of), at.cell(at.node.With)
	l.element(at, from, owner, out)
	if owner.kind == contextKind || owner.kind == objectKind || owner.kind == refKind && at.node.Flags.Has(summary.Tested) && at.node.With != summary.Unknown {
		l.each(key, out, func(name *value) {
			if name.kind == textKind {
				l.member(at, from, owner, name.text, out)
			}
		})
	}
}

// element puts into out the elements of list, which is a value of the cell from.
func (l *linker) element(at site, from *cell, list *value, out *cell) {
	switch {
	case list.kind == listKind:
		l.connect(list.inner, out)
	case list.kind == refKind && list.ref.Op != Module:
		l.add(out, l.step(at, from, list.ref, Ref{Op: Element}))
	}
}

// await puts into out what awaiting the values of a cell gives.
func (l *linker) await(at site, from, out *cell) {
	var seen []*cell
	var unwrap func(from *cell)
	unwrap = func(from *cell) {
		if len(seen) == maxOthers || slices.Contains(seen, from) {
			return
		}
		seen = append(seen, from)
		l.each(from, out, func(v *value) {
			switch {
			case v.kind == promiseKind:
				unwrap(v.inner)
			case v.kind == refKind && v.ref.Op != Module && v.ref.Op != Await:
				l.add(out, l.step(at, from, v.ref, Ref{Op: Await}))
			default:
				l.add(out, v)
			}
		})
	}
	unwrap(from)
}

// store sets a property of each value that a Store node's owner may have.
func (l *linker) store(at site) {
	n := at.node
	stored := at.cell(n.With)
	l.each(at.cell(n.Of), nil, func(owner *value) {
		switch {
		case owner.kind == contextKind && owner.guess != nil:
			owner.guess.refuted = true // cordis lets nothing be set that was not provided
		case owner.kind == contextKind:
			l.supplies(at.unit, owned{kind: ownService, name: n.Name})
		case owner.kind == refKind && n.Flags.Has(summary.Computed):
			l.eachOf(textKind, at.argument(0), func(name *value) { l.patch(at, owner, name.text) })
		case owner.kind == refKind:
			l.patch(at, owner, n.Name)
		case n.With == summary.Nothing && owner.kind != objectKind:
		case owner.kind == listKind:
			l.connect(stored, owner.inner)
		case owner.kind == classKind:
			l.connect(stored, l.field(owner.object.statics, n.Name))
		case owner.kind != objectKind || at.file.Test && !owner.object.at.file.Test:
		case n.Flags.Has(summary.Computed):
			owner.object.open = true
		default:
			owner.object.stored = append(owner.object.stored, at)
			l.connect(stored, l.field(owner.object, n.Name))
		}
	})
}

// patch notes that the project sets a member of a value, if that is the Harness's.
func (l *linker) patch(at site, owner *value, name string) {
	if owner.kind == refKind && !at.file.Test {
		l.own[owned{kind: ownMember, name: name}], l.patched[chainKey{of: owner.ref.chain, name: name}] = true, true
	}
}

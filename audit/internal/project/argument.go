package project

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// maxKeys is the size of the largest object whose keys are listed.
const maxKeys = 256

// maxArgDepth is how far objects inside an argument are described.
const maxArgDepth = 4

// describeArguments gives ref the arguments of a call from first on, once all values are known.
func (l *linker) describeArguments(at site, ref *Ref, first int) {
	l.afterwards = append(l.afterwards, func() {
		for _, operand := range at.node.Args[min(first, len(at.node.Args)):] {
			if ref.Spread = isSpread(operand); ref.Spread {
				break
			}
			ref.Args = append(ref.Args, l.describe(at.site(operand.Node), at.cell(operand.Node), 0))
		}
	})
}

// describe says what is known of the value of a node, whose cell is c.
func (l *linker) describe(at site, c *cell, depth int) Arg {
	var objects []*object
	var arg Arg
	for _, v := range c.values {
		switch v.kind {
		case textKind:
			arg.Texts = append(arg.Texts, v.text)
		case objectKind:
			objects = append(objects, v.object)
		}
	}
	arg.Doubtful = c.doubts&mixed != 0 || len(objects) > 0 && c.isMixed()
	if len(objects) == 1 && objects[0].at.node != nil && objects[0].at.node.Kind == summary.Object {
		l.describeObject(&arg, objects[0], depth)
		arg.Fresh = objects[0].at.node == at.node
	}
	return arg
}

// describeObject lists the keys of a literal, with those of its spreads and of later assignments.
func (l *linker) describeObject(arg *Arg, literal *object, depth int) {
	arg.IsObject, arg.Closed, arg.At = true, true, literal.at.locate()
	add := func(o *object, name string, at site, value summary.ID) {
		key := Key{Name: name, At: at.locate(), Spread: o != literal || at.node.Kind == summary.Store}
		if depth < maxArgDepth && len(arg.Keys) < maxKeys {
			key.Value = l.describe(at.site(value), at.cell(value), depth+1+len(o.parts)/32)
		}
		arg.Keys = append(arg.Keys, key)
	}
	for objects, i := []*object{literal}, 0; i < len(objects); i++ {
		o := objects[i]
		if len(objects) > maxOthers*maxOthers || len(arg.Keys)+len(o.parts)+len(o.stored) > maxKeys {
			*arg = Arg{}
			return
		}
		arg.Closed = arg.Closed && !o.open && o.at.node != nil && o.inherits == nil
		for _, part := range o.parts {
			if part.Flags.Has(summary.Computed) {
				arg.Closed = false
			} else if !isSpread(part) {
				add(o, part.Name, o.at.part(part), part.Node)
			}
		}
		for _, store := range o.stored {
			add(o, store.node.Name, store, store.node.With)
		}
		for _, source := range o.spreads() {
			arg.Closed = arg.Closed && source.doubts&mixed == 0
			for _, v := range source.values {
				if v.kind != objectKind {
					arg.Closed = false
				} else if !slices.Contains(objects, v.object) {
					objects = append(objects, v.object)
				}
			}
		}
	}
}

// spreads returns the cells of what is spread into a literal, or assigned to it whole.
func (o *object) spreads() []*cell {
	cells := slices.Clone(o.assigned)
	for _, part := range o.parts {
		if isSpread(part) {
			cells = append(cells, o.at.cell(part.Node))
		}
	}
	return cells
}

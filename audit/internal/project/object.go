package project

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// An object is a literal, the instances of one class, or what a file exports.
type object struct {
	at site
	// parts are the properties, members or exports that are written for it.
	parts []summary.Operand
	// fields is made when the first is asked for, and defined holds the names of the parts.
	fields  map[string]*cell
	defined map[string]bool
	// sources holds the objects that it takes further properties from: spreads, or base classes.
	sources *cell
	// assigned holds what Object.assign copies into it.
	assigned []*cell
	// inherits and statics are set for an instance. The former holds the Harness classes that it extends.
	inherits *cell
	statics  *object
	// stored are the assignments to its properties; open says that one has a computed name.
	stored []site
	open   bool
	// cast says that the code casts it to some type, as it does with a mock.
	cast bool
	// owner is set for the props of a slot's component, and holds those that the slot's owner passes.
	owner *cell
	// trap is set for a Proxy, and holds what its handler may give for any property.
	trap *cell
	// trapped lists the names that this handler picks out. If there are none, it may change any.
	trapped []string
}

// intercepts reports whether the object is a Proxy that may give its own value for a property.
func (o *object) intercepts(name string) bool {
	return o.trap != nil && (o.trapped == nil || slices.Contains(o.trapped, name))
}

// constant returns the node that is written for a property, if nothing else sets it.
func (o *object) constant(name string) (site, bool) {
	if len(o.parts)+len(o.stored) > maxKeys || o.open || o.assigned != nil {
		return site{}, false
	}
	i := slices.IndexFunc(o.parts, func(part summary.Operand) bool { return part.Name == name })
	if i < 0 || slices.ContainsFunc(o.stored, func(store site) bool { return store.node.Name == name }) {
		return site{}, false
	}
	return o.at.site(o.parts[i].Node), true
}

func (l *linker) objectLiteral(at site, out *cell) {
	literal := &value{kind: objectKind, object: &object{at: at, parts: at.node.Args}}
	if l.add(out, literal); at.node.With != summary.Unknown {
		l.add(at.cell(at.node.With), literal)
	}
}

func (l *linker) arrayLiteral(at site, out *cell) {
	elements := l.newCell()
	for _, element := range at.node.Args {
		from := at.cell(element.Node)
		switch {
		case isSpread(element):
			l.each(from, elements, func(list *value) { l.element(at.part(element), from, list, elements) })
		case at.Nodes[element.Node].Kind == summary.Variable:
			// A constant in a list is reported where it is listed.
			l.each(from, elements, func(v *value) {
				if v.kind == textKind && v.at.span != element.At {
					v = &value{kind: textKind, text: v.text, at: at.part(element)}
				}
				l.add(elements, v)
			})
		default:
			l.connect(from, elements)
		}
	}
	l.add(out, &value{kind: listKind, inner: elements, at: at})
}

func (l *linker) class(at site, out *cell) {
	instance := &object{at: at, sources: l.newCell(), inherits: l.newCell(), statics: &object{at: at}}
	for _, member := range at.node.Args {
		if l.classMembers[member.Name] = true; member.Flags.Has(summary.Static) {
			instance.statics.parts = append(instance.statics.parts, member)
		} else {
			instance.parts = append(instance.parts, member)
		}
	}
	class := &value{kind: classKind, object: instance, at: at}
	l.add(out, class)
	l.add(at.cell(at.node.With), l.instanceOf(at, class))
	l.each(at.cell(at.node.Of), instance.sources, func(base *value) {
		switch base.kind {
		case classKind:
			l.add(instance.sources, l.instanceOf(at, base))
			l.connect(base.object.inherits, instance.inherits)
		case refKind:
			inherited := l.instanceOf(at, base)
			if l.add(instance.inherits, inherited); inherited != nil && !isServiceClass(base) {
				l.subclass(inherited.ref, class)
			}
		}
	})
}

// subclass lists a class of the project's that extends one of the Harness's.
func (l *linker) subclass(base *Ref, class *value) {
	for _, member := range class.object.parts {
		l.supplies(class.at.unit, owned{ownAddition, base.Of.Name, member.Name})
	}
	l.expect(class.at, base, l.instanceOf(class.at, class), func(arg *Arg) {
		// What it does not have itself, it inherits. So only its own members count.
		arg.Extends, arg.Closed = true, !class.object.open && !slices.ContainsFunc(class.object.parts, isComputed)
	})
}

// instanceOf returns the value for the instances of a class, or nil if it is none.
func (l *linker) instanceOf(at site, class *value) *value {
	switch class.kind {
	case classKind:
		if class.result == nil {
			class.result = &value{kind: objectKind, object: class.object}
		}
		return class.result
	case refKind:
		return l.step(at, nil, class.ref, Ref{Op: Instance})
	}
	return nil
}

// index makes the fields of an object's own parts.
func (o *object) index(l *linker) {
	if o.fields != nil {
		return
	}
	o.fields, o.defined = make(map[string]*cell, len(o.parts)), make(map[string]bool, len(o.parts))
	isClass := o.at.node != nil && o.at.node.Kind == summary.Class
	for _, part := range o.parts {
		from := o.at.cell(part.Node)
		switch {
		case isSpread(part):
			l.connect(from, o.source(l))
			continue
		case part.Flags.Has(summary.Computed):
			continue
		case o.fields[part.Name] != nil:
			l.connect(from, o.fields[part.Name])
		case isClass && part.Node > summary.Nothing:
			o.fields[part.Name] = from // so that the field's type decides what is stored in it
		default:
			o.fields[part.Name] = l.newCell()
			l.connect(from, o.fields[part.Name])
		}
		o.defined[part.Name] = true
	}
}

func (o *object) source(l *linker) *cell {
	if o.sources == nil {
		o.sources = l.newCell()
	}
	return o.sources
}

// defines reports whether an instance's class, or a base of the project's own, has a member.
func (o *object) defines(l *linker, name string) bool {
	for depth := 0; o != nil && depth < maxChain; depth++ {
		if o.index(l); o.defined[name] {
			return true
		}
		if o.sources == nil || len(o.sources.values) == 0 {
			break
		}
		o = o.sources.values[0].object
	}
	return false
}

// field returns the cell of an object's property.
func (l *linker) field(o *object, name string) *cell {
	if o.index(l); o.fields[name] != nil {
		return o.fields[name]
	}
	if o.trap != nil {
		return o.trap
	}
	field := l.newCell()
	if o.fields[name] = field; o.owner != nil {
		l.slotProp(o, name, field)
	} else if o.sources != nil {
		l.fieldFrom(o.sources, o.at, name, field)
	}
	return field
}

// fieldFrom gives a field the property of that name of each of the sources.
func (l *linker) fieldFrom(sources *cell, at site, name string, field *cell) {
	l.each(sources, nil, func(source *value) {
		switch {
		case source.kind == objectKind:
			l.connect(l.field(source.object, name), field)
		case source.kind == refKind && source.ref.Op == Module:
			// Which names "export *" takes from a package is not known here.
			l.add(field, l.step(at, nil, source.ref, Ref{Op: Member, Name: name, implied: true}))
		}
	})
}

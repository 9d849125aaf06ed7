package usage

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

// A shape is an object type that the project declares.
type shape struct {
	module  *module
	name    string
	members []tsread.Decl
	bases   []tsread.Type
	// concrete marks a class.
	concrete bool
	// extends is the instance of the Harness class that a class extends.
	extends *value
	// fields holds, for the class being read, what was assigned to this.name.
	fields map[string]*value
	// at is the token that starts that class.
	at int
}

// ownValue returns a value of a type that the project declares.
func (s *scanner) ownValue(found symbol, i, depth int) *value {
	for _, d := range found.decls {
		switch {
		case d.Kind == tsread.Alias && d.Members == nil:
			return s.typeValue(found.module, found.module.typeOn(d.Line, d.Type), i, depth)
		case d.Kind == tsread.Alias || d.Kind == tsread.Interface || d.Kind == tsread.Class:
			sh := &shape{module: found.module, name: d.Name, members: d.Members, bases: parseTypes(d.Bases)}
			if d.Kind == tsread.Class {
				// A value that is cast to a class is the project's own, and mirrors nothing.
				sh.concrete = true
			}
			return s.combine(sh, i, depth)
		}
	}
	return nil
}

// combine returns a value of a shape, which is a context if one of its bases is.
func (s *scanner) combine(sh *shape, i, depth int) *value {
	for _, base := range sh.bases {
		if base.Kind == tsread.NamedType && strings.HasSuffix(base.Name, "Context") {
			if v := s.typeValue(sh.module, base, i, depth+2); v.is(contextKind) {
				return v
			}
		}
	}
	return &value{kind: shapeKind, shape: sh}
}

// declared returns the value of a variable, a function or a member that is declared in m.
func (s *scanner) declared(m *module, d *tsread.Decl, i, depth int) *value {
	switch {
	case d.Value != nil && d.Value.Kind == tsread.StringValue:
		return &value{kind: textKind, text: d.Value.Text, at: i}
	case d.Value != nil && d.Value.Kind == tsread.ArrayValue:
		array := &value{kind: arrayKind}
		for _, item := range d.Value.Items {
			if item.Kind == tsread.StringValue {
				array.entries = append(array.entries, entry{key: item.Text, at: i})
			}
		}
		return array
	case d.Has(tsread.Callable) && d.Returns != "":
		return wrap(functionKind, s.typeValue(m, m.typeOn(d.Line, d.Returns), i, depth+1))
	case (d.Kind == tsread.Variable || d.Kind == tsread.Property) && d.Type != "":
		return s.typeValue(m, m.typeOn(d.Line, d.Type), i, depth+1)
	}
	return nil
}

// shapeMember returns the property name of an object of the project's.
func (s *scanner) shapeMember(sh *shape, name string, i, depth int) *value {
	assigned, isAssigned := sh.fields[name]
	if assigned == nil && sh.fields != nil {
		assigned = s.flow.read(slot{name, variableSlot, sh.at})
	}
	if assigned.is(refKind) || assigned.is(contextKind) && assigned.guess == nil {
		return assigned
	}
	if at := slices.IndexFunc(sh.members, func(d tsread.Decl) bool { return d.Name == name }); at >= 0 {
		d := &sh.members[at]
		note := annotation{written: d.Type != "" && d.Type != "any" || d.Has(tsread.Callable), value: s.declared(sh.module, d, i, depth)}
		if !isAssigned {
			assigned = presume(name)
		}
		return s.annotated(name, assigned, note)
	}
	if isAssigned {
		return placed(assigned, i)
	}
	inherited := sh.extends
	for _, base := range sh.bases {
		if v := s.typeValue(sh.module, base, i, depth+1); v.is(refKind) {
			inherited = v
		} else if v.is(shapeKind) && depth < maxAliases {
			if member := s.shapeMember(v.shape, name, i, depth+2); member != nil {
				return member
			}
		}
	}
	return s.member(inherited, name, i)
}

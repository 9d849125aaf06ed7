package usage

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/audit/tsread"
)

// Bounds on the aliases, bases and wrappers that are looked through for one
// type: in a row, and in all.
const (
	maxAliases   = 8
	maxTypeSteps = 200
)

// An annotation is the type that is written for a variable, or cast to.
type annotation struct {
	// written says that there is one, and that it is not any or unknown.
	written bool
	// constant says that it is "const", which changes nothing.
	constant bool
	// value is a value of that type.
	value *value
}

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

// Peel takes off a type what makes no difference to its members: undefined
// and null in a union, and wrappers such as Readonly. If what is left is a
// promise or a list, it returns [Await] or [Element] and the type inside;
// otherwise the op is 0.
func Peel(t tsread.Type) (Op, tsread.Type) {
	switch t.Kind {
	case tsread.UnionType:
		parts := slices.DeleteFunc(slices.Clone(t.Args), func(part tsread.Type) bool {
			return part.Text == "undefined" || part.Text == "null" || part.Text == "void"
		})
		if len(parts) == 1 {
			return Peel(parts[0])
		}
	case tsread.NamedType:
		if len(t.Args) == 0 || t.From != "" {
			break
		}
		switch t.Name {
		case "Readonly", "NonNullable":
			return Peel(t.Args[0])
		case "Promise", "PromiseLike":
			return Await, t.Args[0]
		case "Array", "ReadonlyArray", "Iterable", "IterableIterator", "AsyncIterable":
			return Element, t.Args[0]
		}
	case tsread.OtherType:
		if element, ok := strings.CutSuffix(t.Text, "[]"); ok {
			return Element, typeOn(0, strings.TrimPrefix(element, "readonly "))
		}
	}
	return 0, t
}

// annotation reads ": T", if that is at i.
func (s *scanner) annotation(i int) (annotation, int) {
	if !s.typed || !s.Is(i, ":") {
		return annotation{}, i
	}
	return s.typeAt(i + 1)
}

func (s *scanner) typeAt(i int) (annotation, int) {
	end := s.typeText(i, s.TypeEnd(i))
	if end == i+1 {
		switch s.Text(i) {
		case "any", "unknown", "never", "const":
			return annotation{constant: s.Is(i, "const")}, end
		case "string", "number", "boolean", "void":
			return annotation{written: true}, end
		}
	}
	return annotation{written: true, value: s.typeValue(s.module, s.TypeAt(i), i, 0)}, end
}

// annotated returns the value of a variable that is given v and has a type.
func (s *scanner) annotated(name string, v *value, note annotation) *value {
	doubted := v == nil || v.is(contextKind) && v.guess != nil
	switch {
	case !note.written:
		return v
	case doubted && note.value.is(shapeKind) && namedLikeContext(name) && s.actsAsContext(note.value.shape):
		return s.cast(presume(name), note)
	case v.is(objectKind) && !note.value.is(refKind) && !note.value.is(contextKind):
		return v
	case doubted, v.is(objectKind):
		return note.value
	}
	return s.cast(v, note)
}

// cast returns v as a value of another type. Cast to a type of the project's,
// a Harness value stays what it is, and that type is taken to describe it.
func (s *scanner) cast(v *value, to annotation) *value {
	t := to.value
	switch {
	case v.is(objectKind) && !to.constant:
		// A literal that is cast is a mock, or is meant to escape checking.
		return nil
	case t == nil, v.is(arrayKind):
		return v
	case v.is(contextKind) && t.is(shapeKind):
		s.mirrorContext(t.shape)
		return v
	case v.is(refKind) && t.is(refKind):
		cast := *t.ref
		cast.cast = v.ref
		return &value{kind: refKind, ref: &cast}
	case v.is(refKind) && !t.is(contextKind):
		s.mirror(v.ref, t, 0)
		return v
	}
	return t
}

// actsAsContext reports whether a type of the project's has a method of a context.
func (s *scanner) actsAsContext(sh *shape) bool {
	return slices.ContainsFunc(sh.members, func(d tsread.Decl) bool {
		return d.Name == "get" || d.Name == "inject" || d.Name == "effect" || d.Name == "on"
	})
}

func isContextType(o origin) bool {
	return (isHarness(o.from) || o.from == "cordis") && (o.name == "Context" || o.name == "ClientContext")
}

// typeValue returns a value of the type t, which is written in m and needed at token i.
func (s *scanner) typeValue(m *module, t tsread.Type, i, depth int) *value {
	if depth <= 1 {
		s.typeSteps = 0
	}
	if s.typeSteps++; depth > maxAliases || s.typeSteps > maxTypeSteps {
		return nil
	}
	op, t := Peel(t)
	switch {
	case op == Await:
		return wrap(promiseKind, s.typeValue(m, t, i, depth+1))
	case op == Element:
		return wrap(listKind, s.typeValue(m, t, i, depth+1))
	case t.Kind == tsread.NamedType:
		return s.namedValue(m, t, i, depth)
	case t.Kind == tsread.ObjectType:
		return &value{kind: shapeKind, shape: &shape{module: m, members: t.Members}}
	case t.Kind == tsread.FunctionType:
		return s.declared(m, &t.Members[0], i, depth+1)
	case t.Kind == tsread.IntersectionType:
		return s.combine(&shape{module: m, bases: t.Args}, i, depth)
	case t.Kind == tsread.IndexedType && t.Args[1].Kind == tsread.LiteralType && m == s.module && depth == 0:
		return s.member(s.typeValue(m, t.Args[0], i, depth+1), t.Args[1].Name, i)
	}
	return nil
}

func (s *scanner) namedValue(m *module, t tsread.Type, i, depth int) *value {
	name, rest, dotted := strings.Cut(t.Name, ".")
	var found symbol
	switch local := s.types[name]; {
	case t.From != "":
		found = (&search{}).follow(m, origin{t.From, name})
	case local != nil && m == s.module:
		found = symbol{module: m, decls: []*tsread.Decl{local}}
	default:
		found = m.find(name)
	}
	if dotted && found.name == "*" {
		found.name = rest
	} else if dotted {
		return nil
	}
	switch {
	case isContextType(found.origin):
		return &value{kind: contextKind}
	case isHarness(found.from):
		return s.extend(s.exportOf(found.origin, i), Instance, "", i)
	case found.module != nil:
		return s.ownValue(found, i, depth+1)
	case len(t.Args) == 2 && (name == "Pick" || name == "Omit"):
		if whole := s.typeValue(m, t.Args[0], i, depth+1); whole.is(contextKind) {
			return whole
		} else if whole.is(refKind) {
			// Some of its members are not required, so no literal is checked against it.
			whole.ref.partial = true
			return whole
		}
	}
	return nil
}

// ownValue returns a value of a type that the project declares.
func (s *scanner) ownValue(found symbol, i, depth int) *value {
	for _, d := range found.decls {
		switch {
		case d.Kind == tsread.Alias && d.Members == nil:
			return s.typeValue(found.module, typeOn(d.Line, d.Type), i, depth)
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
		return wrap(functionKind, s.typeValue(m, typeOn(d.Line, d.Returns), i, depth+1))
	case (d.Kind == tsread.Variable || d.Kind == tsread.Property) && d.Type != "":
		return s.typeValue(m, typeOn(d.Line, d.Type), i, depth+1)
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

// typeOn parses the text of a type, and puts the members in it on the line of
// the declaration that it comes from.
func typeOn(line int, text string) tsread.Type {
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return tsread.Type{Kind: tsread.NamedType, Name: text, Text: text}
	}
	t := tsread.ParseType(text)
	moveTo(line, &t)
	return t
}

func moveTo(line int, t *tsread.Type) {
	for i := range t.Members {
		t.Members[i].Line = line
	}
	for i := range t.Args {
		moveTo(line, &t.Args[i])
	}
}

func parseTypes(texts []string) (types []tsread.Type) {
	for _, text := range texts {
		types = append(types, tsread.ParseType(text))
	}
	return types
}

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

// typeOn is the function of that name for a declaration of m, which many
// files may ask about. Callers must not change the result.
func (m *module) typeOn(line int, text string) tsread.Type {
	type key struct {
		line int
		text string
	}
	t, ok := m.types.Load(key{line, text})
	if !ok {
		t, _ = m.types.LoadOrStore(key{line, text}, typeOn(line, text))
	}
	return t.(tsread.Type)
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

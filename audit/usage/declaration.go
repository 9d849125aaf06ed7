package usage

import (
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

// declaration reads what a declaring keyword starts, or returns i.
func (s *scanner) declaration(i int) int {
	named := s.Kind(i+1) == tsread.Name && !s.Tokens[i+1].Newline
	switch word := s.Text(i); word {
	case "import":
		if !s.Is(i+1, "(") && !s.Is(i+1, ".") {
			return s.clauseEnd(i + 1)
		}
	case "export":
		if next := i + 1; s.Is(next, "{") || s.Is(next, "*") || s.Is(next, "type") && s.Kind(next+1) != tsread.Name {
			return s.clauseEnd(next)
		}
		return i + 1
	case "var":
		return s.variables(i+1, s.frame.scope)
	case "const", "let", "using":
		if s.Is(i+1, "enum") {
			return i + 1
		} else if word != "using" || named {
			return s.variables(i+1, s.scope)
		}
	case "abstract", "declare":
		if named {
			return i + 1
		}
	case "interface", "enum", "type", "namespace", "module", "global":
		if s.typed {
			return s.typeDeclaration(i)
		}
	}
	return i
}

// clauseEnd steps over the rest of an import or export list, which
// [scanner.imports] has read.
func (s *scanner) clauseEnd(i int) int {
	for s.Kind(i) != tsread.String && s.Kind(i) != tsread.EOF && !s.Is(i, ";") {
		if s.Is(i, "=") {
			return s.ExpressionEnd(i + 1)
		}
		if i = s.Next(i); s.Is(i-1, "}") && !s.Is(i, "from") {
			return i
		}
	}
	return i + 1
}

// typeDeclaration reads an interface, an alias, an enum or the head of a
// namespace, or returns i.
func (s *scanner) typeDeclaration(i int) int {
	if !s.Is(i, "global") && s.Kind(i+1) != tsread.Name && s.Kind(i+1) != tsread.String {
		return i
	}
	end := s.TypeArgumentsEnd(i + 2)
	switch s.Text(i) {
	case "namespace", "module":
		return i + 2
	case "global":
		if s.Is(i+1, "{") {
			return i + 1
		}
		return i
	case "type":
		if !s.Is(end, "=") {
			return i
		}
		end = s.TypeEnd(end + 1)
	default:
		for s.Is(end, "extends") || s.Is(end, ",") {
			end = s.TypeEnd(end + 1)
		}
		end = s.Next(end)
	}
	if s.scope.outer != nil {
		if decls := s.DeclsAt(i); len(decls) == 1 {
			s.types[decls[0].Name] = &decls[0]
		}
	}
	return s.typeText(i+2, end)
}

func (s *scanner) variables(i int, in *scope) int {
	for s.err == nil {
		target := i
		if i = s.Next(i); s.Is(i, "!") {
			i++
		}
		var note annotation
		var v *value
		switch note, i = s.annotation(i); {
		case s.Is(i, "="):
			v, i = s.initializer(s.Text(target), i+1)
		case s.Is(i, "of"):
			v, i = s.expression(i + 1)
			v = s.element(v, target)
		case !note.written && namedLikeContext(s.Text(target)):
			// It is assigned later, perhaps after the code that reads it.
			v = presume(s.Text(target))
		}
		s.literal(note.value, v)
		bound := s.pattern(target, in, s.annotated(s.Text(target), v, note))
		if bound.fixed = note.value != nil; i == target+1 || s.isNothing(i-1) || s.Is(i-1, "any") {
			bound.slot = slot{s.Text(target), variableSlot, target}
		}
		if !s.Is(i, ",") {
			break
		}
		i++
	}
	return i
}

// initializer reads the expression that a variable is set to or, where
// name starts with a dot, a property.
func (s *scanner) initializer(name string, i int) (*value, int) {
	if next, ok := s.function(i, name, nil); ok {
		return nil, next
	}
	v, next := s.expression(i)
	if strings.TrimPrefix(name, ".") == "inject" && !s.Is(i-1, ":") {
		s.inject(v)
	}
	return v, next
}

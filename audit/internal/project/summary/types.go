package summary

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// annotation gives a variable the type of ": T", if that is at i. It reports
// whether there is one that says something, as any and unknown do not.
func (s *scanner) annotation(variable ID, i int) (typed bool, next int) {
	if !s.typed || !s.Is(i, ":") {
		return false, i
	}
	return s.annotate(variable, i+1, 0)
}

// annotate gives a variable the type that starts at i.
func (s *scanner) annotate(variable ID, i int, flags Flags) (typed bool, next int) {
	end := s.typeText(i, s.TypeEnd(i))
	var t ts.Type
	switch word := s.Text(i); {
	case end == i+1 && (word == "any" || word == "unknown" || word == "never"):
		flags |= Any
	case end == i+1 && (s.Kind(i) != ts.Name || word == "string" || word == "number" || word == "boolean" || word == "void"):
		return true, end
	default:
		t = s.TypeAt(i)
	}
	s.add(Node{Kind: Annotation, Flags: flags, Of: variable, With: ID(len(s.out.Types))}, i)
	s.out.Types = append(s.out.Types, t)
	return !flags.Has(Any), end
}

// cast returns v as a value of the type at i.
func (s *scanner) cast(v ID, i int, flags Flags) (ID, int) {
	if s.Is(i, "const") {
		return v, i + 1
	}
	cast := s.add(Node{}, i)
	s.flow(v, cast, i)
	s.define(cast, v)
	s.mark(cast, flags)
	_, next := s.annotate(cast, i, flags)
	return cast, next
}

// typeDeclaration reads an interface, an alias, an enum or the head of a
// namespace, or returns i.
func (s *scanner) typeDeclaration(i int) int {
	if !s.Is(i, "global") && s.Kind(i+1) != ts.Name && s.Kind(i+1) != ts.String {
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
	if s.frame.result != Unknown { // a type inside a function is taken for one of the file
		s.out.Module.Decls = append(s.out.Module.Decls, s.DeclsAt(i)...)
	}
	// A['b'] uses the member b, even if no value is ever given this type.
	for at := i + 2; at < end; at++ {
		start := at
		if s.IsProperty(at) {
			start = at - 2
		}
		if s.Kind(at) == ts.Name && !s.IsProperty(start) && s.Is(at+1, "[") && s.Kind(at+2) == ts.String && s.Is(at+3, "]") {
			s.add(Node{Kind: Annotation, Flags: Cast, Of: s.add(Node{}, at), With: ID(len(s.out.Types))}, at+2)
			s.out.Types = append(s.out.Types, ts.ParseType(s.Format(start, at+4)))
		}
	}
	return s.typeText(i+2, end)
}

// typeText adds the uses in the types from i up to end, and returns end.
func (s *scanner) typeText(i, end int) int {
	for ; i < end; i++ {
		switch {
		case s.Kind(i) == ts.String:
			if (s.Is(i-1, "<") || s.Is(i-1, "[")) && strings.Contains(s.Text(i-2), "SessionEvent") {
				s.typeTest(s.text(i), Unknown, i)
			}
		case s.Is(i, "import") && s.Kind(i+2) == ts.String:
			s.typeMember(s.add(Node{Kind: Module, Name: s.Value(i + 2), Flags: TypeOnly}, i+2), s.Next(i+1))
		case s.Is(i+1, ".") && !s.IsProperty(i) && s.isNamespace(s.Text(i)):
			s.typeMember(s.variable(i), i+1)
		}
	}
	return end
}

// typeMember adds the name that a type takes from a module, if a dot is at i.
func (s *scanner) typeMember(module ID, i int) {
	if s.Is(i, ".") {
		s.mark(s.member(module, s.Text(i+1), i+1), TypeOnly)
	}
}

// isNamespace reports whether an import gives that name to a whole module.
func (s *scanner) isNamespace(name string) bool {
	return slices.ContainsFunc(s.out.Module.Imports, func(imp ts.Import) bool {
		n := len(imp.Names)
		return n > 0 && imp.Names[n-1].Name == "*" && imp.Names[n-1].As == name
	})
}

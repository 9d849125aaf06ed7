package summary

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// declaration reads what a declaring keyword starts, or returns i.
func (s *scanner) declaration(i int) int {
	named := s.Kind(i+1) == ts.Name && !s.Tokens[i+1].Newline
	switch word := s.Text(i); word {
	case "import":
		if !s.Is(i+1, "(") && !s.Is(i+1, ".") {
			return s.clauseEnd(i + 1)
		}
	case "export":
		return s.exportStatement(i + 1)
	case "function", "async", "class":
		_, next := s.definition(i)
		return next
	case "var":
		return s.variables(i+1, s.hoist)
	case "const", "let", "using":
		if s.Is(i+1, "enum") {
			return i + 1
		} else if word != "using" || named {
			return s.variables(i+1, s.declare)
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

// definition reads a function or a class whose name the present scope gets, or returns i.
func (s *scanner) definition(i int) (v ID, next int) {
	name := s.definedName(i)
	switch {
	case s.Is(i, "class"):
		v, next = s.class(i)
	case s.Is(i, "function") || s.Is(i, "async") && s.Is(i+1, "function"):
		v, next = s.function(i, Unknown, 0)
	default:
		return Unknown, i
	}
	if name >= 0 {
		s.flow(v, s.declare(name), name)
	}
	return v, next
}

// definedName returns the token that names the function or the class at i, or -1.
func (s *scanner) definedName(i int) int {
	if s.Is(i, "async") {
		i++
	}
	if !s.Is(i, "function") && !s.Is(i, "class") {
		return -1
	}
	if i++; s.Is(i, "*") {
		i++
	}
	if s.Kind(i) != ts.Name || s.Is(i, "extends") || s.Is(i, "implements") {
		return -1
	}
	return i
}

// variables reads a list of declarators. The function declares one name.
func (s *scanner) variables(i int, declare func(int) ID) int {
	for s.err == nil {
		target := i
		if i = s.Next(i); s.Is(i, "!") {
			i++
		}
		variable := s.target(target, declare)
		var typed bool
		switch typed, i = s.annotation(variable, i); {
		case s.Is(i, "="):
			var v ID
			v, i = s.expression(i + 1)
			if s.flow(v, variable, target); !typed {
				s.define(variable, v)
			}
		case s.Is(i, "of"):
			var list ID
			list, i = s.expression(i + 1)
			s.flow(s.derive(Element, list, target), variable, target)
		case s.Is(i, "in"):
			_, i = s.expression(i + 1)
		case !typed:
			s.mark(variable, Unset)
		}
		if !s.Is(i, ",") {
			break
		}
		i++
	}
	return i
}

// target returns the variable for the name, or the destructuring pattern, at i.
func (s *scanner) target(i int, declare func(int) ID) ID {
	if !s.Is(i, "{") && !s.Is(i, "[") {
		return declare(i)
	}
	whole := s.add(Node{}, i)
	s.pattern(i, whole, declare)
	return whole
}

// pattern gives v to the name, or the destructuring pattern, at i.
func (s *scanner) pattern(i int, v ID, declare func(int) ID) {
	if !s.Is(i, "{") && !s.Is(i, "[") {
		variable := declare(i)
		s.flow(v, variable, i)
		s.define(variable, v)
		return
	}
	for _, item := range s.List(i) {
		at, part := item.Start, Unknown
		switch {
		case at == item.End:
			continue
		case s.Is(at, "..."):
			at++
		case s.Is(i, "{"):
			if key, ok := s.key(at); ok {
				part = s.member(v, key, at)
			}
			if s.Is(s.Next(at), ":") {
				at = s.Next(at) + 1
			}
		}
		if s.Is(s.Next(at), "=") {
			s.mark(part, Tested)
			fallback, _ := s.expression(s.Next(at) + 1)
			part = s.either(part, fallback, at)
		}
		s.pattern(at, part, declare)
	}
}

// imports adds the import and re-export statements, and declares their names.
// In a file of declarations, all are erased.
func (s *scanner) imports(erased bool) {
	typeOnly := func(is bool) Flags {
		if is || erased {
			return TypeOnly
		}
		return 0
	}
	for _, imp := range s.out.Module.Imports {
		hasValue := len(imp.Names) == 0 || slices.ContainsFunc(imp.Names, func(b ts.Binding) bool { return !b.TypeOnly })
		module := s.add(Node{Kind: Module, Name: imp.From, Flags: typeOnly(imp.TypeOnly || !hasValue)}, imp.Token)
		for _, name := range imp.Names {
			v := module
			if name.Name != "*" {
				v = s.add(Node{Kind: Member, Of: module, Name: name.Name, Flags: typeOnly(name.TypeOnly)}, name.Token)
			}
			switch {
			case !imp.Reexport:
				b := s.bind(name.As, name.Token)
				b.declared = true
				s.flow(v, b.node, name.Token)
				s.define(b.node, v)
			case name.As == "*":
				s.out.Exports = append(s.out.Exports, Operand{Node: v, Flags: Spread})
			default:
				s.out.Exports = append(s.out.Exports, Operand{Node: v, Name: name.As, At: s.span(name.Token)})
			}
		}
	}
	for _, block := range s.out.Module.Decls {
		// In a module, "declare module" adds to another one, which must exist.
		if block.Kind == ts.AmbientModule && s.out.Module.IsModule {
			module := s.add(Node{Kind: Module, Name: block.Name, Flags: TypeOnly}, -1)
			if s.node(module).At.Start = s.out.Lines[block.Line-1]; erased {
				s.mark(module, Tested) // in a file of declarations, the compiler lets it be missing
			}
		}
	}
}

// exports adds the values that the file exports from its own scope.
func (s *scanner) exports() {
	export := func(local, as string) {
		if b := s.lookUp(local); b >= 0 {
			variable := s.bindings[b].node
			s.out.Exports = append(s.out.Exports, Operand{Node: variable, Name: as, At: s.node(variable).At})
		}
	}
	for _, name := range s.out.Module.Exports {
		export(name.Name, name.As)
	}
	for _, d := range s.out.Module.Decls {
		if d.Has(ts.Exported) && !d.Has(ts.Default) {
			export(d.Name, d.Name)
		}
	}
}

// exportStatement reads what follows "export", up to a declaration.
func (s *scanner) exportStatement(i int) int {
	switch {
	case s.Is(i, "{") || s.Is(i, "*") || s.Is(i, "type") && s.Kind(i+1) != ts.Name:
		return s.clauseEnd(i)
	case !s.Is(i, "default"):
		return i
	case s.Is(i+1, "interface"):
		return i + 1
	case s.Is(i+1, "abstract"):
		i++
	}
	v, next := s.definition(i + 1)
	if next == i+1 {
		v, next = s.expression(i + 1)
	}
	s.out.Exports = append(s.out.Exports, Operand{Node: v, Name: "default", At: s.span(i)})
	return next
}

// clauseEnd steps over the rest of an import or export list, which [scanner.imports] has read.
func (s *scanner) clauseEnd(i int) int {
	for s.Kind(i) != ts.String && s.Kind(i) != ts.EOF && !s.Is(i, ";") {
		if s.Is(i, "=") {
			return s.ExpressionEnd(i + 1)
		}
		if i = s.Next(i); s.Is(i-1, "}") && !s.Is(i, "from") {
			return i
		}
	}
	return i + 1
}

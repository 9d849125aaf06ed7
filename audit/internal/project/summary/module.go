package summary

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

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
		if b := s.innermost[local]; b != nil {
			s.out.Exports = append(s.out.Exports, Operand{Node: b.node, Name: as, At: s.node(b.node).At})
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

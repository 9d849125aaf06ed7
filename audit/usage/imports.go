package usage

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/lock/npm"
)

func isHarness(specifier string) bool { return strings.HasPrefix(specifier, npm.Scope) }

// follows reports whether imports of a specifier are uses. In the browser, any
// package may be one that the Harness shares.
func (s *scanner) follows(specifier string) bool {
	return isHarness(specifier) || s.file.Side == Client && specifier != "" && specifier[0] != '.' && specifier[0] != '/'
}

// imports lists the import and re-export statements, and binds their names.
func (s *scanner) imports(parsed *tsread.Module) {
	for _, imp := range parsed.Imports {
		if !s.follows(imp.From) {
			continue
		}
		erased := imp.TypeOnly || tsread.IsDeclarations(s.file.Name)
		isValue := func(b tsread.Binding) bool { return !b.TypeOnly }
		module := &Ref{File: s.file, Line: imp.Line, Op: Module, Name: imp.From}
		module.TypeOnly = erased || len(imp.Names) > 0 && !slices.ContainsFunc(imp.Names, isValue)
		if s.refs = append(s.refs, module); !isHarness(imp.From) {
			continue
		}
		s.barrel = s.barrel || imp.Reexport
		for _, binding := range imp.Names {
			ref := module
			if binding.Name != "*" {
				ref = &Ref{File: s.file, Line: binding.Line, Op: Member, Of: module, Name: binding.Name, TypeOnly: erased || binding.TypeOnly, depth: 1}
				s.refs = append(s.refs, ref)
			}
			if !imp.Reexport {
				s.bind(binding.As, s.scope, &value{kind: refKind, ref: ref})
			}
		}
	}
}

// load reads the arguments of require or, if promised, of import.
func (s *scanner) load(open int, promised bool) (*value, int) {
	specifier := s.peekName(open + 1)
	if specifier == nil || !s.follows(specifier.text) {
		_, next := s.group(open)
		return nil, next
	}
	module := s.add(Module, specifier.text, open+1)
	module.Optional = s.frame.trying
	var v *value
	if isHarness(module.Name) {
		v = &value{kind: refKind, ref: module}
	}
	if promised {
		v = wrap(promiseKind, v)
	}
	return v, s.Next(open)
}

// exportOf returns a ref, not listed, to an export that token i names indirectly.
func (s *scanner) exportOf(o origin, i int) *Ref {
	module := &Ref{File: s.file, Line: s.Line(i), Op: Module, Name: o.from}
	if o.name == "*" {
		return module
	}
	return &Ref{File: s.file, Line: module.Line, Op: Member, Of: module, Name: o.name, depth: 1}
}

// augmentations reads the file's "declare module" blocks.
func (s *scanner) augmentations(parsed *tsread.Module) {
	for _, block := range parsed.Decls {
		if block.Kind != tsread.AmbientModule || !isHarness(block.Name) && block.Name != "cordis" {
			continue
		}
		if !parsed.IsModule {
			s.own = append(s.own, owned{kind: ownModule, name: block.Name})
		} else if isHarness(block.Name) {
			s.refs = append(s.refs, &Ref{File: s.file, Line: block.Line, Op: Module, Name: block.Name, TypeOnly: true})
		}
		if block.Body == nil {
			continue
		}
		for _, decl := range block.Body.Decls {
			s.own = append(s.own, owned{ownExport, block.Name, decl.Name})
			if decl.Name == "Context" {
				s.mirrorContext(&shape{module: s.module, name: decl.Name, members: decl.Members})
			}
			for _, member := range decl.Members {
				if decl.Name == "Events" {
					s.own = append(s.own, owned{kind: ownEvent, name: member.Name})
				} else if decl.Name != "Context" && parsed.IsModule {
					s.own = append(s.own, owned{kind: ownMember, name: member.Name})
				}
			}
		}
	}
}

// typeText lists the uses in the types from i up to end, and returns end.
func (s *scanner) typeText(i, end int) int {
	for ; i < end; i++ {
		switch s.Kind(i) {
		case tsread.String:
			if (s.Is(i-1, "<") || s.Is(i-1, "[")) && strings.Contains(s.Text(i-2), "SessionEvent") {
				s.record(&value{kind: textKind, text: s.Value(i), at: i})
			}
		case tsread.Name:
			s.typeName(i)
		}
	}
	return end
}

// typeName lists import('a').B, and ns.B where ns is a whole module.
func (s *scanner) typeName(i int) {
	var module *Ref
	dot := i + 1
	if s.Is(i, "import") && s.Kind(i+2) == tsread.String && isHarness(s.Value(i+2)) {
		module, dot = s.add(Module, s.Value(i+2), i+2), s.Next(i+1)
		module.TypeOnly = true
	} else if s.Is(dot, ".") && !s.IsProperty(i) {
		if bound := s.variable(s.Text(i)); bound != nil && bound.value.is(refKind) && bound.value.ref.Op == Module {
			module = bound.value.ref
		}
	}
	if module != nil && s.Is(dot, ".") {
		s.extend(module, Member, s.Text(dot+1), dot+1).ref.TypeOnly = true
	}
}

package ts

// Module reads the file's top-level imports, exports and declarations, and steps over other
// statements. The result shares no memory with the file. A malformed import, export or member is a
// *textfile.Error.
func (f *File) Module() (*Module, error) {
	r := &reader{File: f}
	if m := r.block(0, len(f.Tokens)); r.err == nil {
		return m, nil
	}
	return nil, r.err
}

// DeclsAt reads the declaration whose first keyword is token i, at any depth. A variable statement may
// declare several names. It returns nil if no well-formed declaration starts there.
func (f *File) DeclsAt(i int) []Decl {
	r, m := &reader{File: f}, &Module{}
	if r.declaration(m, i, 0); r.err != nil {
		return nil
	}
	return m.Decls
}

// A reader reads declarations. Its methods take the token to start at and return the one to go on at.
type reader struct {
	*File
	err error
}

// expected keeps the first error, and returns the end of the file.
func (r *reader) expected(i int, what string) int {
	if r.err == nil {
		r.err = r.Place(i).Errorf("expected %s, found %.40q", what, r.Text(i))
	}
	return len(r.Tokens)
}

func (r *reader) block(i, end int) *Module {
	m := &Module{ExportsAll: true, Decls: r.roomFor(i, end)}
	for i < end && r.err == nil {
		i = max(r.statement(m, i), i+1)
	}
	m.Decls = nilIfEmpty(m.Decls)
	return m
}

func (r *reader) statement(m *Module, i int) int {
	switch i = r.decorators(i); {
	case r.Is(i, "import") && r.char(i+1) != '(' && r.char(i+1) != '.':
		m.IsModule = true
		return r.importStatement(m, i+1, 0)
	case r.Is(i, "export"):
		m.IsModule = true
		return r.exportStatement(m, i+1)
	}
	if end := r.declaration(m, i, 0); end > i {
		return end
	}
	return r.ExpressionEnd(i)
}

func (r *reader) decorators(i int) int {
	for r.char(i) == '@' {
		if i = r.TypeArgumentsEnd(r.dottedEnd(i + 1)); r.char(i) == '(' {
			i = r.Next(i)
		}
	}
	return i
}

func (r *reader) importStatement(m *Module, i int, flags Flags) int {
	var imp Import
	if r.Is(i, "type") || r.Is(i, "defer") || r.Is(i, "source") {
		// Each of these words may also be the name of a default import.
		if c := r.char(i + 1); c == '{' || c == '*' || r.Kind(i+1) == Name && r.Kind(i+2) != String {
			imp.TypeOnly, i = r.Is(i, "type"), i+1
		}
	}
	if r.Kind(i) == String {
		return r.from(m, imp, i)
	}
	if r.Kind(i) == Name {
		if r.char(i+1) == '=' {
			return r.importEquals(m, imp, i, flags)
		}
		imp.Names = []Binding{{Name: "default", As: r.Value(i), Line: r.Line(i), Token: i, TypeOnly: imp.TypeOnly}}
		if i++; r.char(i) == ',' {
			i++
		}
	}
	if i = r.bindings(&imp, i); !r.Is(i, "from") {
		return r.expected(i, `"from"`)
	}
	return r.from(m, imp, i+1)
}

// importEquals reads "a = require('b')" or "a = b.c".
func (r *reader) importEquals(m *Module, imp Import, i int, flags Flags) int {
	name, line := r.Value(i), r.Line(i)
	if !r.Is(i+2, "require") || r.char(i+3) != '(' {
		end := r.dottedEnd(i + 2)
		m.Decls = append(m.Decls, Decl{Kind: ImportAlias, Flags: flags, Name: name, Line: line, Type: r.Format(i+2, end)})
		return end
	}
	imp.Names = []Binding{{Name: "*", As: name, Line: line, Token: i, TypeOnly: imp.TypeOnly}}
	if flags&Exported != 0 {
		m.Exports = append(m.Exports, Binding{Name: name, As: name, Line: line})
	}
	return max(r.from(m, imp, i+4), r.Next(i+3))
}

// from reads the module's name that ends an import or a re-export, and any attributes.
func (r *reader) from(m *Module, imp Import, i int) int {
	if r.Kind(i) != String {
		return r.expected(i, "the name of a module")
	}
	imp.From, imp.Line, imp.Token = r.Value(i), r.Line(i), i
	m.Imports = append(m.Imports, imp)
	if (r.Is(i+1, "with") || r.Is(i+1, "assert")) && r.char(i+2) == '{' {
		return r.Next(i + 2)
	}
	return i + 1
}

// bindings reads "*", "* as a" or "{a, type b as c}", if one is there.
func (r *reader) bindings(imp *Import, i int) int {
	binding := func(i int, typeOnly bool) int {
		name := r.Value(i)
		b := Binding{Name: name, As: name, Line: r.Line(i), Token: i, TypeOnly: typeOnly}
		if r.Is(i+1, "as") {
			i += 2
			b.As = r.Value(i)
		}
		imp.Names = append(imp.Names, b)
		return i + 1
	}
	if r.char(i) == '*' {
		return binding(i, imp.TypeOnly)
	}
	if r.char(i) != '{' {
		return i
	}
	last := r.Match(i)
	for i++; i < last; i++ {
		end := i
		for r.Kind(end) == Name || r.Kind(end) == String {
			end++
		}
		// "a" and "a as b" have an odd number of words, so an even number starts with the modifier.
		modifier := (end-i)%2 == 0
		if modifier && r.Is(i, "type") {
			i++
		}
		if i = binding(i, imp.TypeOnly || modifier); i != end || i != last && r.char(i) != ',' {
			return r.expected(min(i, end), "a list of names")
		}
	}
	return last + 1
}

func (r *reader) exportStatement(m *Module, i int) int {
	imp := Import{Reexport: true}
	if r.Is(i, "type") && (r.char(i+1) == '{' || r.char(i+1) == '*') {
		imp.TypeOnly, i = true, i+1
	}
	switch c := r.char(i); {
	case c == '{' || c == '*':
		m.ExportsAll = false
		if i = r.bindings(&imp, i); r.Is(i, "from") {
			return r.from(m, imp, i+1)
		} else if c == '*' {
			return r.expected(i, `"from"`)
		}
		m.Exports = append(m.Exports, imp.Names...)
		return i
	case c == '=':
		m.Assigned, m.ExportsAll = true, false
		return r.ExpressionEnd(i + 1)
	case r.Is(i, "as") && r.Is(i+1, "namespace"):
		return i + 3
	case r.Is(i, "import"):
		return r.importStatement(m, i+1, Exported)
	case r.Is(i, "default"):
		return r.exportDefault(m, r.decorators(i+1))
	}
	i = r.decorators(i)
	if end := r.declaration(m, i, Exported); end > i {
		return end
	}
	return r.expected(i, "a declaration")
}

func (r *reader) exportDefault(m *Module, i int) int {
	if end := r.declaration(m, i, Exported|Default); end > i {
		return end
	}
	m.ExportsAll = false
	if end := r.ExpressionEnd(i); end == i+1 && r.Kind(i) == Name {
		m.Exports = append(m.Exports, Binding{Name: r.Value(i), As: "default", Line: r.Line(i)})
		return end
	}
	d := Decl{Kind: Variable, Flags: Exported | Default | Readonly, Name: "default", Line: r.Line(i)}
	i = r.initializer(&d, i)
	m.Decls = append(m.Decls, d)
	return i
}

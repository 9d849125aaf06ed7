package ts

// declaration reads the declaration at start into m. It returns start if there is none.
func (r *reader) declaration(m *Module, start int, flags Flags) int {
	i := start
	for ; r.Kind(i+1) == Name && r.sameLine(i+1); i++ {
		flag := modifierFlags[r.Text(i)] & (Ambient | Abstract | Async)
		if r.Is(i, "const") && r.Is(i+1, "enum") {
			flag = Readonly
		}
		if flag == 0 {
			break
		}
		flags |= flag
	}
	if r.Kind(i) != Name {
		return start
	}
	d := Decl{Flags: flags}
	named := r.Kind(i+1) == Name && r.sameLine(i+1)
	switch word := r.Text(i); {
	case word == "const" || word == "var" || word == "let" && (r.Kind(i+1) == Name || r.Match(i+1) > i+1):
		if word == "const" {
			flags |= Readonly
		}
		return r.variables(m, i+1, flags)
	case word == "function":
		if d.Kind = Function; r.char(i+1) == '*' {
			i, d.Flags = i+1, d.Flags&^Async
		}
		i = r.function(&d, r.name(&d, i+1))
	case word == "class":
		d.Kind = Class
		i = r.classOrInterface(&d, r.name(&d, i+1))
	case word == "interface" && named:
		d.Kind = Interface
		i = r.classOrInterface(&d, r.name(&d, i+1))
	case word == "type" && named && (r.char(i+2) == '=' || r.char(i+2) == '<'):
		d.Kind = Alias
		i = r.alias(&d, r.name(&d, i+1))
	case word == "enum" && named:
		d.Kind = Enum
		i = r.enum(&d, r.name(&d, i+1))
	case (word == "namespace" || word == "module") && named && r.char(r.dottedEnd(i+1)) == '{':
		i = r.namespace(&d, i+1)
	case word == "module" && r.Kind(i+1) == String && r.sameLine(i+1):
		d.Kind, d.Name, d.Line = AmbientModule, r.Value(i+1), r.Line(i+1)
		i = r.body(&d, i+2)
	case word == "global" && r.char(i+1) == '{':
		d.Kind = Global
		i = r.body(&d, r.name(&d, i))
	default:
		return start
	}
	m.Decls = appendDecl(m.Decls, d)
	return i
}

// appendDecl adds d to a list, unless it only implements the overloads before it.
func appendDecl(decls []Decl, d Decl) []Decl {
	if n := len(decls); n > 0 && d.Has(hasBody) && !d.Has(accessor) {
		if last := &decls[n-1]; last.Kind == d.Kind && last.Name == d.Name && !last.Has(hasBody) && last.Has(Static) == d.Has(Static) {
			return decls
		}
	}
	return append(decls, d)
}

// name reads the name of a declaration. A default export need not have one.
func (r *reader) name(d *Decl, i int) int {
	d.Name, d.Line = "default", r.Line(i)
	if r.Kind(i) != Name || d.Kind == Class && (r.Is(i, "extends") || r.Is(i, "implements")) {
		return i
	}
	d.Name = r.Value(i)
	return i + 1
}

func (r *reader) typeParams(d *Decl, i int) int {
	end := r.TypeArgumentsEnd(i)
	d.TypeParams = r.Format(i, end)
	return end
}

// annotation reads ": T", if it is there.
func (r *reader) annotation(i int) (string, int) {
	if r.char(i) != ':' {
		return "", i
	}
	end := r.TypeEnd(i + 1)
	if end == i+1 {
		return "", r.expected(end, "a type")
	}
	return r.Format(i+1, end), end
}

func (r *reader) variables(m *Module, i int, flags Flags) int {
	for {
		d := Decl{Kind: Variable, Flags: flags}
		switch {
		case r.Kind(i) == Name:
			i = r.typeAndInitializer(&d, r.name(&d, i))
			m.Decls = append(m.Decls, d)
		case r.char(i) == '{' || r.char(i) == '[':
			r.pattern(m, i, flags)
			i = r.typeAndInitializer(&d, r.Next(i))
		default:
			return r.expected(i, "a name")
		}
		if r.char(i) != ',' {
			return i
		}
		i++
	}
}

// pattern declares the names that the destructuring pattern at open binds.
func (r *reader) pattern(m *Module, open int, flags Flags) {
	for _, item := range r.List(open) {
		i := item.Start
		if r.Is(i, "...") {
			i++
		} else if r.char(open) == '{' && r.char(r.Next(i)) == ':' {
			i = r.Next(i) + 1
		}
		if r.char(i) == '{' || r.char(i) == '[' {
			r.pattern(m, i, flags)
		} else if r.Kind(i) == Name {
			m.Decls = append(m.Decls, Decl{Kind: Variable, Flags: flags, Name: r.Value(i), Line: r.Line(i)})
		}
	}
}

// typeAndInitializer reads what follows the name of a variable or a property.
func (r *reader) typeAndInitializer(d *Decl, i int) int {
	if r.char(i) == '!' {
		i++
	}
	start := i + 1
	if d.Type, i = r.annotation(i); d.Type != "" {
		r.functionType(d, start, i)
	}
	if r.char(i) == '=' {
		return r.initializer(d, i+1)
	}
	return i
}

func (r *reader) initializer(d *Decl, i int) int {
	end := r.ExpressionEnd(i)
	if d.Has(Readonly) && !d.Has(Private) {
		d.Value = r.initialValue(i, end)
	}
	if d.Type != "" || r.functionValue(d, i) {
		return end
	}
	if r.Is(i, "new") {
		if args := r.TypeArgumentsEnd(r.dottedEnd(i + 1)); args == end || r.char(args) == '(' && r.Next(args) == end {
			d.Type = r.Format(i+1, args)
		}
	}
	for j := r.Next(i); j < end && (r.Kind(j) != Punct || r.char(j) == '.' || r.Match(j) > j); j = r.Next(j) {
		if r.Is(j, "as") && !r.IsProperty(j) && !r.Is(j+1, "const") && !r.Is(j+1, "unknown") {
			if r.TypeEnd(j+1) == end {
				d.Type = r.Format(j+1, end)
			}
			break
		}
	}
	return end
}

func (r *reader) classOrInterface(d *Decl, i int) int {
	i = r.typeParams(d, i)
	for extends := false; r.Is(i, "extends") || r.Is(i, "implements") || r.char(i) == ','; {
		extends = r.Is(i, "extends") || extends && r.char(i) == ','
		start := i + 1
		for i = r.Next(start); !r.closes(i) && r.char(i) != '{' && r.char(i) != ',' && !r.Is(i, "implements"); {
			i = max(r.Next(i), r.TypeArgumentsEnd(i))
		}
		if extends {
			d.Bases = append(d.Bases, r.Format(start, i))
		} else {
			d.Implements = append(d.Implements, r.Format(start, i))
		}
	}
	if r.char(i) != '{' {
		return r.expected(i, `"{"`)
	}
	d.Members = r.members(i)
	return r.Next(i)
}

func (r *reader) alias(d *Decl, i int) int {
	if i = r.typeParams(d, i); r.char(i) != '=' {
		return r.expected(i, `"="`)
	}
	end := r.TypeEnd(i + 1)
	if d.Type = r.Format(i+1, end); d.Type == "" {
		return r.expected(end, "a type")
	}
	if r.char(i+1) == '{' && r.Next(i+1) == end && r.mappedKey(i+1) == 0 {
		d.Members = r.members(i + 1)
	}
	return end
}

func (r *reader) enum(d *Decl, i int) int {
	if r.char(i) != '{' {
		return r.expected(i, `"{"`)
	}
	for _, item := range r.List(i) {
		member := Decl{Kind: EnumMember, Name: r.Value(item.Start), Line: r.Line(item.Start)}
		if r.char(item.Start+1) == '=' {
			member.Value = r.initialValue(item.Start+2, item.End)
		}
		d.Members = append(d.Members, member)
	}
	return r.Next(i)
}

// namespace reads "a.b { … }" as a namespace a that exports a namespace b.
func (r *reader) namespace(d *Decl, i int) int {
	end := r.dottedEnd(i)
	if end-i > 2*maxTypeDepth {
		return r.expected(i, "a shorter name")
	}
	d.Kind = Namespace
	if i = r.name(d, i); i == end {
		return r.body(d, i)
	}
	d.Body = &Module{Decls: []Decl{{Flags: Exported | d.Flags&Ambient}}}
	return r.namespace(&d.Body.Decls[0], i+1)
}

func (r *reader) body(d *Decl, i int) int {
	if r.char(i) != '{' {
		return i
	}
	d.Body = r.block(i+1, r.Match(i))
	return r.Next(i)
}

// function reads type parameters, parameters, a return type and, if there is one, a body.
func (r *reader) function(d *Decl, i int) int {
	if i = r.typeParams(d, i); r.char(i) != '(' {
		return r.expected(i, `"("`)
	}
	r.params(d, i)
	if d.Returns, i = r.annotation(r.Next(i)); r.char(i) == '{' {
		d.Flags |= hasBody
		return r.Next(i)
	}
	return i
}

// functionType makes d callable if the type from i up to end is a function type.
func (r *reader) functionType(d *Decl, i, end int) bool {
	open := r.TypeArgumentsEnd(i)
	if r.char(open) != '(' || !r.Is(r.Next(open), "=>") || r.Next(open) >= end {
		return false
	}
	r.params(d, r.typeParams(d, i))
	d.Returns = r.Format(r.Next(open)+1, end)
	return true
}

// functionValue makes d callable if the expression at i is an arrow function or a function expression.
func (r *reader) functionValue(d *Decl, i int) bool {
	var async Flags
	if r.Is(i, "async") && !r.Is(i+1, "=>") {
		async, i = Async, i+1
	}
	open := r.TypeArgumentsEnd(i)
	switch {
	case r.Is(i, "function"):
		if i++; r.char(i) == '*' {
			async, i = 0, i+1
		}
		if r.Kind(i) == Name {
			i++
		}
		// A function that is called at once is not what d holds.
		called := *d
		if end := r.function(&called, i); r.Kind(end) == Punct && r.sameLine(end) && r.char(end) != ';' && r.char(end) != ',' && !r.closes(end) {
			return false
		}
		*d = called
		d.Flags &^= hasBody
	case r.Kind(i) == Name && r.Is(i+1, "=>"):
		d.Flags, d.Params = d.Flags|Callable, []Param{{Name: r.Value(i)}}
	case r.char(open) == '(' && (r.Is(r.Next(open), "=>") || r.char(r.Next(open)) == ':'):
		r.function(d, i)
	default:
		return false
	}
	d.Flags |= async
	return true
}

func (r *reader) params(d *Decl, open int) {
	d.Flags |= Callable
	r.eachParam(open, func(_ int, p Param) {
		if p.Name == "this" {
			return
		}
		for i := len(d.Params) - 1; i >= 0 && d.Params[i].Optional && !p.Optional && !p.Rest; i-- {
			d.Params[i].Optional = false
		}
		d.Params = append(d.Params, p)
	})
}

// eachParam calls visit with the first token and the description of each parameter in the list at open.
func (r *reader) eachParam(open int, visit func(start int, p Param)) {
	for i, last := open+1, r.Match(open); i < last; i++ {
		start, p := i, Param{Name: "_"}
		if _, i = r.modifiers(i); r.Is(i, "...") {
			p.Rest, i = true, i+1
		}
		if r.Kind(i) == Name {
			p.Name = r.Value(i)
		}
		if i = r.Next(i); r.char(i) == '?' {
			p.Optional, i = true, i+1
		}
		if p.Type, i = r.annotation(i); r.char(i) == '=' {
			p.Optional, i = true, r.ExpressionEnd(i+1)
		}
		if i != last && r.char(i) != ',' {
			r.expected(i, "a parameter")
			return
		}
		visit(start, p)
	}
}

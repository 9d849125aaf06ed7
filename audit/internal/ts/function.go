package ts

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

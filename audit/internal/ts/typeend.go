package ts

// dottedEnd returns the token after the a.b.c that starts at i, or i if there is no name.
func (f *File) dottedEnd(i int) int {
	if f.Kind(i) != Name {
		return i
	}
	for i++; f.char(i) == '.' && f.Kind(i+1) == Name; {
		i += 2
	}
	return i
}

// angles returns how many angle brackets token i opens, or -1 if it closes one.
func (f *File) angles(i int) int {
	switch {
	case f.char(i) == '<':
		return 1
	case f.char(i) == '>':
		return -1
	case f.Is(i, "<<"):
		return 2
	}
	return 0
}

// TypeArgumentsEnd returns the token after the <…> list of types that starts at i, or i if none does.
func (f *File) TypeArgumentsEnd(i int) int {
	depth := f.angles(i)
	for j := i + 1; depth > 0 && depth <= maxTypeDepth && !f.closes(j); j = f.Next(j) {
		if f.Kind(j) != Punct {
			// Without semicolons, this is where the statement after "a < b" starts.
			if f.Tokens[j].Newline && f.endsType(j-1) && !f.Is(j, "extends") {
				return i
			}
			continue
		}
		switch f.Text(j) {
		case "<", "<<", ">":
			if depth += f.angles(j); depth == 0 {
				return j + 1
			}
		case "(", "[", "{", ",", ".", "|", "&", "?", ":", "=", "=>", "-":
		default:
			return i
		}
	}
	return i
}

// TypeEnd returns the token after the type that starts at i.
func (f *File) TypeEnd(i int) int {
	// Each "extends" of a conditional type calls for a "?", and each "?" for a ":".
	for questions, colons := 0, 0; ; i++ {
		i = f.typeOperandEnd(i)
		switch c := f.char(i); {
		case c == '|' || c == '&':
		case f.Is(i, "is") && f.sameLine(i):
		case f.Is(i, "extends") && f.sameLine(i):
			questions++
		case c == '?' && questions > 0:
			questions, colons = questions-1, colons+1
		case c == ':' && colons > 0:
			colons--
		default:
			return i
		}
	}
}

func (f *File) typeOperandEnd(i int) int {
	for next := f.typePrefixEnd(i); next > i; next = f.typePrefixEnd(i) {
		i = next
	}
	switch c := f.char(i); {
	case f.Is(i, "import") && f.char(i+1) == '(':
		i = f.Next(i + 1)
	case f.closes(i) || f.Kind(i) == Punct && c != '(' && c != '[' && c != '{':
		return i
	default:
		i = f.Next(i)
	}
	for {
		switch {
		case f.char(i) == '.' && f.Kind(i+1) == Name:
			i += 2
		case f.char(i) == '[' && f.sameLine(i):
			i = f.Next(i)
		default:
			end := f.TypeArgumentsEnd(i)
			if end == i || !f.sameLine(i) {
				return i
			}
			i = end
		}
	}
}

// typePrefixEnd steps over one thing that a type must follow, such as "keyof" or "(a: B) =>".
func (f *File) typePrefixEnd(i int) int {
	switch f.Text(i) {
	case "|", "&", "-", "keyof", "typeof", "readonly", "unique", "infer", "new":
		return i + 1
	case "abstract", "asserts":
		if f.Kind(i+1) == Name && f.sameLine(i+1) {
			return i + 1
		}
	case "<":
		return f.TypeArgumentsEnd(i)
	case "(":
		if f.Is(f.Next(i), "=>") && f.opensParameters(i) {
			return f.Next(i) + 1
		}
	}
	return i
}

// opensParameters tells the parameters of a function type from a type in parentheses, which "=>"
// follows too when it is what an arrow function returns.
func (f *File) opensParameters(i int) bool {
	if f.char(i+1) == ')' || f.Is(i+1, "...") {
		return true
	}
	c := f.char(f.Next(i + 1))
	return f.char(i+1) != '(' && (c == ':' || c == ',' || c == '?' || c == ')')
}

package ts

import (
	"strings"
)

// endsOperand reports whether token i completes an operand, so that a "/" after it divides and a "<"
// compares.
func (f *File) endsOperand(i int) bool {
	// "!", "++" and "--" are postfix only where they follow an operand on its line.
	for ; f.char(i) == '!' || f.Is(i, "++") || f.Is(i, "--"); i-- {
		if !f.sameLine(i) {
			return false
		}
	}
	switch f.Kind(i) {
	case Number, String, Regexp, TemplateTail, JSXEnd:
		return true
	case Name:
		return !f.takesOperand(i)
	}
	switch f.char(i) {
	case ']':
		return true
	case ')':
		return !f.opensCondition(f.Match(i))
	case '}':
		return f.opensExpression(f.Match(i))
	}
	return false
}

// takesOperand reports whether the name at i is a keyword that an operand or a statement follows.
func (f *File) takesOperand(i int) bool {
	switch f.Text(i) {
	case "await", "case", "default", "delete", "do", "else", "extends", "in", "instanceof", "new",
		"return", "throw", "typeof", "void", "yield", "break", "continue", "debugger":
		return !f.IsProperty(i)
	case "of":
		return f.sameLine(i) && (f.char(i-1) == ']' || f.char(i-1) == '}' || f.Kind(i-1) == Name && (f.Is(i-1, "of") || !f.takesOperand(i-1)))
	}
	return false
}

// opensCondition reports whether the "(" at i belongs to an if, for, while or with statement.
func (f *File) opensCondition(i int) bool {
	if i--; f.Is(i, "await") {
		return f.Is(i-1, "for")
	}
	return (f.Is(i, "if") || f.Is(i, "for") || f.Is(i, "while") || f.Is(i, "with")) && !f.IsProperty(i)
}

// opensExpression reports whether the "{" at i opens an object literal or the body of a function
// expression, and not a block.
func (f *File) opensExpression(i int) bool {
	if f.char(i-1) == ')' {
		if i = f.Match(i-1) - 1; !f.Is(i, "function") {
			i--
		}
		if !f.Is(i, "function") {
			return false
		}
	}
	switch i--; f.Kind(i) {
	case TemplateHead, TemplateMiddle:
		return true
	case Name:
		return f.Is(i, "return") || f.Is(i, "typeof") || f.Is(i, "in") || f.Is(i, "throw")
	case Punct:
		switch f.Text(i) {
		case ";", "{", "}", ")", "]", ":", ">", "=>":
			return false
		}
		return true
	}
	return false
}

// ExpressionEnd returns the token after the expression that starts at i: a comma, a semicolon, the
// end of the enclosing pair, or the start of the next statement.
func (f *File) ExpressionEnd(i int) int {
	for start, operand := i, false; ; {
		switch c := f.char(i); {
		case c == ',' || c == ';' || f.closes(i) || i > start && f.startsStatement(i, operand):
			return i
		case operand && (f.Is(i, "as") || f.Is(i, "satisfies")):
			i = f.TypeEnd(i + 1)
		case c == '<':
			// Type arguments may hold commas. A comparison has an operand after its ">".
			if end := f.TypeArgumentsEnd(i); end > i && IsTypeScript(f.Name) && (!operand || !f.startsComparand(end)) {
				i = end
			} else {
				i, operand = i+1, false
			}
		case c == '!' || f.Is(i, "++") || f.Is(i, "--"):
			i++
		default:
			i = f.Next(i)
			operand = f.char(i-1) == '}' || f.char(i-1) == ')' || f.endsOperand(i-1)
		}
	}
}

// startsComparand reports whether token i, after a ">", makes that a comparison.
func (f *File) startsComparand(i int) bool {
	switch f.Text(i) {
	case "extends", "implements", "as", "satisfies":
		return false
	case "-", "+", "!", "~":
		return f.sameLine(i)
	}
	kind := f.Kind(i)
	return f.sameLine(i) && kind != Punct && kind != TemplateHead && !strings.HasPrefix(f.Text(i), "`")
}

// startsStatement reports whether token i cannot continue the expression before it.
func (f *File) startsStatement(i int, afterOperand bool) bool {
	t := f.Tokens[i]
	if t.Kind == Name && f.Text(i) == "export" && !f.IsProperty(i) {
		return true
	}
	afterBrace := f.char(i-1) == '}'
	if !afterOperand || !t.Newline && !afterBrace {
		return false
	}
	switch t.Kind {
	case Name:
		switch f.Text(i) {
		case "in", "instanceof", "extends", "implements":
			return f.char(i+1) == ':' || f.char(i+1) == '='
		case "as", "satisfies":
			return t.Newline
		}
		return true
	case Punct:
		if afterBrace && f.Is(f.Match(i-1)-1, "=>") {
			return t.char != ':'
		}
		return t.Newline && (t.char == '@' || t.char == '!' || t.char == '~' || f.Is(i, "++") || f.Is(i, "--"))
	}
	return t.Newline
}

// List splits what the bracket at open holds, such as a call's arguments, at its commas.
func (f *File) List(open int) []Span {
	var items []Span
	for i, last := open+1, f.Match(open); i < last; i++ {
		start := i
		for i < last && f.char(i) != ',' {
			i = max(f.ExpressionEnd(i), f.Next(i))
		}
		items = append(items, Span{start, min(i, last)})
	}
	return items
}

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

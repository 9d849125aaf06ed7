package typecheck

import "github.com/dshlock/dshlock/audit/internal/ts"

// withoutBodies empties the functions whose result type is written, since no
// type that a caller sees can depend on their bodies. A body that imports
// something stays: the module may add to other modules' types.
func withoutBodies(name string, text []byte) []byte {
	if !ts.IsTypeScript(name) {
		return text
	}
	f, err := ts.Tokenize(name, text)
	if err != nil {
		return text // the compiler says what is wrong with it
	}
	defer f.Release()
	var out []byte
	done := 0
	for i := 0; i < len(f.Tokens); i++ {
		if !f.Is(i, ")") || !f.Is(i+1, ":") || f.Is(i+2, "{") {
			continue
		}
		open := f.TypeEnd(i + 2)
		if !f.Is(open, "{") || f.Tokens[open].Newline || imports(f, open) {
			continue
		}
		i = f.Match(open)
		out, done = append(out, text[done:f.Tokens[open].End]...), int(f.Tokens[i].Start)
	}
	return append(out, text[done:]...)
}

// imports reports whether a block has an import(…).
func imports(f *ts.File, open int) bool {
	for i, end := open, f.Match(open); i < end; i++ {
		if f.Is(i, "import") && f.Is(i+1, "(") {
			return true
		}
	}
	return false
}

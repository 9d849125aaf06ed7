package harness

import "github.com/dshlock/dshlock/audit/internal/ts"

// constant returns the service that a string constant of the file names, if there is such a constant.
func (b *blob) constant(name, typ string) []ts.Decl {
	for i := 0; b.module != nil && i < len(b.module.Decls); i++ {
		if d := &b.module.Decls[i]; d.Name == name && d.Value != nil && d.Value.Kind == ts.StringValue {
			return []ts.Decl{{Kind: ts.Property, Name: d.Value.Text, Line: d.Line, Type: typ}}
		}
	}
	return nil
}

// typeOfArgument returns the type of the argument at token i, where the source writes one: the
// argument is "new T(…)", "… as T" or "… satisfies T", or the name of the nearest constant above that has a type or is set so.
func typeOfArgument(f *ts.File, i int) string {
	if f.Kind(i) == ts.Name && (f.Is(i+1, ")") || f.Is(i+1, ",")) {
		name := f.Text(i)
		for i--; !f.Is(i, name) || !f.Is(i-1, "const"); i-- {
			if i < 0 {
				return ""
			}
		}
		if f.Is(i+1, ":") {
			return f.Format(i+2, f.TypeEnd(i+2))
		}
		i += 2
	}
	if next := f.Next(i); (f.Is(next, "as") || f.Is(next, "satisfies")) && !f.Is(next+1, "const") && !f.Is(next+1, "unknown") {
		return f.Format(next+1, f.TypeEnd(next+1))
	}
	if f.Is(i, "new") && f.Is(i+2, "(") && !f.Is(f.Next(i+2), ".") {
		return f.Value(i + 1)
	}
	return ""
}

// classAround returns the name of the top-level class that a line is in, or "".
func (b *blob) classAround(line int) (name string) {
	for i := 0; b.module != nil && i < len(b.module.Decls) && b.module.Decls[i].Line <= line; i++ {
		if name = ""; b.module.Decls[i].Kind == ts.Class {
			name = b.module.Decls[i].Name
		}
	}
	return name
}

package harness

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// readCalls finds what a file's declarations leave out: its tags, the modules that it imports as
// it runs, the services that it provides or waits for, and what it registers.
func (b *blob) readCalls(f *ts.File, text []byte, index *fileIndex) {
	for i := range f.Tokens {
		switch token := &f.Tokens[i]; {
		case token.Kind == ts.String && ts.IsTag(strings.Trim(f.Text(i), "'\"`")):
			index.spelled = append(index.spelled, f.Value(i))
		case token.Kind != ts.Name || token.End-token.Start < int32(len("super")):
		case f.Is(i, "import") && isStringArgument(f, i+2, "("):
			index.imports = append(index.imports, f.Value(i+2))
		case f.Is(i, "provide") && isStringArgument(f, i+2, "(") && (isContextName(f.Text(i-2)) || f.Is(i-2, "reflect")):
			b.provided = append(b.provided, ts.Decl{Kind: ts.Property, Name: f.Value(i + 2), Line: f.Line(i + 2), Type: typeOfArgument(f, i+4)})
		case f.Is(i, "provide") && f.Is(i+1, "(") && f.Kind(i+2) == ts.Name && f.Is(i+3, ","):
			b.provided = append(b.provided, b.constant(f.Text(i+2), typeOfArgument(f, i+4))...)
		case f.Is(i, "super") && f.Is(i+1, "(") && isContextName(f.Text(i+2)) && isStringArgument(f, i+4, ","):
			b.provided = append(b.provided, ts.Decl{Kind: ts.Property, Name: f.Value(i + 4), Line: f.Line(i + 4), Type: b.classAround(f.Line(i + 4))})
		case f.Is(i, "inject") && (f.Is(i-1, "static") || f.Is(i-2, "static")):
			if span, ok := initializerAt(f, i); ok {
				b.injects = append(b.injects, ts.Decl{Line: f.Line(i), Value: new(f.ValueOf(span))})
			}
		case !f.Is(i, "register"):
		case f.Is(i-2, "slots"):
			b.fills = append(b.fills, readFill(f, f.TypeArgumentsEnd(i+1))...)
		case f.Is(i-4, "ctx"):
			if match := registration.FindSubmatch(text[bytes.LastIndexByte(text[:token.Start], '\n')+1:]); match != nil {
				index.registered = append(index.registered, string(match[1])+" '"+string(match[2])+"'")
			}
		}
	}
	slices.Sort(index.spelled)
	index.spelled = slices.Compact(index.spelled)
}

// registration matches a line that registers a name under no condition: in a function's own body, or as a step of an effect.
var registration = regexp.MustCompile(`^(?:  |\t|(?:    |\t\t)yield )ctx\.(command|tool)s\.register\((?:defineTool\()?\{[^{}]*?\bname: ["']([\w-]+)["']`)

// isStringArgument reports whether token i is a whole argument that is a string, and follows the punctuation before.
func isStringArgument(f *ts.File, i int, before string) bool {
	return f.Is(i-1, before) && f.Kind(i) == ts.String && (f.Is(i+1, ")") || f.Is(i+1, ","))
}

// initializerAt returns what the variable or the property that token i names is set to.
func initializerAt(f *ts.File, i int) (ts.Span, bool) {
	if i++; f.Is(i, ":") {
		i = f.TypeEnd(i + 1)
	}
	if !f.Is(i, "=") {
		return ts.Span{}, false
	}
	return ts.Span{Start: i + 1, End: f.ExpressionEnd(i + 1)}, true
}

func isContextName(name string) bool {
	return name == "ctx" || strings.HasSuffix(name, "Ctx") || strings.HasSuffix(name, "ontext")
}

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

// readFill reads the options of the call slots.register(…) whose bracket is open.
func readFill(f *ts.File, open int) []ts.Decl {
	if !f.Is(open, "(") || !f.Is(open+1, "{") {
		return nil
	}
	options := f.ValueOf(ts.Span{Start: open + 1, End: f.Next(open + 1)})
	name, _ := argument(options, "name")
	if name.Kind != ts.StringValue {
		return nil
	}
	return []ts.Decl{{Kind: ts.Property, Name: name.Text, Line: f.Line(open), Value: &options}}
}

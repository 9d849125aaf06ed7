package harness

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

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

// A Fill is a place where the Harness fills a slot itself, at the default priority.
type Fill struct {
	At      textfile.Place
	Package *Package

	options ts.Value
}

// Option returns an option of the registration, such as its "key", if it is a string.
func (f Fill) Option(name string) (string, bool) {
	value, _ := argument(f.options, name)
	return value.Text, value.Kind == ts.StringValue
}

// Fills returns where the commit registers something in a slot with no priority.
func (s *Surface) Fills(slot string) (fills []Fill) {
	for _, f := range s.whole().files {
		for i := 0; f.module != nil && i < len(f.blob.fills); i++ {
			d := f.decl(&f.blob.fills[i])
			if _, priority := argument(*d.Value, "priority"); d.Name == slot && priority.Absent() {
				fills = append(fills, Fill{d.Place(), s.PackageOf(f.path), s.Value(d)})
			}
		}
	}
	return fills
}

// PackageOf returns the innermost package whose folder holds a file, or nil.
func (s *Surface) PackageOf(file string) (found *Package) {
	for _, p := range s.packages {
		if strings.HasPrefix(file, p.Dir+"/") && (found == nil || len(p.Dir) > len(found.Dir)) {
			found = p
		}
	}
	return found
}

// SlotKind returns the declaration of a slot's "kind", and the string that it is, such as "keyed".
// The string is empty where the source does not show one.
func (s *Surface) SlotKind(slot Symbol) (Decl, string) {
	if len(slot.Decls) == 0 {
		return Decl{}, ""
	}
	in := slot.Decls[0]
	if kind := in.Held().Members().Get("kind"); kind != nil && kind.Type().Literal {
		return in, kind.Type().Value
	}
	return in, ""
}

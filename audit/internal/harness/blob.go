package harness

import (
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/packed"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/memo"
)

// A blobKey names a file's content and the extension that says how to read it.
type blobKey struct {
	id  git.ID
	ext string
}

func keyFor(name string, id git.ID) blobKey {
	if ts.IsDeclarations(name) {
		return blobKey{id, ".d.ts"}
	}
	return blobKey{id, path.Ext(name)}
}

// A blob is what a source file says, wherever it lies.
type blob struct {
	module   *ts.Module
	provided []ts.Decl // the services that it registers at run time
	// fills are the slots that it fills, each with its options as the value.
	fills []ts.Decl
	// deprecated has the name and line of what it marks "@deprecated", with the note as the value.
	deprecated []ts.Decl

	names memo.Map[*ts.Module, *names] `packed:"-"`
}

// A fileIndex is what is asked of every file, and so is kept apart from its declarations.
type fileIndex struct {
	// imports are the modules that it imports, in any way.
	imports []string
	// reexported are those of them from which it exports something.
	reexported []string
	// shared is set if it adds to the tables that the whole workspace shares.
	shared  bool
	spelled []string // its strings that have the form of a tag; see [ts.IsTag]
	// bases are the names of the types that its classes and interfaces extend or implement.
	bases []string
	// fault says why the text cannot be parsed.
	fault     string
	faultLine int
}

// A parsedFile is a source file in the form in which it is held, and cached. Few
// files are asked for their declarations, and packed ones take a tenth of the memory.
type parsedFile struct {
	fileIndex
	packed string

	once     sync.Once `packed:"-"`
	unpacked *blob     `packed:"-"`
}

func (p *parsedFile) blob() *blob {
	p.once.Do(func() {
		if p.unpacked == nil {
			p.unpacked = new(blob)
			packed.Decode(p.packed, p.unpacked) // this build packed it
		}
	})
	return p.unpacked
}

// parse reads a source file. Unless its declarations are wanted, it keeps them only packed.
func parse(name string, data []byte, wanted bool) *parsedFile {
	b, index := parseBlob(name, data)
	p := &parsedFile{fileIndex: index, packed: packed.Encode(b)}
	if wanted || index.shared {
		p.unpacked = b
	}
	return p
}

func parseBlob(name string, data []byte) (b *blob, index fileIndex) {
	b = &blob{}
	text, err := textfile.Decode(data)
	var tokens *ts.File
	if err == nil {
		tokens, err = ts.Tokenize(name, text)
	}
	if err == nil {
		defer tokens.Release()
		if b.module, err = tokens.Module(); err == nil && !ts.IsDeclarations(name) {
			defer prune(b.module)
		}
		b.readCalls(tokens, &index)
		b.deprecated = readDeprecated(tokens, text)
	}
	if placed, ok := errors.AsType[*textfile.Error](err); ok {
		index.fault, index.faultLine = placed.Err.Error(), placed.Line
	} else if err != nil {
		index.fault = err.Error()
	} else {
		index.describe(b)
	}
	return b, index
}

func (index *fileIndex) describe(b *blob) {
	for _, imp := range b.module.Imports {
		index.imports = append(index.imports, imp.From)
		if imp.Reexport || slices.ContainsFunc(imp.Names, func(name ts.Binding) bool {
			return slices.ContainsFunc(b.module.Exports, func(listed ts.Binding) bool { return listed.Name == name.As })
		}) {
			index.reexported = append(index.reexported, imp.From)
		}
	}
	for _, d := range b.module.Decls {
		index.bases = append(index.bases, basesOf(&d)...)
	}
	index.shared = len(b.provided)+len(b.fills) > 0 || slices.ContainsFunc(b.module.Decls, isShared)
}

// prune drops what no dependent can reach: the functions that a module keeps to itself, and all but
// the names of private members.
func prune(m *ts.Module) {
	listed := make(map[string]bool, len(m.Exports))
	for _, b := range m.Exports {
		listed[b.Name] = true
	}
	m.Decls = slices.Clone(slices.DeleteFunc(m.Decls, func(d ts.Decl) bool {
		return d.Kind == ts.Function && !d.Has(ts.Exported) && !listed[d.Name]
	}))
	for _, d := range m.Decls {
		for i, member := range d.Members {
			if member.Has(ts.Private) {
				d.Members[i] = ts.Decl{Kind: member.Kind, Flags: member.Flags &^ ts.Callable, Name: member.Name, Line: member.Line}
			}
		}
	}
}

// readCalls finds tags, slots.register(…), import('module'), ctx.provide('service') and super(ctx, 'service').
func (b *blob) readCalls(f *ts.File, index *fileIndex) {
	for i := range f.Tokens {
		token := &f.Tokens[i]
		if token.Kind != ts.String && token.Kind != ts.Name {
			continue
		}
		if token.Kind == ts.String && ts.IsTag(strings.Trim(f.Text(i), "'\"`")) {
			index.spelled = append(index.spelled, f.Value(i))
		}
		if token.Kind == ts.Name && f.Is(i-2, "provide") && f.Is(i-1, "(") && f.Is(i+1, ",") {
			b.provided = append(b.provided, b.constant(f.Text(i), typeOfArgument(f, i+2))...)
		}
		if token.Kind == ts.Name && f.Is(i, "slots") && f.Is(i+2, "register") {
			b.fills = append(b.fills, readFill(f, f.TypeArgumentsEnd(i+3))...)
		}
		if token.Kind != ts.String || !f.Is(i+1, ")") && !f.Is(i+1, ",") {
			continue
		}
		switch {
		case f.Is(i-1, "(") && f.Is(i-2, "import"):
			index.imports = append(index.imports, f.Value(i))
		case f.Is(i-1, "(") && f.Is(i-2, "provide") && i >= 4 && (isContextName(f.Text(i-4)) || f.Is(i-4, "reflect")):
			b.provided = append(b.provided, ts.Decl{Kind: ts.Property, Name: f.Value(i), Line: f.Line(i), Type: typeOfArgument(f, i+2)})
		case f.Is(i-1, ",") && f.Is(i-3, "(") && f.Is(i-4, "super") && isContextName(f.Text(i-2)):
			b.provided = append(b.provided, ts.Decl{Kind: ts.Property, Name: f.Value(i), Line: f.Line(i), Type: b.classAround(f.Line(i))})
		}
	}
	slices.Sort(index.spelled)
	index.spelled = slices.Compact(index.spelled)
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

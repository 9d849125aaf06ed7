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

// A gist is what is asked of every file, and so is kept apart from its declarations.
type gist struct {
	// imports are the modules that it imports, in any way.
	imports []string
	// passes are those of them from which it exports something.
	passes []string
	// notable is set if it adds to the tables of the whole workspace.
	notable bool
	tags    []string // see [ts.File.Tags]
	spelled []string // its strings that have the form of a tag
	// bases are the names of the types that its classes and interfaces extend or implement.
	bases []string
	// fault says why the text cannot be parsed.
	fault     string
	faultLine int
}

// A parsed is a source file in the form in which it is held, and cached. Few
// files are asked for their declarations, and packed ones take a tenth of the memory.
type parsed struct {
	gist
	packed string
	// err says why the repository cannot give the text.
	err error `packed:"-"`

	once     sync.Once `packed:"-"`
	unpacked *blob     `packed:"-"`
}

func (p *parsed) blob() *blob {
	p.once.Do(func() {
		if p.unpacked == nil {
			p.unpacked = new(blob)
			packed.Decode(p.packed, p.unpacked) // this build packed it
		}
	})
	return p.unpacked
}

// parse reads a source file. Unless its declarations are wanted, it keeps them only packed.
func parse(name string, data []byte, wanted bool) *parsed {
	b, g := parseBlob(name, data)
	p := &parsed{gist: g, packed: packed.Encode(b)}
	if wanted || g.notable {
		p.unpacked = b
	}
	return p
}

func parseBlob(name string, data []byte) (b *blob, g gist) {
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
		b.readCalls(tokens, &g)
		g.tags, b.deprecated = tokens.Tags(), readDeprecated(tokens, text)
	}
	if placed, ok := errors.AsType[*textfile.Error](err); ok {
		g.fault, g.faultLine = placed.Err.Error(), placed.Line
	} else if err != nil {
		g.fault = err.Error()
	} else {
		g.describe(b)
	}
	return b, g
}

func (g *gist) describe(b *blob) {
	for _, imp := range b.module.Imports {
		g.imports = append(g.imports, imp.From)
		if imp.Reexport || slices.ContainsFunc(imp.Names, func(name ts.Binding) bool {
			return slices.ContainsFunc(b.module.Exports, func(listed ts.Binding) bool { return listed.Name == name.As })
		}) {
			g.passes = append(g.passes, imp.From)
		}
	}
	for _, d := range b.module.Decls {
		g.bases = append(g.bases, basesOf(&d)...)
	}
	g.notable = len(b.provided)+len(b.fills) > 0 || slices.ContainsFunc(b.module.Decls, isLandmark)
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
func (b *blob) readCalls(f *ts.File, g *gist) {
	for i := range f.Tokens {
		token := &f.Tokens[i]
		if token.Kind != ts.String && token.Kind != ts.Name {
			continue
		}
		if token.Kind == ts.String && ts.IsTag(strings.Trim(f.Text(i), "'\"`")) {
			g.spelled = append(g.spelled, f.Value(i))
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
			g.imports = append(g.imports, f.Value(i))
		case f.Is(i-1, "(") && f.Is(i-2, "provide") && i >= 4 && (isContextName(f.Text(i-4)) || f.Is(i-4, "reflect")):
			b.provided = append(b.provided, ts.Decl{Kind: ts.Property, Name: f.Value(i), Line: f.Line(i), Type: typeOfArgument(f, i+2)})
		case f.Is(i-1, ",") && f.Is(i-3, "(") && f.Is(i-4, "super") && isContextName(f.Text(i-2)):
			b.provided = append(b.provided, ts.Decl{Kind: ts.Property, Name: f.Value(i), Line: f.Line(i), Type: b.classAround(f.Line(i))})
		}
	}
	slices.Sort(g.spelled)
	g.spelled = slices.Compact(g.spelled)
}

func isContextName(name string) bool {
	return name == "ctx" || strings.HasSuffix(name, "Ctx") || strings.HasSuffix(name, "ontext")
}

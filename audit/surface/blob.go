package surface

import (
	"errors"
	"path"
	"slices"

	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/textfile"
)

// A blobKey names a file's content and the extension that says how to read it.
type blobKey struct {
	id  source.ID
	ext string
}

func keyFor(name string, id source.ID) blobKey {
	if tsread.IsDeclarations(name) {
		return blobKey{id, ".d.ts"}
	}
	return blobKey{id, path.Ext(name)}
}

// A blob is what a source file says, wherever it lies.
type blob struct {
	module   *tsread.Module
	dynamic  []string      // the modules of import('…')
	provided []tsread.Decl // the services that it registers at run time
	// fault says why the text cannot be parsed.
	fault     string
	faultLine int
	// err says why the repository cannot give the text.
	err error

	names memo[*tsread.Module, *names]
}

func parseBlob(name string, data []byte) *blob {
	b := &blob{}
	text, err := textfile.Decode(data)
	var tokens *tsread.File
	if err == nil {
		tokens, err = tsread.Tokenize(name, text)
	}
	if err == nil {
		defer tokens.Release()
		if b.module, err = tokens.Module(); err == nil && !tsread.IsDeclarations(name) {
			prune(b.module)
		}
		b.readCalls(tokens)
	}
	if placed, ok := errors.AsType[*textfile.Error](err); ok {
		b.fault, b.faultLine = placed.Err.Error(), placed.Line
	} else if err != nil {
		b.fault = err.Error()
	}
	return b
}

// prune drops what no dependent can reach: the functions that a module keeps to itself, and all but
// the names of private members.
func prune(m *tsread.Module) {
	listed := make(map[string]bool, len(m.Exports))
	for _, b := range m.Exports {
		listed[b.Name] = true
	}
	m.Decls = slices.Clone(slices.DeleteFunc(m.Decls, func(d tsread.Decl) bool {
		return d.Kind == tsread.Function && !d.Has(tsread.Exported) && !listed[d.Name]
	}))
	for _, d := range m.Decls {
		for i, member := range d.Members {
			if member.Has(tsread.Private) {
				d.Members[i] = tsread.Decl{Kind: member.Kind, Flags: member.Flags &^ tsread.Callable, Name: member.Name, Line: member.Line}
			}
		}
	}
}

// readCalls finds import('module'), ctx.provide('service') and super(ctx, 'service').
func (b *blob) readCalls(f *tsread.File) {
	for i, token := range f.Tokens {
		if token.Kind != tsread.String || !f.Is(i+1, ")") && !f.Is(i+1, ",") {
			continue
		}
		switch {
		case f.Is(i-1, "(") && f.Is(i-2, "import"):
			b.dynamic = append(b.dynamic, f.Value(i))
		case f.Is(i-1, "(") && f.Is(i-2, "provide") && (f.Is(i-4, "ctx") || f.Is(i-4, "reflect")),
			f.Is(i-1, ",") && f.Is(i-2, "ctx") && f.Is(i-4, "super"):
			b.provided = append(b.provided, tsread.Decl{Kind: tsread.Property, Name: f.Value(i), Line: f.Line(i)})
		}
	}
	slices.Sort(b.dynamic)
	b.dynamic = slices.Compact(b.dynamic)
}

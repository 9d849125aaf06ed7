package harness

import (
	"errors"
	"path"
	"slices"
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
	// injects has the line and the value of each "static inject" of its classes.
	injects []ts.Decl

	names memo.Map[*ts.Module, *ts.Names] `packed:"-"`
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
	// registered names the commands and tools that it registers under no condition, as in "tool 'bash'".
	registered []string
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
		b.readCalls(tokens, text, &index)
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

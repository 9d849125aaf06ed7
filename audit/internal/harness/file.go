package harness

import (
	"path"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/lock/files/textfile"
	"github.com/dshlock/dshlock/lock/git"
)

// A file is a blob at a path of one commit.
type file struct {
	scope
	path string
	key  blobKey
	blob *blob
	// doubt says why the file cannot be read. It then has no module.
	doubt string

	mu       sync.Mutex
	resolved map[string]link // by specifier

	importsOnce sync.Once
	imports     []link
}

// A link is where an import leads: to a source file, or else nowhere for a reason.
type link struct {
	path     string
	doubt    string
	relative bool
}

func (s *Surface) file(name string) *file {
	return s.files.get(name, func() *file {
		f := &file{path: name}
		f.file = f
		switch err := s.load(f); {
		case err != nil:
			f.doubt = err.Error()
		case f.blob.fault != "":
			f.doubt = textfile.Place{File: name, Line: f.blob.faultLine}.String() + ": " + f.blob.fault
		default:
			f.module, f.resolved = f.blob.module, make(map[string]link, len(f.blob.module.Imports))
		}
		return f
	})
}

func (s *Surface) load(f *file) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	id, ok := s.saved.files[f.path]
	if !ok {
		entry, err := s.Commit.Entry(f.path)
		if err != nil {
			return err
		}
		id = entry.ID
	}
	f.key = keyFor(f.path, id)
	read := func() *blob {
		data, err := s.Commit.ReadEntry(f.path, git.Entry{ID: id})
		if err != nil {
			return &blob{err: err}
		}
		return parseBlob(f.path, data)
	}
	b := s.reader.blobs.get(f.key, func() *blob {
		if b := s.reader.restoreBlob(f.key); b != nil {
			return b
		}
		return read()
	})
	if b.err != nil {
		b = read() // the error may be of another path, commit or repository
	}
	if b.err == nil {
		f.blob = b
	}
	return b.err
}

// FileID returns the id of a file's content, or the zero id if the commit has no such file.
func (s *Surface) FileID(name string) git.ID {
	if id, ok := s.saved.files[name]; ok {
		return id
	}
	entry, _ := s.Commit.Entry(name)
	return entry.ID
}

// follow resolves an import written in f.
func (s *Surface) follow(f *file, specifier string) link {
	f.mu.Lock()
	defer f.mu.Unlock()
	l, ok := f.resolved[specifier]
	if !ok {
		l = s.findLink(f, specifier)
		f.resolved[specifier] = l
	}
	return l
}

func (s *Surface) findLink(f *file, specifier string) link {
	if !strings.HasPrefix(specifier, ".") {
		if p, _ := s.Package(specifier); p == nil {
			return link{doubt: specifier + " is outside the workspace"}
		}
		entry := s.Entry(specifier)
		if entry.Absent() {
			entry.Reason = f.path + " imports " + specifier + ", which its package does not export"
		}
		return link{path: entry.File, doubt: entry.Reason}
	}
	name := path.Join(path.Dir(f.path), specifier)
	switch found, err := s.findFile(name); {
	case err != nil:
		return link{doubt: err.Error(), relative: true}
	case found == "" || !ts.IsCode(found):
		return link{doubt: f.path + " imports " + specifier + ", which has no source code in the repository"}
	default:
		return link{path: found, relative: true}
	}
}

// links returns where the imports of f lead.
func (s *Surface) links(f *file) []link {
	f.importsOnce.Do(func() {
		if f.module == nil {
			return
		}
		add := func(specifier string) {
			if l := s.follow(f, specifier); l.path != "" || l.relative {
				f.imports = append(f.imports, l)
			}
		}
		for _, imp := range f.module.Imports {
			add(imp.From)
		}
		for _, specifier := range f.blob.dynamic {
			add(specifier)
		}
	})
	return f.imports
}

package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/memo"
)

// A file is a blob at a path of one commit.
type file struct {
	// scope and blob are set once the file is opened, and not only skimmed.
	scope
	blob   *blob
	opened sync.Once

	path   string
	key    blobKey
	parsed *parsed
	// universe holds the types of its commit.
	universe *types.Universe
	// doubt says why the file cannot be read. It then has no module.
	doubt string

	resolved memo.Map[string, link] // by specifier

	importsOnce sync.Once
	imports     []link
}

// A link is where an import leads: to a source file, or else nowhere for a reason.
type link struct {
	path     string
	doubt    string
	relative bool
}

// file returns a source file with its declarations.
func (s *Surface) file(name string) *file {
	f := s.read(name, true)
	f.opened.Do(func() {
		if f.doubt == "" {
			f.blob = f.parsed.blob()
			f.module = f.blob.module
		}
	})
	return f
}

// skim returns a source file of which only the gist is needed.
func (s *Surface) skim(name string) *file { return s.read(name, false) }

func (s *Surface) read(name string, wanted bool) *file {
	return s.files.Get(name, func() *file {
		f := &file{path: name, universe: s.universe}
		f.file = f
		if err := s.load(f, wanted); err != nil {
			f.doubt = err.Error()
			s.lack(err)
		} else if f.parsed.fault != "" {
			f.doubt = textfile.Place{File: name, Line: f.parsed.faultLine}.String() + ": " + f.parsed.fault
		}
		return f
	})
}

func (s *Surface) load(f *file, wanted bool) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	id, err := s.fileID(f.path)
	if err != nil {
		return err
	}
	f.key = keyFor(f.path, id)
	read := func() *parsed {
		data, err := s.Commit.ReadEntry(f.path, git.Entry{ID: id})
		if err != nil {
			return &parsed{err: err}
		}
		return parse(f.path, data, wanted)
	}
	p := s.reader.blobs.Get(f.key, func() *parsed {
		if p := s.reader.restoreBlob(f.key); p != nil {
			return p
		}
		return read()
	})
	if p.err != nil {
		p = read() // the error may be of another path, commit or repository
	}
	if p.err == nil {
		f.parsed = p
	}
	return p.err
}

// lack notes an error of the repository's, unless it only says that the commit has no such file.
func (s *Surface) lack(err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		s.lacking.Store(true)
	}
}

// FileID returns the id of a file's content, or the zero id if the commit has no such file.
func (s *Surface) FileID(name string) git.ID {
	id, _ := s.fileID(name)
	return id
}

func (s *Surface) fileID(name string) (git.ID, error) {
	if f, ok := s.saved.files[name]; ok {
		return f.id, nil
	}
	entry, err := s.Commit.Entry(name)
	return entry.ID, err
}

// follow resolves an import written in f.
func (s *Surface) follow(f *file, specifier string) link {
	return f.resolved.Get(specifier, func() link { return s.findLink(f, specifier) })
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
		s.lack(err)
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
		for i := 0; f.doubt == "" && i < len(f.parsed.imports); i++ {
			if l := s.findLink(f, f.parsed.imports[i]); l.path != "" || l.relative {
				f.imports = append(f.imports, l)
			}
		}
	})
	return f.imports
}

// findFile returns the file that the compiler reads for an import of name, or "" if there is none.
func (s *Surface) findFile(name string) (string, error) {
	if _, ok := s.saved.files[name]; ok && ts.IsWritten(name) {
		return name, nil
	}
	for _, candidate := range ts.Candidates(name) {
		entry, err := s.Commit.Entry(candidate)
		switch {
		case err == nil && entry.Mode.IsRegular():
			return candidate, nil
		case err == nil && ts.IsCode(candidate):
			return "", fmt.Errorf("%s is not a regular file", candidate)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return "", err
		}
	}
	return "", nil
}

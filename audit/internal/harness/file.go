package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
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
	// scope and blob are set by [Surface.file], and not by [Surface.indexed].
	scope
	blob   *blob
	opened sync.Once

	path   string
	key    blobKey
	parsed *parsedFile
	// universe holds the types of its commit.
	universe *types.Universe
	// doubt says why the file cannot be read. It then has no module.
	doubt string

	resolved memo.Map[string, link] // by specifier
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

// indexed returns a source file of which only the [fileIndex] is needed.
func (s *Surface) indexed(name string) *file { return s.read(name, false) }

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
	id, err := s.fileID(f.path)
	if err = cmp.Or(s.ctx.Err(), err); err != nil {
		return err
	}
	f.key = keyFor(f.path, id)
	read := func() (*parsedFile, error) {
		if p := s.reader.restoreBlob(f.key); p != nil {
			return p, nil
		}
		data, err := s.Commit.ReadEntry(f.path, git.Entry{ID: id})
		if err != nil {
			return nil, err
		}
		return parse(f.path, data, wanted), nil
	}
	if f.parsed, err = s.reader.blobs.Try(f.key, read); err != nil {
		f.parsed, err = read() // the error may be of another path, commit or repository
	}
	return err
}

// tokenize reads a file again, for what its declarations leave out. It returns nil if it cannot.
func (s *Surface) tokenize(name string) (*ts.File, []byte) {
	text, err := s.Commit.ReadText(name)
	if err != nil {
		s.incomplete.Store(true)
		return nil, nil
	}
	tokens, _ := ts.Tokenize(name, text)
	return tokens, text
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
	return Cached(s, "links "+f.path, func() (links []link) {
		for i := 0; f.doubt == "" && i < len(f.parsed.imports); i++ {
			if l := s.findLink(f, f.parsed.imports[i]); l.path != "" || l.relative {
				links = append(links, l)
			}
		}
		return links
	})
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

// Modules returns what each of those source files declares and imports. It is nil for one that cannot be read.
func (s *Surface) Modules(files []string) []*ts.Module {
	return inParallel(files, func(name string) *ts.Module { return s.file(name).module })
}

// DeclAt returns the declaration that starts on a line, or has a member that does, so that the names
// written there can be resolved.
func (s *Surface) DeclAt(at textfile.Place) (Decl, bool) {
	return declAt(&s.file(at.File).scope, at.Line)
}

func declAt(sc *scope, line int) (Decl, bool) {
	for i := 0; sc.module != nil && i < len(sc.module.Decls); i++ {
		d := sc.decl(&sc.module.Decls[i])
		if d.Body != nil {
			if inner, ok := declAt(inside(d), line); ok {
				return inner, true
			}
		}
		if d.Line == line || slices.ContainsFunc(d.Members, func(m ts.Decl) bool { return m.Line == line }) {
			return d, true
		}
	}
	return Decl{}, false
}

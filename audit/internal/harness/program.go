package harness

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/progress"
)

// A program is the files that the entry points of some packages reach, and their augmentations.
type program struct {
	sources []sourceFile // in order of path
	files   []*file      // the notable ones
	// augments holds the declarations of "declare module" and "declare global" blocks, by what they merge with.
	augments map[target][]Decl
	// added holds, by file, the exports that only augmentations give it.
	added map[*scope]Table
	// doubt says why augmentations may be missing.
	doubt string
}

// A target is a name in a file of the commit, in a module outside the workspace, or in "global".
type target struct{ module, name string }

func (s *Surface) newProgram(sources []sourceFile, doubt string) *program {
	p := &program{sources: sources, doubt: doubt, augments: map[target][]Decl{}, added: map[*scope]Table{}}
	var notable []string
	for _, source := range sources {
		if source.notable {
			notable = append(notable, source.path)
		}
	}
	p.files = inParallel(notable, s.file)
	added := map[string]*builder{}
	for _, f := range p.files {
		p.doubt = cmp.Or(p.doubt, f.doubt)
		s.readAugmentations(p, f, added)
	}
	for name, b := range added {
		p.added[&s.file(name).scope] = b.table()
	}
	return p
}

// readWhole reads the program of the whole workspace.
func (s *Surface) readWhole() *program {
	if s.saved.sources != nil {
		return s.newProgram(s.saved.sources, "")
	}
	progress.Stepf(s.ctx, "Reading the sources of %.12s", s.Commit.ID)
	sources, doubt := s.findSources(s.packages, true)
	if doubt == "" {
		s.sources = sources
	}
	return s.newProgram(sources, cmp.Or(s.doubt, doubt))
}

// programOf reads the program of one package, without the others that it imports.
func (s *Surface) programOf(pkg *Package) *program {
	return s.locals.Get(pkg, func() *program { return s.newProgram(s.findSources([]*Package{pkg}, false)) })
}

func (s *Surface) readAugmentations(p *program, f *file, added map[string]*builder) {
	if f.module == nil {
		return
	}
	for i := range f.module.Decls {
		block := &f.module.Decls[i]
		if block.Body == nil || block.Kind == ts.Namespace {
			continue
		}
		sc, module := inside(f.decl(block)), ""
		if block.Kind == ts.AmbientModule {
			module = s.follow(f, block.Name).path
		}
		for j := range block.Body.Decls {
			d := sc.decl(&block.Body.Decls[j])
			at := target{cmp.Or(module, block.Name), d.Name}
			if module != "" {
				if symbol := s.newSearch().export(&s.file(module).scope, d.Name); len(symbol.Decls) > 0 {
					at = target{symbol.Decls[0].File, symbol.Decls[0].Name}
				} else {
					added[module] = cmp.Or(added[module], &builder{})
					added[module].addDecl(d)
				}
			}
			p.augments[at] = append(p.augments[at], d)
		}
	}
}

// onSide reports whether a file is part of the Host's or the Client's program. Every file is on the side "".
func (p *program) onSide(name, side string) bool {
	i, ok := slices.BinarySearchFunc(p.sources, name, func(f sourceFile, name string) int { return strings.Compare(f.path, name) })
	return side == "" || ok && (side == ledger.Host && p.sources[i].host || side == ledger.Client && p.sources[i].client)
}

// Sources returns, in byte order, the source files that the workspace's entry points reach and, if
// one of them cannot be read, the reason.
func (s *Surface) Sources() (files []string, incomplete string) {
	sources := s.saved.sources
	if sources == nil {
		sources, incomplete = s.whole().sources, s.whole().doubt
	}
	files = make([]string, len(sources))
	for i, f := range sources {
		files[i] = f.path
	}
	return files, incomplete
}

// declaredAs returns the top-level declarations that keep accepts, in order of path. It finds
// only landmarks for sure; see [isLandmark].
func (p *program) declaredAs(keep func(*ts.Decl) bool) []Decl {
	var decls []Decl
	for _, f := range p.files {
		for i := 0; f.module != nil && i < len(f.module.Decls); i++ {
			if d := &f.module.Decls[i]; keep(d) {
				decls = append(decls, f.decl(d))
			}
		}
	}
	return decls
}

func isCordis(specifier string) bool { return path.Base(specifier) == "cordis" }

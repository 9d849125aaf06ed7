package surface

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/lock/progress"
)

// A program is the files that the entry points of some packages reach, and their augmentations.
type program struct {
	files []*file // in order of path
	// host has the files that an entry point other than "./client" reaches within its package. client
	// has those that a "./client" entry point reaches in any package.
	host, client map[string]bool
	// augments holds the declarations of "declare module" and "declare global" blocks, by what they merge with.
	augments map[target][]Decl
	// added holds, by file, the exports that only augmentations give it.
	added map[*scope]Table
	// doubt says why augmentations may be missing.
	doubt string
}

// A target is a name in a file of the commit, in a module outside the workspace, or in "global".
type target struct{ module, name string }

func isClientEntry(specifier string) bool {
	_, subpath := SplitSpecifier(specifier)
	return subpath == "./client" || strings.HasPrefix(subpath, "./client/")
}

// readProgram reads the whole workspace, or one package without the others that it imports.
func (s *Surface) readProgram(packages []*Package) *program {
	p := &program{augments: map[target][]Decl{}, added: map[*scope]Table{}}
	whole := len(packages) == len(s.packages)
	if whole {
		progress.Stepf(s.ctx, "Reading the sources of %.12s", s.Commit.ID)
		p.doubt = s.doubt
	}
	var specifiers, hostRoots, clientRoots []string
	for _, pkg := range packages {
		specifiers = append(specifiers, pkg.Specifiers()...)
	}
	for i, entry := range inParallel(specifiers, s.Entry) {
		switch {
		case !entry.Present():
			p.doubt = cmp.Or(p.doubt, entry.Reason)
		case entry.File == "":
		case isClientEntry(specifiers[i]):
			clientRoots = append(clientRoots, entry.File)
		default:
			hostRoots = append(hostRoots, entry.File)
		}
	}
	for name := range s.reach(slices.Concat(hostRoots, clientRoots), whole, inParallel) {
		p.files = append(p.files, s.file(name))
	}
	slices.SortFunc(p.files, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	p.host, p.client = s.reach(hostRoots, false, inTurn), s.reach(clientRoots, whole, inTurn)
	added := map[string]*builder{}
	for _, f := range p.files {
		p.doubt = cmp.Or(p.doubt, f.doubt)
		for _, l := range s.links(f) {
			p.doubt = cmp.Or(p.doubt, l.doubt)
		}
		s.readAugmentations(p, f, added)
	}
	for name, b := range added {
		p.added[&s.file(name).scope] = b.table()
	}
	return p
}

func inTurn(names []string, do func(string) []link) [][]link {
	results := make([][]link, len(names))
	for i, name := range names {
		results[i] = do(name)
	}
	return results
}

// reach returns the roots and the files that they import, from other packages too if across is set.
func (s *Surface) reach(roots []string, across bool, each func([]string, func(string) []link) [][]link) map[string]bool {
	seen := map[string]bool{}
	var next []string
	add := func(name string) {
		if name != "" && !seen[name] {
			seen[name], next = true, append(next, name)
		}
	}
	for _, root := range roots {
		add(root)
	}
	for len(next) > 0 {
		level := each(next, func(name string) []link { return s.links(s.file(name)) })
		next = nil
		for _, links := range level {
			for _, l := range links {
				if l.relative || across {
					add(l.path)
				}
			}
		}
	}
	return seen
}

func (s *Surface) readAugmentations(p *program, f *file, added map[string]*builder) {
	if f.module == nil {
		return
	}
	for i := range f.module.Decls {
		block := &f.module.Decls[i]
		if block.Body == nil || block.Kind == tsread.Namespace {
			continue
		}
		sc, module := inside(f.decl(block)), ""
		if block.Kind == tsread.AmbientModule {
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
	return side == "" || side == ledger.Host && p.host[name] || side == ledger.Client && p.client[name]
}

// Sources returns, in byte order, the source files that the workspace's entry points reach and, if
// one of them cannot be read, the reason.
func (s *Surface) Sources() (files []string, incomplete string) {
	p := s.whole()
	for _, f := range p.files {
		files = append(files, f.path)
	}
	return files, p.doubt
}

// declaredAs returns the top-level declarations that keep accepts, in order of path.
func (p *program) declaredAs(keep func(*tsread.Decl) bool) []Decl {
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

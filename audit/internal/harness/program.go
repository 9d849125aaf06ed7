package harness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/progress"
)

// A program is the files that the entry points of some packages reach, and their augmentations.
type program struct {
	sources []sourceFile // in order of path
	files   []*file      // those that add to the shared tables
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
	var shared []string
	for _, source := range sources {
		if source.shared {
			shared = append(shared, source.path)
		}
	}
	p.files = inParallel(shared, s.file)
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
	return Cached(s, "program "+pkg.Name, func() *program { return s.newProgram(s.findSources([]*Package{pkg}, false)) })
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
	return lists.Map(sources, func(f sourceFile) string { return f.path }), incomplete
}

// declaredAs returns the top-level declarations that keep accepts, in order of path. It finds
// for sure only those that [isShared] accepts.
func (p *program) declaredAs(keep func(*ts.Decl) bool) []Decl {
	return p.collect(func(b *blob) []ts.Decl { return b.module.Decls }, func(d Decl) bool { return keep(d.Decl) })
}

// provided returns the services that the code of one side registers at run time.
func (p *program) provided(side string) []Decl {
	return p.collect(func(b *blob) []ts.Decl { return b.provided }, func(d Decl) bool { return p.onSide(d.File, side) })
}

// collect returns what keep accepts of one list of each file.
func (p *program) collect(list func(*blob) []ts.Decl, keep func(Decl) bool) (decls []Decl) {
	for _, f := range p.files {
		for i := 0; f.module != nil && i < len(list(f.blob)); i++ {
			if d := f.decl(&list(f.blob)[i]); keep(d) {
				decls = append(decls, d)
			}
		}
	}
	return decls
}

// A sourceFile is a file that an entry point reaches.
type sourceFile struct {
	path string
	// host is set if an entry point other than "./client" reaches it within its package, and client if
	// a "./client" entry point reaches it from any package.
	host, client bool
	// shared is set if it adds to the tables of the whole workspace. No other file is decoded for them
	// when the cache is warm.
	shared bool
}

// The declarations that are looked for in every file, since they move between packages.
const (
	recordsName  = "SessionEventMap"
	slotsName    = "SlotMap"
	platformName = "PLATFORM_MODULES"
	formatName   = "SESSION_FORMAT_VERSION"
	bundlesName  = "DEFAULT_PROFILE_BUNDLES"
)

func isDomain(d *ts.Decl) bool {
	return d.Value != nil && d.Value.Kind == ts.CallValue && d.Value.Text == "defineDomain"
}

// isShared reports whether d is an augmentation, a storage domain, or has one of the names above.
func isShared(d ts.Decl) bool {
	switch d.Name {
	case recordsName, slotsName, platformName, formatName, bundlesName:
		return true
	}
	return d.Kind == ts.AmbientModule || d.Kind == ts.Global || isDomain(&d)
}

func isClientEntry(specifier string) bool {
	_, subpath := npm.SplitSpecifier(specifier)
	return subpath == "./client" || strings.HasPrefix(subpath, "./client/")
}

// findSources returns the files that the packages' entry points reach, in other packages too if across
// is set, and why there may be more.
func (s *Surface) findSources(packages []*Package, across bool) (sources []sourceFile, doubt string) {
	var specifiers, hostRoots, clientRoots []string
	for _, pkg := range packages {
		specifiers = append(specifiers, pkg.Specifiers()...)
	}
	for i, entry := range inParallel(specifiers, s.Entry) {
		switch {
		case !entry.Present():
			doubt = cmp.Or(doubt, entry.Reason)
		case isClientEntry(specifiers[i]):
			clientRoots = append(clientRoots, entry.File)
		default:
			hostRoots = append(hostRoots, entry.File)
		}
	}
	all := s.reach(slices.Concat(hostRoots, clientRoots), across)
	host, client := s.reach(hostRoots, false), s.reach(clientRoots, across)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		f := s.indexed(name)
		doubt = cmp.Or(doubt, f.doubt)
		for _, l := range s.links(f) {
			doubt = cmp.Or(doubt, l.doubt)
		}
		sources = append(sources, sourceFile{name, host[name], client[name], f.doubt == "" && f.parsed.shared})
	}
	return sources, doubt
}

// reach returns the roots and the files that they import, from other packages too if across is set.
func (s *Surface) reach(roots []string, across bool) map[string]bool {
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
		level := inParallel(next, func(name string) []link { return s.links(s.indexed(name)) })
		next = nil
		for _, l := range slices.Concat(level...) {
			if l.relative || across {
				add(l.path)
			}
		}
	}
	return seen
}

// Reached returns the packages that some specifiers lead to, directly or not. A file of no package counts for the nil one.
func (s *Surface) Reached(specifiers []string) map[*Package]bool {
	packages := map[*Package]bool{}
	for name := range s.reach(lists.Map(specifiers, func(specifier string) string { return s.Entry(specifier).File }), true) {
		packages[s.PackageOf(name)] = true
	}
	return packages
}

// SourcesWith is [Surface.Sources], less files whose imports and declarations have none of the words.
func (s *Surface) SourcesWith(words ...string) (files []string, incomplete string) {
	files, incomplete = s.Sources()
	return slices.DeleteFunc(files, func(name string) bool {
		f := s.indexed(name)
		return f.doubt != "" || !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(f.parsed.packed, word) })
	}), incomplete
}

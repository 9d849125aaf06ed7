package harness

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// An Entry is what an import specifier leads to. It is absent if the workspace lacks the package, or
// the package the subpath.
type Entry struct {
	Status
	// File is the source of a present entry. It is empty, and Reason says why, for one that only a
	// build makes or that is not code.
	File string
	// Built says that the repository has no source for the entry, so that only a build could make it.
	Built bool
}

// Wildcards maps each wildcard specifier that a package exports, such as "a/src/*", to the paths of
// its source files, such as "packages/a/src/*". A pattern for files that are not code is left out.
func (s *Surface) Wildcards() map[string]string {
	return Remember(s, "wildcards", func() (map[string]string, bool) {
		wildcards := map[string]string{}
		for _, p := range s.packages {
			for _, r := range p.routes {
				if r.implied || !strings.HasPrefix(r.subpath, "./") || strings.Count(r.subpath, "*") != 1 || len(r.targets) == 0 || !mayBeCode(r.targets[0]) {
					continue
				}
				if sources := s.sourcesOf(p, r.targets[0]); len(sources) > 0 && strings.Count(sources[0], "*") == 1 {
					wildcards[p.Name+r.subpath[1:]] = sources[0]
				}
			}
		}
		return wildcards, s.doubt == ""
	})
}

// Entry resolves an import specifier.
func (s *Surface) Entry(specifier string) Entry {
	return s.entries.Get(specifier, func() Entry { return s.findEntry(specifier) })
}

func presentEntry(specifier, file string) Entry {
	entry := Entry{Status: present, File: file, Built: file == ""}
	if file == "" {
		entry.Reason = specifier + " has no source code in the repository"
	}
	return entry
}

func (s *Surface) findEntry(specifier string) Entry {
	if file, ok := s.saved.entries[specifier]; ok {
		return presentEntry(specifier, file)
	}
	p, status := s.Package(specifier)
	if p == nil {
		return Entry{Status: status}
	}
	if p.twin != "" {
		return Entry{Status: unknownf("both %s and %s are named %s", p.Dir, p.twin, p.Name)}
	}
	_, subpath := npm.SplitSpecifier(specifier)
	r, star := p.match(subpath)
	// A listed subpath is there even with no source. One under a wildcard is there if its file is, and
	// gone if the package's folder that would hold it, such as src, is in the repository.
	missing := unknownf("only a build could make %s", specifier)
	switch {
	case len(r.targets) == 0:
		missing = absent
	case !strings.Contains(r.subpath, "*") && !r.implied:
		missing = presentEntry(specifier, "").Status
	}
	for _, target := range r.files(star) {
		for _, name := range s.sourcesOf(p, target) {
			file, err := s.findFile(name)
			switch {
			case err != nil:
				s.lack(err)
				return Entry{Status: Status{Reason: err.Error()}}
			case file != "" && ts.IsCode(file):
				return presentEntry(specifier, file)
			case file != "":
				return presentEntry(specifier, "")
			}
			if top, _, ok := strings.Cut(strings.TrimPrefix(name, p.Dir+"/"), "/"); ok && !missing.Present() && !r.implied {
				if _, err := s.Commit.ReadDir(path.Join(p.Dir, top)); err == nil {
					missing = absent
				}
			}
		}
	}
	return Entry{Status: missing, Built: !missing.Absent()}
}

// sourcesOf returns the paths from which a build may make a package's target, and last the target itself.
func (s *Surface) sourcesOf(p *Package, target string) []string {
	target = path.Clean(target)
	itself := path.Join(p.Dir, target)
	if !fs.ValidPath(target) {
		return nil
	}
	if mayBeCode(target) {
		for _, out := range Cached(s, "outputs "+p.Dir, func() []tsconfig.Output { return s.readOutputs(p) }) {
			if rest, ok := strings.CutPrefix(target, out.To+"/"); ok {
				return []string{path.Join(p.Dir, out.From, rest), itself}
			}
		}
	}
	return []string{itself}
}

// readOutputs returns the folders that the package's tsconfig files name, and then the customary ones.
func (s *Surface) readOutputs(p *Package) []tsconfig.Output {
	var outputs []tsconfig.Output
	entries, _ := s.Commit.ReadDir(p.Dir) // read before, for package.json
	for _, entry := range entries {
		if !entry.Mode.IsRegular() || !strings.HasPrefix(entry.Name, "tsconfig") || path.Ext(entry.Name) != ".json" {
			continue
		}
		named, err := s.reader.outputs.Try(entry.ID, func() ([]tsconfig.Output, error) {
			text, err := s.Commit.ReadText(path.Join(p.Dir, entry.Name))
			return tsconfig.NamedOutputs(entry.Name, text), err
		})
		if err != nil {
			s.incomplete.Store(true)
		}
		outputs = append(outputs, named...)
	}
	slices.SortStableFunc(outputs, func(a, b tsconfig.Output) int { return len(b.To) - len(a.To) })
	return append(outputs, tsconfig.CustomaryOutputs()...)
}

func mayBeCode(target string) bool { return ts.IsCode(target) || path.Ext(target) == "" }

// A route is one subpath of a manifest. It has no targets if it is closed with null.
type route struct {
	subpath string
	targets []string // declaration files first
	implied bool     // by a manifest with no "exports"
}

func routesOf(manifest *jsondoc.Value) []route {
	exports := manifest.Get("exports")
	if exports == nil || exports.Is(jsondoc.Null) {
		main := slices.DeleteFunc([]string{manifest.Get("types").Str(), manifest.Get("typings").Str(), manifest.Get("module").Str(), manifest.Get("main").Str()},
			func(target string) bool { return target == "" })
		return []route{{".", append(main, "index.js"), len(main) == 0}, {"./*", []string{"./*"}, true}}
	}
	members := exports.Members()
	if len(members) == 0 || !strings.HasPrefix(members[0].Key, ".") {
		return []route{{subpath: ".", targets: targetsOf(exports)}}
	}
	return lists.Map(members, func(member *jsondoc.Value) route { return route{subpath: member.Key, targets: targetsOf(member)} })
}

// targetsOf returns the files under every condition of an "exports" value.
func targetsOf(value *jsondoc.Value) []string {
	if value.Is(jsondoc.String) {
		return []string{value.Text}
	}
	var types, others []string
	for _, item := range value.Items {
		if item.Key == "types" {
			types = append(types, targetsOf(item)...)
		} else {
			others = append(others, targetsOf(item)...)
		}
	}
	return append(types, others...)
}

// match finds the route for a subpath as Node does, and what its "*" stands for.
func (p *Package) match(subpath string) (best route, star string) {
	longest := -1
	for _, r := range p.routes {
		prefix, suffix, wild := strings.Cut(r.subpath, "*")
		if !wild && r.subpath == subpath {
			return r, ""
		}
		rest, ok := strings.CutPrefix(subpath, prefix)
		if wild && ok && strings.HasSuffix(rest, suffix) && (len(prefix) > longest || len(prefix) == longest && len(r.subpath) > len(best.subpath)) {
			best, star, longest = r, strings.TrimSuffix(rest, suffix), len(prefix)
		}
	}
	return best, star
}

// Targets returns the files to which any package's manifest leads a subpath, under one condition or another.
func Targets(manifest *jsondoc.Value, subpath string) []string {
	r, star := (&Package{routes: routesOf(manifest)}).match(subpath)
	return r.files(star)
}

// files returns the route's targets, with star in place of each "*".
func (r route) files(star string) []string {
	return lists.Map(r.targets, func(target string) string { return path.Clean(strings.ReplaceAll(target, "*", star)) })
}

// Specifiers returns, in byte order, the import specifiers that the package lists one by one. It
// leaves out wildcard subpaths, which [Surface.Entry] resolves all the same.
func (p *Package) Specifiers() []string {
	var specifiers []string
	for _, r := range p.routes {
		if len(r.targets) > 0 && !r.implied && !strings.Contains(r.subpath, "*") && (r.subpath == "." || strings.HasPrefix(r.subpath, "./")) {
			specifiers = append(specifiers, p.Name+r.subpath[1:])
		}
	}
	slices.Sort(specifiers)
	return specifiers
}

// LeavesOut reports whether a wildcard of the package's "exports" leads a specifier to a file that
// its "files" keep out of the published package.
func (p *Package) LeavesOut(specifier string) bool {
	_, subpath := npm.SplitSpecifier(specifier)
	r, star := p.match(subpath)
	if len(p.files) == 0 || r.implied || star == "" {
		return false
	}
	return !slices.ContainsFunc(r.files(star), func(file string) bool {
		return slices.ContainsFunc(p.files, func(pattern string) bool { return mayPublish(pattern, file) })
	})
}

// mayPublish reports whether a file starts as a pattern of "files" does, up to its first wildcard.
func mayPublish(pattern, file string) bool {
	start := pattern[:strings.IndexAny(pattern+"*", "*?[{(")]
	return strings.HasPrefix("/"+file, path.Clean("/"+start))
}

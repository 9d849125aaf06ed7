package surface

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/lock/jsondoc"
)

// An Entry is what an import specifier leads to. It is absent if the workspace lacks the package, or
// the package the subpath.
type Entry struct {
	Status
	// File is the source of a present entry. It is empty, and Reason says why, for one that only a
	// build makes or that is not code.
	File string
}

// A route is one subpath of a manifest. It has no targets if it is closed with null.
type route struct {
	subpath string
	targets []string // declaration files first
}

func routesOf(manifest *jsondoc.Value) []route {
	exports := manifest.Get("exports")
	if exports == nil || exports.Is(jsondoc.Null) {
		main := slices.DeleteFunc([]string{manifest.Get("types").Str(), manifest.Get("typings").Str(), manifest.Get("module").Str(), manifest.Get("main").Str()},
			func(target string) bool { return target == "" })
		if len(main) == 0 {
			return []route{{".*", []string{".*"}}}
		}
		return []route{{".", main}, {"./*", []string{"./*"}}}
	}
	members := exports.Members()
	if len(members) == 0 || !strings.HasPrefix(members[0].Key, ".") {
		return []route{{".", targetsOf(exports)}}
	}
	routes := make([]route, len(members))
	for i, member := range members {
		routes[i] = route{member.Key, targetsOf(member)}
	}
	return routes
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

// Specifiers returns, in byte order, the import specifiers that the package lists one by one. It
// leaves out wildcard subpaths, which [Surface.Entry] resolves all the same.
func (p *Package) Specifiers() []string {
	var specifiers []string
	for _, r := range p.routes {
		if len(r.targets) > 0 && !strings.Contains(r.subpath, "*") && (r.subpath == "." || strings.HasPrefix(r.subpath, "./")) {
			specifiers = append(specifiers, p.Name+r.subpath[1:])
		}
	}
	slices.Sort(specifiers)
	return specifiers
}

// Wildcards maps each wildcard specifier that a package exports, such as "a/src/*", to the paths of
// its source files, such as "packages/a/src/*". A pattern for files that are not code is left out.
func (s *Surface) Wildcards(p *Package) map[string]string {
	wildcards := map[string]string{}
	for _, r := range p.routes {
		if !strings.HasPrefix(r.subpath, "./") || strings.Count(r.subpath, "*") != 1 || len(r.targets) == 0 || !mayBeCode(r.targets[0]) {
			continue
		}
		if sources := s.sourcesOf(p, r.targets[0]); len(sources) > 0 && strings.Count(sources[0], "*") == 1 {
			wildcards[p.Name+r.subpath[1:]] = sources[0]
		}
	}
	return wildcards
}

// Entry resolves an import specifier.
func (s *Surface) Entry(specifier string) Entry {
	return s.entries.get(specifier, func() Entry {
		if file, ok := s.saved.entries[specifier]; ok {
			return presentEntry(specifier, file)
		}
		return s.findEntry(specifier)
	})
}

func presentEntry(specifier, file string) Entry {
	entry := Entry{Status: present, File: file}
	if file == "" {
		entry.Reason = specifier + " has no source code in the repository"
	}
	return entry
}

func (s *Surface) findEntry(specifier string) Entry {
	p, status := s.Package(specifier)
	if p == nil {
		return Entry{Status: status}
	}
	if p.twin != "" {
		return Entry{Status: unknownf("both %s and %s are named %s", p.Dir, p.twin, p.Name)}
	}
	_, subpath := SplitSpecifier(specifier)
	r, star := p.match(subpath)
	// A listed subpath is there even with no source. One under a wildcard is there if its file is, and
	// gone if the folder that would hold it is in the repository.
	missing := unknownf("only a build could make %s", specifier)
	switch {
	case len(r.targets) == 0:
		missing = absent
	case !strings.Contains(r.subpath, "*"):
		missing = presentEntry(specifier, "").Status
	}
	for _, target := range r.targets {
		for _, pattern := range s.sourcesOf(p, target) {
			file, err := s.findFile(path.Clean(strings.ReplaceAll(pattern, "*", star)))
			switch {
			case err != nil:
				return Entry{Status: Status{Reason: err.Error()}}
			case file != "" && tsread.IsCode(file):
				return presentEntry(specifier, file)
			case file != "":
				return presentEntry(specifier, "")
			}
			if prefix, _, wild := strings.Cut(pattern, "*"); wild && !missing.Present() && r.targets[0] != "./*" && r.subpath != ".*" {
				if _, err := s.Commit.ReadDir(path.Dir(prefix)); err == nil {
					missing = absent
				}
			}
		}
	}
	return Entry{Status: missing}
}

// An output says that a build turns the files of one folder into those of another.
type output struct{ from, to string }

// sourcesOf returns the paths from which a build may make a package's target, and last the target itself.
func (s *Surface) sourcesOf(p *Package, target string) []string {
	if target == ".*" {
		return []string{p.Dir + "*"}
	}
	target = path.Clean(target)
	itself := path.Join(p.Dir, target)
	if !fs.ValidPath(target) {
		return nil
	}
	if mayBeCode(target) {
		for _, out := range s.outputs.get(p.Dir, func() []output { return s.readOutputs(p) }) {
			if rest, ok := strings.CutPrefix(target, out.to+"/"); ok {
				return []string{path.Join(p.Dir, out.from, rest), itself}
			}
		}
	}
	return []string{itself}
}

// readOutputs returns the folders that the package's tsconfig files name, and then the customary ones.
func (s *Surface) readOutputs(p *Package) []output {
	var outputs []output
	entries, _ := s.Commit.ReadDir(p.Dir) // read before, for package.json
	for _, entry := range entries {
		if !entry.Mode.IsRegular() || !strings.HasPrefix(entry.Name, "tsconfig") || path.Ext(entry.Name) != ".json" {
			continue
		}
		named := s.reader.outputs.get(entry.ID, func() []output { return s.namedOutputs(path.Join(p.Dir, entry.Name)) })
		if named == nil {
			s.incomplete.Store(true)
		}
		outputs = append(outputs, named...)
	}
	slices.SortStableFunc(outputs, func(a, b output) int { return len(b.to) - len(a.to) })
	for _, to := range []string{"lib/types", "dist/types", "lib", "dist", "build", "out", "types"} {
		outputs = append(outputs, output{"src", to})
	}
	return outputs
}

// namedOutputs returns the folders that a tsconfig file names, and nil if the repository lacks it.
func (s *Surface) namedOutputs(name string) []output {
	text, err := s.readText(name)
	if err != nil {
		return nil
	}
	config, _ := ParseTSConfig(name, text) // the customary folders stand in for a broken file
	options, outputs := config.Get("compilerOptions"), []output{}
	for _, key := range []string{"declarationDir", "outDir"} {
		if to := options.Get(key).Str(); to != "" {
			outputs = append(outputs, output{cmp.Or(options.Get("rootDir").Str(), "src"), path.Clean(to)})
		}
	}
	return outputs
}

func mayBeCode(target string) bool { return tsread.IsCode(target) || path.Ext(target) == "" }

// findFile returns the file that the compiler reads for an import of name, or "" if there is none.
func (s *Surface) findFile(name string) (string, error) {
	if _, ok := s.saved.files[name]; ok && isWritten(name) {
		return name, nil
	}
	for _, candidate := range candidates(name) {
		entry, err := s.Commit.Entry(candidate)
		switch {
		case err == nil && entry.Mode.IsRegular():
			return candidate, nil
		case err == nil && tsread.IsCode(candidate):
			return "", fmt.Errorf("%s is not a regular file", candidate)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return "", err
		}
	}
	return "", nil
}

// isWritten reports whether name is TypeScript that no build makes.
func isWritten(name string) bool {
	return tsread.IsTypeScript(name) && !tsread.IsDeclarations(name)
}

func candidates(name string) []string {
	switch {
	case isWritten(name):
		return []string{name}
	case !tsread.IsCode(name):
		return append([]string{name + ".ts", name + ".tsx", name + ".d.ts", name + ".js", name + ".jsx", name}, candidates(name+"/index.js")...)
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
	if module := path.Ext(name)[1:2]; module == "m" || module == "c" {
		return []string{stem + "." + module + "ts", stem + ".ts", stem + ".tsx", stem + ".d." + module + "ts", name}
	}
	return []string{stem + ".ts", stem + ".tsx", stem + ".d.ts", name, stem + ".js", stem + ".jsx"}
}

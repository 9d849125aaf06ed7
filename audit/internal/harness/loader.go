package harness

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// BaseBundles returns the packages whose rows a new profile has, whatever else is added to it.
func (s *Surface) BaseBundles() (names []string) {
	for _, d := range s.constants(bundlesName, "packages/boot/app-boot/src/profile.ts") {
		names = append(names, stringsIn(s.Value(d))...)
	}
	return names
}

func stringsIn(list ts.Value) (texts []string) {
	for _, item := range list.Items {
		if item.Kind == ts.StringValue {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

// Mark looks for a pattern in the sources of the packages whose names hold part. It returns the
// first match with its groups, or nil. What cannot be read shows no mark.
func (s *Surface) Mark(part, pattern string) []string {
	return s.marks.Get([2]string{part, pattern}, func() []string {
		mark := regexp.MustCompile(pattern)
		for _, p := range slices.DeleteFunc(slices.Clone(s.packages), func(p *Package) bool { return !strings.Contains(p.Name, part) }) {
			for _, f := range s.programOf(p).sources {
				text, _ := s.Commit.ReadText(f.path)
				if match := mark.FindStringSubmatch(string(text)); match != nil {
					return match
				}
			}
		}
		return nil
	})
}

// RefusesDuplicateRows reports whether the commit's loader is seen to throw on two rows with one id.
// One that does not lets the later row take the place of the earlier.
func (s *Surface) RefusesDuplicateRows() bool {
	return s.Mark("plugin-loader", `throw new \w+\(\s*.duplicate [\w ]*\bid\b`) != nil
}

// Injects returns the services that a row which loads a specifier is seen to wait for.
func (s *Surface) Injects(specifier string) []string {
	r := schemaReader{Surface: s, tokens: map[string]*ts.File{}}
	defer r.release()
	for _, d := range s.pluginPart(specifier, "inject").Decls {
		if list := r.initializer(d); list.File != nil {
			d.Value = new(list.ValueOf(list.Span))
			return stringsIn(s.Value(d))
		}
	}
	return nil
}

// Provides returns the services that may appear when an export of a module is run as a plugin, or a class that
// extends it is. The name "*" stands for the module. It follows the plugins that this one imports in turn.
func (s *Surface) Provides(specifier, name string) []string {
	services, seen := map[string]bool{}, map[string]bool{}
	var visit func(specifier, name string)
	visit = func(specifier, name string) {
		entry := s.Entry(specifier).File
		if entry == "" || seen[entry] || name != "*" && name != "default" && !s.isService(s.ownExport(specifier, name), 0) {
			return
		}
		seen[entry] = true
		for reached := range s.reach([]string{entry}, false) {
			f := s.file(reached)
			if f.module == nil {
				continue
			}
			for _, d := range f.blob.provided {
				services[d.Name] = true
			}
			for _, imp := range f.module.Imports {
				for _, binding := range imp.Names {
					if !imp.TypeOnly && !binding.TypeOnly {
						visit(imp.From, binding.Name)
					}
				}
			}
		}
	}
	visit(specifier, name)
	return slices.Sorted(maps.Keys(services))
}

// isService reports whether a symbol is a class that descends from cordis's Service, or a plugin's apply.
func (s *Surface) isService(symbol Symbol, depth int) bool {
	const maxDepth = 8
	return depth < maxDepth && slices.ContainsFunc(symbol.Decls, func(d Decl) bool {
		return d.Kind == ts.Function && d.Name == "apply" || d.Kind == ts.Class && slices.ContainsFunc(d.Bases, func(base string) bool {
			base, _, _ = strings.Cut(base, "<")
			return base == "Service" || s.isService(s.Resolve(d, base), depth+1)
		})
	})
}

// Providers returns, for each service, the packages whose code is seen to provide it on one side.
func (s *Surface) Providers(side string) map[string][]*Package {
	byDir, providers, p := map[string]*Package{}, map[string][]*Package{}, s.whole()
	for _, pkg := range s.packages {
		byDir[pkg.Dir] = pkg
	}
	for _, f := range p.files {
		dir := f.path
		for byDir[dir] == nil && dir != "." {
			dir = path.Dir(dir)
		}
		for i := 0; f.module != nil && byDir[dir] != nil && p.onSide(f.path, side) && i < len(f.blob.provided); i++ {
			providers[f.blob.provided[i].Name] = append(providers[f.blob.provided[i].Name], byDir[dir])
		}
	}
	return providers
}

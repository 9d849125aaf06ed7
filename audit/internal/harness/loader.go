package harness

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// BaseBundles returns the packages whose rows a new profile has, whatever else is added to it.
func (s *Surface) BaseBundles() (names []string) {
	for _, d := range s.constants(bundlesName, "packages/boot/app-boot/src/profile.ts") {
		names = append(names, stringsIn(s.Value(d))...)
	}
	return names
}

// Mark looks for a pattern in the sources of the packages whose names hold part. It returns the
// first match with its groups, or nil. What cannot be read shows no mark.
func (s *Surface) Mark(part, pattern string) []string {
	return Cached(s, "mark "+part+" "+pattern, func() []string {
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
	return Cached(s, "injects "+specifier, func() []string {
		for _, d := range s.pluginPart(specifier, "inject").Decls {
			static := lists.Find(d.scope.file.blob.injects, func(inject ts.Decl) bool { return inject.Line == d.Line })
			if list := cmp.Or(d.Value, static.Value); list != nil {
				return stringsIn(s.evaluate(d, *list, new(maxValueSteps)))
			}
		}
		return nil
	})
}

// Registers returns the commands and tools that the entry point of a specifier surely registers, as in "tool 'bash'".
func (s *Surface) Registers(specifier string) []string {
	if entry := s.Entry(specifier).File; entry != "" && s.indexed(entry).doubt == "" {
		return s.indexed(entry).parsed.registered
	}
	return nil
}

// Provides returns the services that may appear when an export of a module is run as a plugin, or a class that
// extends it is. The name "*" stands for the module. It follows the plugins that this one imports in turn.
func (s *Surface) Provides(specifier, name string) []string {
	return Cached(s, "provides "+specifier+" "+name, func() []string { return slices.Clip(s.findProvided(specifier, name)) })
}

func (s *Surface) findProvided(specifier, name string) []string {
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
			return baseName(base) == "Service" || s.isService(s.Resolve(d, baseName(base)), depth+1)
		})
	})
}

// Providers returns, for each service, the packages whose code is seen to provide it on one side.
func (s *Surface) Providers(side string) map[string][]*Package {
	return Cached(s, "providers "+side, func() map[string][]*Package {
		providers := map[string][]*Package{}
		for _, d := range s.whole().provided(side) {
			if p := s.PackageOf(d.File); p != nil {
				providers[d.Name] = append(providers[d.Name], p)
			}
		}
		return providers
	})
}

// A BootGate is the check of a plugin's ranges that a commit makes before it
// loads the plugin. The zero value is a commit with no such check.
type BootGate struct {
	// File holds the check, or is "" if there is none.
	File string
	// Engines says that engines.dsh decides alone where it is set. Otherwise
	// only the DSH peer ranges count.
	Engines bool
	// Prereleases says that a range admits every pre-release within it.
	Prereleases bool
	// Doubt says why it is not known whether there is a gate, or is "".
	Doubt string
}

// BootGate finds the code that matches a manifest's peers against a version. It
// looks in the packages that boot the Harness, and in any that uses semver.
func (s *Surface) BootGate() BootGate { return Remember(s, "boot gate", s.findBootGate) }

func (s *Surface) findBootGate() (_ BootGate, sure bool) {
	doubt, boots := s.doubt, false
	for _, p := range s.packages {
		if strings.Contains(p.Name, "boot") {
			boots = true
		} else if !p.usesSemver {
			continue
		}
		var gate BootGate
		err := s.Commit.Walk(s.ctx, path.Join(p.Dir, "src"), func(name string, entry git.Entry) (err error) {
			if gate.File == "" && entry.Mode.IsRegular() && ts.IsCode(name) {
				gate, err = s.gateIn(name, entry)
			}
			return err
		})
		if gate.File != "" {
			return gate, true
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			doubt = cmp.Or(doubt, err.Error())
		}
	}
	if !boots {
		doubt = cmp.Or(doubt, "it has no package that boots it")
	}
	return BootGate{Doubt: doubt}, doubt == ""
}

// gateIn reads one file's code. What its comments say does not count.
func (s *Surface) gateIn(name string, entry git.Entry) (BootGate, error) {
	text, err := s.Commit.ReadEntry(name, entry)
	if err != nil || !bytes.Contains(text, []byte(npm.PeerDependencies)) {
		return BootGate{}, err
	}
	file, err := ts.Tokenize(name, text)
	if err != nil {
		return BootGate{}, err
	}
	defer file.Release()
	words, matches := map[string]bool{}, false
	for i := range file.Tokens {
		switch file.Kind(i) {
		case ts.Name:
			words[file.Text(i)] = true
			matches = matches || file.Is(i, "satisfies") && file.Is(i+1, "(")
		case ts.String:
			words[file.Value(i)] = true
		}
	}
	if !matches || !words[npm.PeerDependencies] {
		return BootGate{}, nil
	}
	return BootGate{File: name, Engines: words["engines"] || words["engines.dsh"], Prereleases: words["includePrerelease"]}, nil
}

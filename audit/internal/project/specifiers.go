package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/internal/npm"
)

// An alias is one entry of the "paths" of a tsconfig. Its targets are relative to the project root.
type alias struct {
	pattern string
	targets []string
}

// aliases holds those of each folder that has a tsconfig, the longest pattern first.
type aliases map[string][]alias

// readConfigs reads the project's tsconfig files.
// One that cannot be read is left for the compiler to report.
func (l *layout) readConfigs() {
	for _, name := range l.names {
		if isConfig, _ := path.Match("[tj]sconfig*.json", path.Base(name)); !isConfig || l.inHarness(name) {
			continue
		}
		config, err := tsconfig.Read(l.dir, name)
		if err != nil {
			continue
		}
		// One with another name that lists no files is only there to be extended.
		if path.Base(name) == "tsconfig.json" || config.Lists["include"] != nil || config.Lists["files"] != nil {
			for _, chosen := range config.Choose(l.names) {
				l.compiled[chosen] = true
			}
		}
		list := l.aliases[path.Dir(name)]
		for _, entry := range config.Options["paths"].Members() {
			a, base := alias{pattern: entry.Key}, cmp.Or(config.Resolve(config.Options["baseUrl"]), path.Dir(entry.Place.File))
			for _, target := range entry.Elements() {
				a.targets = append(a.targets, config.ResolveIn(base, target.Str()))
			}
			list, l.initials = append(list, a), l.initials+entry.Key[:min(1, len(entry.Key))]
		}
		slices.SortStableFunc(list, func(a, b alias) int { return len(b.pattern) - len(a.pattern) })
		l.aliases[path.Dir(name)] = list
	}
}

// targets returns the paths that the tsconfig files above a file give for a specifier, the nearest first.
func (all aliases) targets(file, specifier string) (targets []string) {
	for _, folder := range tsconfig.Ancestors(file) {
		for _, a := range all[folder] {
			prefix, suffix, wild := strings.Cut(a.pattern, "*")
			rest, starts := strings.CutPrefix(specifier, prefix)
			if rest, ends := strings.CutSuffix(rest, suffix); prefix != "" && starts && ends && (wild || rest == "") {
				for _, target := range a.targets {
					targets = append(targets, path.Clean(strings.Replace(target, "*", rest, 1)))
				}
			}
		}
	}
	return targets
}

// Maps reports whether the "paths" of a tsconfig lead one of a file's imports elsewhere.
func (s *Survey) Maps(file *File, specifier string) bool {
	return len(s.aliases.targets(file.Name, specifier)) > 0
}

// pathsOf returns where in the project an import may lead: by a relative path, by the "paths"
// of a tsconfig, or by the name of one of the project's packages. The first that resolves counts.
func (l *layout) pathsOf(from *File, specifier string) []string {
	switch {
	case strings.HasPrefix(specifier, "."):
		return []string{path.Join(path.Dir(from.Name), specifier)}
	case isHarness(specifier): // it is judged against the commit, wherever the project takes it from
		return nil
	}
	paths := l.aliases.targets(from.Name, specifier)
	if name, subpath := npm.SplitSpecifier(specifier); l.packages[name] != nil {
		manifest := l.packages[name]
		targets := CodeTargets(manifest.Doc.Get("exports", subpath))
		if subpath == "." && targets == nil {
			targets = slices.Concat(CodeTargets(manifest.Doc.Get("exports")), CodeTargets(manifest.Doc.Get("main")), []string{"index.js"})
		}
		for _, target := range append(targets, subpath) {
			// A source comes before what is built from it.
			for _, source := range slices.Backward(l.sourcesOf(manifest.Folder, target)) {
				paths = append(paths, source)
			}
		}
	}
	return paths
}

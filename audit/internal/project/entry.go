package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/npm"
)

// markEntries sets [File.Entry] for the files that a manifest or a row names, and for their sources.
func (l *layout) markEntries(all []content) {
	entries, folders := map[string]bool{}, map[string]string{}
	// unknown holds the packages that name no entry point, or one that is neither there nor built from a customary place.
	unknown := map[string]bool{}
	add := func(folder, target string) bool {
		files := l.sourcesOf(folder, target)
		for _, name := range files {
			entries[name] = true
		}
		return len(files) > 0
	}
	for folder, manifest := range l.manifests {
		folders[manifest.Name()] = folder
		targets := slices.Concat(codeTargets(manifest.Doc.Get("exports")), codeTargets(manifest.Doc.Get("main")))
		if len(targets) == 0 {
			targets, unknown[folder] = []string{"index.js"}, true
		}
		for _, target := range targets {
			unknown[folder] = !add(folder, target) || unknown[folder]
		}
	}
	for _, c := range all {
		if c.file == nil {
			continue
		}
		for _, row := range c.file.Rows {
			pkg := npm.PackageOf(row.Name)
			if folder, own := folders[pkg]; own && pkg != "" {
				add(folder, "."+strings.TrimPrefix(row.Name, pkg))
			} else if strings.HasPrefix(row.Name, ".") {
				add(path.Dir(c.file.Name), row.Name)
			}
		}
	}
	for _, c := range all {
		if f := c.file; f != nil {
			f.Entry, f.mayBeEntry = entries[f.Name], unknown[f.Package] || l.manifests[f.Package] == nil
		}
	}
}

// codeTargets returns the paths of code in a manifest's "main" or "exports", but for patterns.
func codeTargets(v *jsondoc.Value) (targets []string) {
	if name := v.Str(); name != "" && (ts.IsCode(name) || path.Ext(name) == "") && !ts.IsDeclarations(name) && !strings.Contains(name, "*") {
		return []string{name}
	}
	for _, inner := range slices.Concat(v.Members(), v.Elements()) {
		targets = append(targets, codeTargets(inner)...)
	}
	return targets
}

// sourcesOf returns the file that a path in a package names, and those that a build may make it from.
func (l *layout) sourcesOf(folder, target string) (files []string) {
	stem := strings.TrimSuffix(path.Clean(target), path.Ext(target))
	_, inOutput, _ := strings.Cut(stem, "/")
	for _, name := range []string{target, stem, path.Join("src", stem), path.Join("src", cmp.Or(inOutput, stem))} {
		name = path.Join(folder, name)
		for _, candidate := range slices.Concat(ts.Candidates(name), ts.Candidates(name+".mjs")) {
			if l.has(candidate) && !ts.IsDeclarations(candidate) {
				files = append(files, candidate)
			}
		}
	}
	return files
}

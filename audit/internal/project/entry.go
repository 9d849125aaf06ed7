package project

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/npm"
)

// markEntries sets [File.Entry] for the files that a manifest or a row names, and for their sources.
func (l *layout) markEntries(all []content) {
	entries := map[string]bool{}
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
		targets := slices.Concat(CodeTargets(manifest.Doc.Get("exports")), CodeTargets(manifest.Doc.Get("main")))
		if len(targets) == 0 {
			targets, unknown[folder] = []string{"index.js"}, true
		}
		for _, target := range targets {
			unknown[folder] = !add(folder, target) || unknown[folder]
		}
	}
	named := map[string]bool{}
	for _, c := range all {
		if c.file == nil {
			continue
		}
		for _, row := range c.file.Rows {
			pkg := npm.PackageOf(row.Name)
			named[row.Name], named[path.Join(path.Dir(c.file.Name), row.Name)] = true, true
			if manifest := l.packages[pkg]; manifest != nil {
				add(manifest.Folder, "."+strings.TrimPrefix(row.Name, pkg))
			} else if strings.HasPrefix(row.Name, ".") {
				add(path.Dir(c.file.Name), row.Name)
			}
		}
	}
	for _, c := range all {
		if f := c.file; f != nil {
			f.Entry, f.mayBeEntry = entries[f.Name], unknown[f.Package] || l.manifests[f.Package] == nil
			f.Unloaded = f.Entry && !named[f.Name] && bytes.Contains(c.text, []byte("apply")) && l.isSpare(f, named)
		}
	}
}

// sideFolders are where a package customarily keeps code that it does not ship.
var sideFolders = []string{"script", "scripts", "spike", "spikes", "example", "examples", "experiments", "playground", "bench", "benchmarks", "patches"}

// markUnused sets [File.Unshipped] and [File.Uncompiled]. Each file of code names those at its place in named.
func (l *layout) markUnused(code []*content, named [][]int) {
	reached := func(isRoot func(*File) bool) []bool {
		seen := make([]bool, len(code))
		var visit func(i int)
		visit = func(i int) {
			if !seen[i] {
				seen[i] = true
				for _, j := range named[i] {
					visit(j)
				}
			}
		}
		for i, c := range code {
			if isRoot(c.file) {
				visit(i)
			}
		}
		return seen
	}
	shipped := reached(func(f *File) bool {
		folder, _, _ := strings.Cut(strings.TrimPrefix(f.Name, f.Package+"/"), "/")
		manifest := l.manifests[f.Package]
		return !f.Test && !slices.Contains(sideFolders, folder) || f.Entry || manifest == nil || manifest.Doc.Get("dsh") == nil ||
			slices.ContainsFunc(CodeTargets(manifest.Doc.Get("bin")), func(bin string) bool { return path.Join(f.Package, bin) == f.Name })
	})
	compiled := reached(func(f *File) bool { return l.compiled[f.Name] })
	hasConfig := func(folder string) bool { return l.has(path.Join(folder, "tsconfig.json")) }
	loaded := reached(func(f *File) bool { return f.Entry && !f.Test && !f.Unloaded })
	spare := reached(func(f *File) bool { return f.Unloaded })
	for i, c := range code {
		// What an entry point reaches is no test, whatever its folder is called.
		c.file.Test, c.file.Unloaded = c.file.Test && !loaded[i], spare[i] && !loaded[i]
		c.file.Unshipped = !shipped[i] && !c.file.Test
		c.file.Uncompiled = !compiled[i] && slices.ContainsFunc(tsconfig.Ancestors(c.file.Name), hasConfig)
	}
}

// isSpare reports whether an entry point of a bundle is exported only under subpaths that no row names.
func (l *layout) isSpare(f *File, named map[string]bool) (spare bool) {
	manifest := l.manifests[f.Package]
	if manifest == nil || manifest.BundlePatches() == nil {
		return false
	}
	for _, export := range manifest.Doc.Get("exports").Members() {
		if slices.ContainsFunc(CodeTargets(export), func(target string) bool { return slices.Contains(l.sourcesOf(f.Package, target), f.Name) }) {
			if spare = strings.HasPrefix(export.Key, "./") && export.Key != "./client" && !named[manifest.Name()+export.Key[1:]]; !spare {
				break
			}
		}
	}
	return spare
}

// CodeTargets returns the paths of code in a manifest's "main" or "exports", but for patterns.
func CodeTargets(v *jsondoc.Value) (targets []string) {
	if name := v.Str(); name != "" && (ts.IsCode(name) || path.Ext(name) == "") && !ts.IsDeclarations(name) && !strings.Contains(name, "*") {
		return []string{name}
	}
	for _, inner := range slices.Concat(v.Members(), v.Elements()) {
		targets = append(targets, CodeTargets(inner)...)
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

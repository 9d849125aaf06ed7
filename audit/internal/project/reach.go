package project

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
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
		targets := entryTargets(manifest)
		if len(targets) == 0 {
			targets, unknown[folder] = []string{"index.js"}, true
		}
		for _, target := range targets {
			unknown[folder] = !add(folder, target) || unknown[folder]
		}
	}
	named := map[string]bool{}
	read := slices.DeleteFunc(slices.Clone(all), func(c content) bool { return c.file == nil })
	for _, c := range read {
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
	for _, c := range read {
		f := c.file
		f.Entry, f.mayBeEntry = entries[f.Name], unknown[f.Package] || l.manifests[f.Package] == nil
		f.Unloaded = f.Entry && !named[f.Name] && bytes.Contains(c.text, []byte("apply")) && l.isSpare(f, named)
	}
}

// sideFolders are where a package customarily keeps code that it does not ship.
var sideFolders = []string{"script", "scripts", "spike", "spikes", "example", "examples", "experiments", "playground", "bench", "benchmarks", "patches"}

// markUnused sets [File.Unshipped] and [File.Uncompiled]. Each file of code names those at its place in named.
func (l *layout) markUnused(code []*content, named [][]int) {
	reached := func(isRoot func(*File) bool) []bool {
		seen, queue := make([]bool, len(code)), []int{}
		for i, c := range code {
			if isRoot(c.file) {
				queue = append(queue, i)
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			if i := queue[0]; !seen[i] {
				seen[i], queue = true, append(queue, named[i]...)
			}
		}
		return seen
	}
	shipped := reached(func(f *File) bool {
		folder, _, _ := strings.Cut(strings.TrimPrefix(f.Name, f.Package+"/"), "/")
		manifest := l.manifests[f.Package]
		// TypeScript, JSX and what is under src may be built into an entry point. Other code runs only if one leads to it.
		isLoose := !f.mayBeEntry && !f.Built && folder != "src" && slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(f.Name))
		return !f.Test && !isLoose && !slices.Contains(sideFolders, folder) || f.Entry || manifest == nil || manifest.Doc.Get("dsh") == nil ||
			slices.ContainsFunc(CodeTargets(manifest.Doc.Get("bin")), func(bin string) bool { return path.Join(f.Package, bin) == f.Name })
	})
	compiled := reached(func(f *File) bool { return l.compiled[f.Name] })
	hasConfig := func(folder string) bool { return l.has(path.Join(folder, "tsconfig.json")) }
	transpiled := map[string]bool{}
	for folder, manifest := range l.manifests {
		// Where the JavaScript is at hand and there is no tsconfig, some other tool has made it.
		isMade := func(target string) bool { return !ts.IsTypeScript(target) && l.has(path.Join(folder, target)) }
		transpiled[folder] = onlyTranspiles(manifest.Doc) ||
			slices.ContainsFunc(entryTargets(manifest), isMade) && !slices.ContainsFunc(tsconfig.Ancestors(path.Join(folder, npm.ManifestFile)), hasConfig)
	}
	loaded := reached(func(f *File) bool { return f.Entry && !f.Test && !f.Unloaded })
	spare := reached(func(f *File) bool { return f.Unloaded })
	for i, c := range code {
		// What an entry point reaches is no test, whatever its folder is called.
		c.file.Test, c.file.Unloaded = c.file.Test && !loaded[i], spare[i] && !loaded[i]
		c.file.Unshipped = !shipped[i] && !c.file.Test
		c.file.Uncompiled = !compiled[i] && slices.ContainsFunc(tsconfig.Ancestors(c.file.Name), hasConfig)
		c.file.Transpiled = transpiled[c.file.Package]
	}
}

// onlyTranspiles reports whether a package is built with no check against the Harness's
// types: no script runs the compiler, or it asks for no package that would supply them.
func onlyTranspiles(manifest *jsondoc.Value) bool {
	compiles := func(script *jsondoc.Value) bool { return strings.Contains(script.Str(), "tsc") }
	isTyped := func(asked *jsondoc.Value) bool { return strings.HasPrefix(asked.Key, npm.Scope+"dsh") }
	suppliesTypes := func(section *jsondoc.Value) bool { return slices.ContainsFunc(section.Members(), isTyped) }
	builds := func(script *jsondoc.Value) bool { return strings.HasPrefix(script.Key, "build") }
	scripts := manifest.Get("scripts").Members()
	return slices.ContainsFunc(scripts, builds) && (!slices.ContainsFunc(scripts, compiles) || !slices.ContainsFunc(manifest.Members(), suppliesTypes))
}

// isSpare reports whether an entry point of a bundle is exported only under subpaths that no row names.
func (l *layout) isSpare(f *File, named map[string]bool) (spare bool) {
	manifest := l.manifests[f.Package]
	if manifest == nil || manifest.BundlePatches() == nil {
		return false
	}
	for _, export := range manifest.Doc.Get("exports").Members() {
		if slices.ContainsFunc(CodeTargets(export), func(target string) bool { return slices.Contains(l.sourcesOf(f.Package, target), f.Name) }) {
			if spare = strings.HasPrefix(export.Key, "./") && export.Key != "./client" && export.Key != "./typert" && !named[manifest.Name()+export.Key[1:]]; !spare {
				break
			}
		}
	}
	return spare
}

// entryTargets returns the paths of code that a manifest names as its entry points.
func entryTargets(manifest *npm.Manifest) []string {
	return slices.Concat(CodeTargets(manifest.Doc.Get("exports")), CodeTargets(manifest.Doc.Get("main")))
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

// Values pass between files only by way of imports. So the code falls into groups
// that are linked apart: at once on several cores, and with only those in memory.

// groups returns the files of code that import one another, the largest group first.
// A library that no file imports is in none.
func (l *layout) groups(all []content) [][]*content {
	var code []*content
	index := map[string]int{}
	for i := range all {
		if c := &all[i]; c.text != nil {
			index[c.file.Name], code = len(code), append(code, c)
		}
	}
	named, _ := parallel.Map(context.Background(), code, func(c *content) ([]int, error) { return l.namedFiles(c, index), nil })
	l.markUnused(code, named)
	leaders, imported := make([]int, len(code)), make([]bool, len(code))
	for i := range leaders {
		leaders[i] = i
	}
	leader := func(i int) int {
		for ; leaders[i] != i; i = leaders[i] {
			leaders[i] = leaders[leaders[i]]
		}
		return i
	}
	for i, others := range named {
		for _, j := range others {
			leaders[leader(j)], imported[j] = leader(i), imported[j] || j != i
		}
	}
	groups := make([][]*content, len(code))
	for i, c := range code {
		if !imported[i] && isLibrary(c.file, c.text) {
			*c = content{}
		} else {
			groups[leader(i)] = append(groups[leader(i)], c)
		}
	}
	groups = slices.DeleteFunc(groups, func(group []*content) bool { return group == nil })
	slices.SortStableFunc(groups, func(a, b []*content) int { return sizeOf(b) - sizeOf(a) })
	return groups
}

func sizeOf(group []*content) (size int) {
	for _, c := range group {
		size += len(c.text)
	}
	return size
}

// namedFiles returns, by their index, the files that any string of a file may name.
// It does not parse, so it finds all that the file imports, and perhaps more.
func (l *layout) namedFiles(c *content, index map[string]int) (named []int) {
	const longest = 1000
	for _, quote := range []byte("'\"`") {
		for text, found := c.text, true; found; {
			if _, text, found = bytes.Cut(text, []byte{quote}); len(text) == 0 || strings.IndexByte(l.initials, text[0]) < 0 {
				continue
			}
			end := bytes.IndexByte(text[:min(len(text), longest)], quote)
			if end < 0 || end > 1 && text[0] == '.' && text[1] != '/' && text[1] != '.' {
				continue
			}
			specifier, _, _ := strings.Cut(string(text[:end]), "?")
			for _, target := range l.pathsOf(c.file, specifier) {
				for _, name := range []string{target, l.resolve(target)} {
					if i, ok := index[name]; ok {
						named = append(named, i)
					}
				}
			}
		}
	}
	return named
}

// A linked is what linking one group finds.
type linked struct {
	refs       []*Ref
	own        Own
	unfollowed []report.Unfollowed
	// made has the refs and the steps that lead to them.
	made []*Ref
}

// What counts as a large file and as a line longer than people write; in bytes.
const (
	largeFile = 32 << 10
	longLine  = 500
)

// isLibrary reports whether a file is large build output that names nothing of the
// Harness and exports no plugin. Only an import can bring it a Harness value.
func isLibrary(file *File, text []byte) bool {
	signs := []string{npm.Scope, browserLoader, "cordis", "TYPERT", " as apply", "function apply(", "exports.apply", "as inject", "inject:", "inject ="}
	return len(text) > largeFile && (file.Built || isMinified(text)) &&
		!slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(text, []byte(sign)) })
}

// isMinified reports whether most of a text is in long lines.
func isMinified(text []byte) bool {
	long := 0
	for line := range bytes.Lines(text) {
		if len(line) > longLine {
			long += len(line)
		}
	}
	return long > len(text)/2
}

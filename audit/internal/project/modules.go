package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

func isHarness(specifier string) bool { return strings.HasPrefix(specifier, npm.Scope) }

// load puts into out what importing a specifier gives.
func (l *linker) load(at site, specifier string, out *cell) {
	specifier, query, _ := strings.Cut(specifier, "?") // such as "?raw", which is the bundler's
	if target := l.imported(at.unit, specifier); target != nil {
		l.connect(target.module, out)
		return
	}
	if isReact(specifier) {
		l.add(out, &value{kind: builtinKind, builtin: react{l}})
	}
	// In the browser, any package may be one that the Harness shares.
	if !isHarness(specifier) && (at.file.Side != Client || specifier == "" || specifier[0] == '.' || specifier[0] == '/') {
		return
	}
	module := l.start(at, Module, specifier)
	module.TypeOnly = at.node.Flags.Has(summary.TypeOnly) || query != ""
	// The types may come from a stand-in of the project's, which declares more than the Harness does.
	module.doubt.raise(Widened, module.TypeOnly && slices.ContainsFunc(l.layout.aliases.targets(at.file.Name, specifier), l.layout.has))
	if module.Optional = at.node.Flags.Has(summary.Trying); isHarness(specifier) && query == "" {
		l.add(out, refValue(module))
	}
}

// imported returns the file of the project that a specifier means, or nil.
func (l *linker) imported(from *unit, specifier string) *unit {
	for _, target := range l.layout.pathsOf(from.file, specifier) {
		// Where JavaScript names a file that is there, that file runs, and not the declarations beside it.
		if exact := l.units[target]; exact != nil && !ts.IsTypeScript(from.file.Name) {
			return exact
		}
		if resolved := l.units[l.layout.resolve(target)]; resolved != nil {
			return resolved
		}
	}
	return nil
}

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
			a.targets = lists.Map(entry.Elements(), func(target *jsondoc.Value) string { return config.ResolveIn(base, target.Str()) })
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
			targets = append(entryTargets(manifest), "index.js")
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

// browserLoader is the global through which a bundle gives the browser its factory.
const browserLoader = "__ModuleLoader__"

// bundler is the model of CommonJS, of what bundlers make of modules, and of
// what a test runner does to them. As a builtin, it is require.
type bundler struct {
	*linker
	plugins *cordis
}

func (b bundler) require() *value { return &value{kind: builtinKind, builtin: b, text: "require"} }

func (b bundler) observe(at site, out *cell) {
	switch receiver, method := at.method(); {
	case at.node.Kind == summary.Global:
		b.add(out, b.global(at))
	case at.wrapsRequire():
		// The result is taken for the module itself. To follow the helper would mix up all the modules that pass through it.
		b.each(at.argument(0), out, func(module *value) {
			if b.add(out, module); module.kind == refKind {
				module.ref.interop = true
			}
		})
	case receiver == browserLoader && method == "load":
		b.eachOf(objectKind, at.argument(0), func(bundle *value) {
			at.file.Bundled = true
			factory := b.field(bundle.object, "factory")
			b.callBack(factory, b.newCell(b.require()))
			b.eachOf(functionKind, factory, func(f *value) { b.plugins.loadModule(f.at.cell(f.at.node.With)) })
		})
	case (method == "mock" || method == "doMock") && len(at.node.Args) > 1:
		b.mocked[mock{at.file, at.Nodes[at.node.Args[0].Node].Name}] = true
	case at.node.Kind == summary.Object && strings.Contains(at.file.Name, ".config."):
		// A test runner's aliases have the form {specifier: file} or {find: specifier}.
		for _, part := range at.node.Args {
			if part.Name == "find" {
				part.Name = at.Nodes[part.Node].Name
			}
			if specifier := strings.Trim(part.Name, "^$"); isHarness(specifier) {
				b.own[owned{kind: ownAlias, name: specifier}] = true
			}
		}
	}
}

// global returns the value of one of CommonJS's names, or nil.
func (b bundler) global(at site) *value {
	switch at.node.Name {
	case "exports":
		return at.exports
	case "module":
		return &value{kind: objectKind, object: &object{at: site{unit: at.unit}, fields: map[string]*cell{"exports": at.module}}}
	case "require":
		return b.require()
	}
	return nil
}

// guess takes a variable called require for the real one, unless the project gives it a function of its own.
func (b bundler) guess(at site, c *cell) {
	if n := at.node; (n.Name == "require" || n.Name == "__require") && n.Kind <= summary.Global && len(c.values) == 0 {
		b.add(c, b.require())
	}
}

func (b bundler) property(_ site, self *value, name string) *value {
	if name != "resolve" {
		return nil
	}
	return self.method(b, name)
}

func (b bundler) invoke(at site, self *value, out *cell) {
	if self.text == "resolve" {
		out = b.newCell()
	}
	b.eachOf(textKind, at.argument(0), func(specifier *value) { b.load(at.part(at.node.Args[0]), specifier.text, out) })
}

// wrapsRequire reports whether a call has the form in which bundlers adapt a
// CommonJS module, such as __toESM(require('a'), 1).
func (s site) wrapsRequire() bool {
	if s.node.Kind != summary.Call || len(s.node.Args) == 0 || len(s.node.Args) > 2 {
		return false
	}
	helper, inner := &s.Nodes[s.node.Of], &s.Nodes[s.node.Args[0].Node]
	return helper.Kind != summary.Member && inner.Kind == summary.Call && len(inner.Args) == 1 && s.Nodes[inner.Args[0].Node].Kind == summary.Text &&
		(isHarness(s.Nodes[inner.Args[0].Node].Name) || isReact(s.Nodes[inner.Args[0].Node].Name))
}

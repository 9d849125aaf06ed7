package typecheck

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// A plan divides a project's files among programs, as its tsconfig files do. So a Host half and a
// Client half, in which one service key may have two types, are checked apart.
type plan struct {
	project  *project.Project
	root     string // the project's real path
	programs []*program
	// owners has every source file, with the program whose errors in it count. Where that is nil,
	// those of any program that imports the file do.
	owners   map[string]*program
	problems []string
	// specifiers are all that the files import.
	specifiers []string
	// augmentations are the names and texts of the files that add to other modules.
	augmentations []string
}

// A program is one run of the compiler.
type program struct {
	config *tsconfig.Config
	files  []string // in byte order
	// imports has the scopes that its files may import from; see [npm.ScopeOf].
	imports map[string]bool
	// indirect is set if they may reach the Harness through the project's other packages.
	indirect bool
}

// newPlan divides the sources among the tsconfig files in all. Unless it is to be whole, it leaves out tests, and
// what no tsconfig lists or imports in a folder that has one: nothing shows that those ever compiled.
func newPlan(loaded *project.Project, all []string, whole bool) *plan {
	dir := loaded.Dir
	p := &plan{project: loaded, root: realPath(dir.Path), owners: map[string]*program{}}
	var sources []string
	for _, file := range loaded.Files {
		if ts.IsCode(file.Name) && !file.Built && (whole || !file.Test) {
			sources, p.owners[file.Name] = append(sources, file.Name), nil
		}
	}
	for _, config := range p.readConfigs(dir, all) {
		p.add(&program{config: config, files: config.Choose(sources)})
	}
	p.addStrays(sources, whole)
	for _, file := range loaded.Files {
		if !whole && file.Uncompiled && p.owners[file.Name] == nil {
			delete(p.owners, file.Name)
		}
	}
	p.noteImports(loaded)
	p.augmentations = augmentations(loaded, sources)
	return p
}

func isImplementation(name string) bool { return !ts.IsDeclarations(name) }

// readConfigs returns the project's tsconfig files in the order in which they claim files: deeper
// folders first, and in one folder what tsconfig.json refers to, tsconfig.json, and then the others.
func (p *plan) readConfigs(dir *confined.Dir, all []string) []*tsconfig.Config {
	names := lists.Filter(all, func(name string) bool {
		base := path.Base(name)
		return (strings.HasPrefix(base, "tsconfig") || base == "jsconfig.json") && path.Ext(base) == ".json" && dir.Exists(name)
	})
	isMain := func(name string) bool { return path.Base(name)[1:] == "sconfig.json" }
	rank := func(name string) int {
		if isMain(name) {
			return 2 * strings.Count(name, "/")
		}
		return 2*strings.Count(name, "/") - 1
	}
	slices.SortStableFunc(names, func(a, b string) int { return rank(b) - rank(a) })
	var configs []*tsconfig.Config
	seen := map[string]bool{}
	var visit func(name string, referred bool)
	visit = func(name string, referred bool) {
		if seen[name] || !dir.Exists(name) {
			return
		}
		seen[name] = true
		config, err := tsconfig.Read(dir, name)
		if err != nil {
			p.problems = append(p.problems, "the options of "+name+" were not used: "+err.Error())
			return
		}
		if major := ownMajorVersion(dir, name); config.Options["strict"] == nil && major > 0 {
			config.Options["strict"] = jsondoc.From(major >= 6) // that version changed the default
		}
		for _, reference := range config.References {
			visit(reference, true)
		}
		// Any other file that lists no sources is there to be extended.
		if referred || isMain(name) || config.Lists["files"] != nil || config.Lists["include"] != nil {
			configs = append(configs, config)
		}
	}
	for _, name := range names {
		visit(name, false)
	}
	return configs
}

// ownMajorVersion returns the major version of the TypeScript that the nearest
// package above a file has installed or else asks for, or 0 if none says.
func ownMajorVersion(dir *confined.Dir, file string) (major int) {
	for _, folder := range tsconfig.Ancestors(file) {
		var spec string
		if installed, err := npm.ReadManifest(dir, path.Join(folder, "node_modules/typescript", npm.ManifestFile)); err == nil {
			spec = installed.Doc.Get("version").Str()
		} else if own, err := npm.ReadManifest(dir, path.Join(folder, npm.ManifestFile)); err == nil {
			spec = cmp.Or(own.Doc.Get(npm.DevDependencies, "typescript"), own.Doc.Get(npm.Dependencies, "typescript")).Str()
		}
		if _, err := fmt.Sscanf(strings.TrimLeft(spec, "^~>=v "), "%d", &major); err == nil {
			break
		}
	}
	return major
}

// add takes a program if it has files that none before it has. Each run of the compiler costs time, so
// one that only adds tests joins the program beside it that has the same options.
func (p *plan) add(next *program) {
	fresh := slices.DeleteFunc(slices.Clone(next.files), func(name string) bool { return p.owners[name] != nil })
	if len(fresh) == 0 {
		return
	}
	var alike []*program
	if !slices.ContainsFunc(fresh, func(name string) bool { return !project.IsTest(name) }) {
		alike = slices.DeleteFunc(slices.Clone(p.programs), func(other *program) bool {
			return path.Dir(other.config.Name) != path.Dir(next.config.Name) || !maps.Equal(checking(other.config, p.root), checking(next.config, p.root))
		})
	}
	if len(alike) == 1 {
		alike[0].files = lists.SortedSet(append(alike[0].files, next.files...))
		next = alike[0]
	} else {
		p.programs = append(p.programs, next)
	}
	for _, name := range fresh {
		p.owners[name] = next
	}
}

// addStrays places the TypeScript files that no tsconfig lists. They join
// the nearest program, or are checked by themselves if its folder has several.
func (p *plan) addStrays(sources []string, whole bool) {
	byDir := map[string][]*program{}
	for _, program := range p.programs {
		dir := path.Dir(program.config.Name)
		byDir[dir] = append(byDir[dir], program)
	}
	homes := map[string]*program{}
	for _, name := range sources {
		dirs := tsconfig.Ancestors(name)
		if p.owners[name] != nil || !ts.IsTypeScript(name) {
			continue
		}
		dir := cmp.Or(lists.Find(dirs, func(dir string) bool { return byDir[dir] != nil }), dirs[len(dirs)-1])
		if !whole && byDir[dir] != nil {
			continue
		}
		if homes[dir] == nil {
			if near := byDir[dir]; len(near) == 1 {
				homes[dir] = near[0]
			} else {
				homes[dir] = &program{config: tsconfig.Strict(dir)}
				if len(near) > 0 {
					homes[dir].config = near[0].config
				}
				p.programs = append(p.programs, homes[dir])
			}
		}
		p.owners[name], homes[dir].files = homes[dir], append(homes[dir].files, name)
	}
	for _, home := range homes {
		slices.Sort(home.files)
	}
}

// noteImports notes what each program may import, so that those of a monorepo that have nothing to do
// with the Harness are not run. A file with a relative import may import all that its package does.
func (p *plan) noteImports(loaded *project.Project) {
	files, byPackage := map[string]*project.File{}, map[string]map[string]bool{}
	for _, file := range loaded.Files {
		if files[file.Name] = file; byPackage[file.Package] == nil {
			byPackage[file.Package] = map[string]bool{}
		}
		for _, specifier := range file.Imports {
			byPackage[file.Package][npm.ScopeOf(specifier)] = true
		}
		p.specifiers = append(p.specifiers, file.Imports...)
	}
	p.specifiers = lists.SortedSet(p.specifiers)
	own := loaded.Own.Scopes()
	for _, program := range p.programs {
		program.imports = map[string]bool{}
		for _, name := range program.files {
			for _, specifier := range files[name].Imports {
				if program.imports[npm.ScopeOf(specifier)] = true; strings.HasPrefix(specifier, ".") || strings.HasPrefix(specifier, "#") {
					maps.Copy(program.imports, byPackage[files[name].Package])
				}
			}
		}
		program.indirect = program.config.Options["paths"] != nil || intersect(program.imports, own)
	}
}

func intersect(a, b map[string]bool) bool {
	for key := range a {
		if b[key] {
			return true
		}
	}
	return false
}

// using returns the programs that may import from those scopes, or all if none seems to.
func (p *plan) using(scopes map[string]bool) []*program {
	programs := slices.DeleteFunc(slices.Clone(p.programs), func(p *program) bool { return !p.indirect && !intersect(p.imports, scopes) })
	if len(programs) == 0 {
		return p.programs
	}
	return programs
}

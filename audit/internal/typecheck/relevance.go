package typecheck

import (
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/npm"
)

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
	p.specifiers = sortedSet(p.specifiers)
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

package typecheck

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source"
)

// readImports notes what each program may import, so that those of a monorepo that have nothing to do
// with the Harness are not run. A file with a relative import may import all that its package does.
func (p *plan) readImports(ctx context.Context, dir *project.Dir, all []string) error {
	if len(p.programs) == 1 {
		p.programs[0].indirect = true
		return nil
	}
	imports, own := map[string]map[string]bool{".": {}}, map[string]bool{}
	for _, name := range all {
		if path.Base(name) == "package.json" {
			imports[path.Dir(name)] = map[string]bool{}
			text, _ := dir.ReadText(name) // a broken manifest names no package
			manifest, _ := jsondoc.ParseLenient(name, text)
			own[scopeOf(manifest.Get("name").Str())] = true
		}
	}
	importsOf := func(name string) map[string]bool {
		dirs := ancestors(name)
		return imports[dirs[slices.IndexFunc(dirs, func(dir string) bool { return imports[dir] != nil })]]
	}
	files := slices.Collect(maps.Keys(p.owners))
	files = slices.DeleteFunc(files, func(name string) bool { return p.owners[name] == nil })
	scopes, err := source.Map(ctx, files, func(name string) ([]string, error) { return importedScopes(dir, name), nil })
	byFile := map[string][]string{}
	for i := range scopes {
		byFile[files[i]] = scopes[i]
		for _, scope := range scopes[i] {
			importsOf(files[i])[scope] = true
		}
	}
	for _, program := range p.programs {
		program.imports = map[string]bool{}
		for _, name := range program.files {
			for _, scope := range byFile[name] {
				if program.imports[scope] = true; strings.HasPrefix(scope, ".") || strings.HasPrefix(scope, "#") {
					maps.Copy(program.imports, importsOf(name))
				}
			}
		}
		program.indirect = program.imports[unreadable] || program.config.options["paths"] != nil || intersect(program.imports, own)
	}
	return err
}

// unreadable stands for the scopes that a file with a syntax error imports from.
const unreadable = "/"

func importedScopes(dir *project.Dir, name string) []string {
	text, err := dir.ReadText(name)
	if err != nil {
		return []string{unreadable}
	}
	f, err := tsread.Tokenize(name, text)
	if err != nil {
		return []string{unreadable}
	}
	defer f.Release()
	var scopes []string
	for i, token := range f.Tokens {
		if token.Kind == tsread.String && (f.Is(i-1, "from") || f.Is(i-1, "import") || f.Is(i-1, "module") || f.Is(i-2, "import") || f.Is(i-2, "require")) {
			scopes = append(scopes, scopeOf(f.Value(i)))
		}
	}
	return sortedSet(scopes)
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

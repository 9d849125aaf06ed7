package typecheck

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/npm"
)

// Involving returns the errors that one commit shows by itself. They are in the sources that the
// project compiles, tests aside, and they go away when nothing of the Harness has a type. That leaves
// out the project's own mistakes, and most of what comes of its other packages not being installed.
func (c *Checker) Involving(ctx context.Context, s *harness.Surface) (*Result, error) {
	narrow := *c
	narrow.plan = c.compiled
	typed, err := narrow.Check(ctx, s)
	if err != nil || len(typed.Diagnostics) == 0 {
		return typed, err
	}
	untyped, err := narrow.check(ctx, s, folderSet{}, untypedFile)
	if err != nil {
		return nil, err
	}
	result, lacking := typed.Since(untyped), c.compiled.lacking(typed)
	for i, d := range result.Diagnostics {
		result.Diagnostics[i].Alone, result.Diagnostics[i].Lacking = true, lacking[d.File]
	}
	return result, nil
}

// lacking returns, for each file that imports a module whose real types the compiler did not
// see, directly or through other files, the name of one such module. Node's own do not count.
func (p *plan) lacking(r *Result) map[string]string {
	const notFound, noDeclarations = 2307, 7016
	modules, importers := map[string]string{}, map[string][]string{}
	var queue []string
	mark := func(file, module string) {
		if modules[file] == "" {
			modules[file], queue = module, append(queue, file)
		}
	}
	for _, d := range r.Diagnostics {
		if quoted := strings.Split(d.Message, "'"); (d.Code == notFound || d.Code == noDeclarations) && len(quoted) > 2 && !strings.HasPrefix(quoted[1], "node:") {
			mark(d.File, quoted[1])
		}
	}
	isSource := func(name string) bool { _, ok := p.owners[name]; return ok }
	for _, program := range p.programs {
		for _, alias := range program.config.Options["paths"].Members() {
			if strings.HasPrefix(alias.Key, npm.Scope) && slices.ContainsFunc(alias.Elements(), func(target *jsondoc.Value) bool {
				stub := program.config.Resolve(target) // it clashes with the real declarations
				return ts.IsDeclarations(stub) && isSource(stub)
			}) {
				for _, file := range program.files {
					mark(file, alias.Key)
				}
			}
		}
	}
	for _, file := range p.project.Files {
		for _, specifier := range file.Imports {
			candidates := ts.Candidates(path.Join(path.Dir(file.Name), specifier))
			if i := slices.IndexFunc(candidates, isSource); i >= 0 {
				importers[candidates[i]] = append(importers[candidates[i]], file.Name)
			} else if p.project.Own.Declares(&project.Ref{Op: project.Module, Name: specifier}) {
				mark(file.Name, specifier)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, importer := range importers[queue[0]] {
			mark(importer, modules[queue[0]])
		}
	}
	return modules
}

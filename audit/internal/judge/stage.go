package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
)

// stageOf says when a break of ref shows, where its rule does not say.
func stageOf(ref *project.Ref) report.Stage {
	switch {
	case ref.Op == project.Dependency && ref.Field != "dsh.client.external":
		return report.Install
	case isImport(ref) && (ref.TypeOnly || ref.Root().TypeOnly), ts.IsDeclarations(ref.File.Name) && ref.Mirror == "":
		return report.Build
	}
	return report.Run
}

// erased reports whether the compiler drops an import that is not marked as one
// of types, because the earlier commit shows each name that it takes to be a type.
func (t *trial) erased(u use) bool {
	if !ts.IsTypeScript(u.File.Name) {
		return false
	}
	names := []*project.Ref{u.Ref}
	if !u.IsImport() {
		names = t.namesFrom(u.Ref)
	}
	return len(names) > 0 && !slices.ContainsFunc(names, func(name *project.Ref) bool {
		before := t.from.Resolve(name)
		return !name.TypeOnly && (!before.Found() || !onlyTypes(before.Symbol))
	})
}

package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/npm"
)

var codePackageRemoved = report.Declare(report.Kind{
	Code: "package-removed", Topic: report.Uses, Waivable: true,
	Summary: "An import, a row of a cordis file or a package.json names a package that is gone.",
	Doc: "The finding says which package exports each imported name now, or which new package took this one's " +
		"place. It is a warning where the project allows for the absence: a `require` or `import()` inside a " +
		"`try`, a disabled row, a development or optional dependency, or types that the project declares itself.",
})

var codeSubpathRemoved = report.Declare(report.Kind{
	Code: "subpath-removed", Topic: report.Uses, Waivable: true,
	Summary: "The package is still there, but its `exports` no longer list this subpath.",
	Doc: "Node refuses a subpath that `exports` does not list, even if the file exists. Import the names from an " +
		"entry point that is left.",
})

var codeExportRemoved = report.Declare(report.Kind{
	Code: "export-removed", Topic: report.Uses, Waivable: true,
	Summary: "A module no longer exports a name that the project imports, re-exports or reads from its namespace.",
	Doc: "The finding names the module that exports it now, or a new export with a similar name or the same " +
		"declaration. A `declare module` of your own satisfies the compiler, but not the loader: it makes this a " +
		"warning only for an import of types.",
})

var codeImportUnresolved = report.Declare(report.Kind{
	Code: "import-unresolved", Topic: report.Uses, Waivable: true,
	Summary: "An import or a cordis row fails at this commit, and is not known to have worked at another.",
	Doc: "The project may be written for another Harness, or for a fork. Packages of the project itself, and " +
		"`@deepseek-ai` packages that are neither in the workspace nor named `dsh-…`, are not checked.",
})

// dshPrefix starts the names of the Harness's own packages.
const dshPrefix = npm.Scope + "dsh-"

func packageRemoved(t *trial, u use) []report.Finding {
	if u.Of != nil || !u.lost() {
		return nil
	}
	if _, status := t.to.Package(u.Name); !status.Absent() {
		return nil
	}
	old, _ := t.from.Package(u.Name)
	f := codePackageRemoved.Errorf(u.At, "the package %s is gone in %s", old.Name, t.to.Name).With("was: " + old.Dir)
	if u.Op == project.Dependency {
		f.Message += ", and " + u.Field + " names it"
	}
	return one(t.weighImport(u, t.afterPackage(u, f, old)))
}

// afterPackage gives f the next step for a package that is gone. A successor
// is named only where no import shows what the project needs of it.
func (t *trial) afterPackage(u use, f report.Finding, old *harness.Package) report.Finding {
	moved, allExported := t.whereNow(u)
	f = f.With(moved...).Editing(t.movingImports(u.Ref)...)
	imported := slices.ContainsFunc(old.Specifiers(), func(specifier string) bool {
		return slices.ContainsFunc(t.named(project.Module, specifier), func(module *project.Ref) bool { return len(t.namesFrom(module)) > 0 })
	})
	switch {
	case allExported:
		return f.Fixf("import those names from where they are now")
	case len(moved) > 0:
		return f.Fixf("remove this import, and replace each name as told above%s", t.changeOf(old.Dir))
	case imported && u.Op == project.Dependency:
		return f.Fixf("remove this; the findings at its imports say where each name went")
	}
	if heirs := t.heirs(old); len(heirs) > 0 {
		return f.Fixf("it was probably replaced by %s: name that instead, or do without it", strings.Join(heirs, " or "))
	}
	return f.Fixf("remove this, as no package was found in its place%s", t.changeOf(old.Dir))
}

func subpathRemoved(t *trial, u use) []report.Finding {
	if u.Of != nil || !u.lost() {
		return nil
	}
	p, _ := t.to.Package(u.Name)
	moved, _ := t.whereNow(u)
	f := codeSubpathRemoved.Errorf(u.At, "%s is no longer an entry point in %s", u.Name, t.to.Name).
		With("was: "+cmp.Or(t.from.Entry(u.Name).File, u.Name), "now: "+report.Some(p.Specifiers(), 8)+" ("+p.ManifestPath()+")").
		With(moved...).Editing(t.movingImports(u.Ref)...).
		Fixf("use an entry point that is left; %s shows the main one", report.ShowAPI.With(t.to.Name, p.Name))
	return one(t.weighImport(u, f))
}

func exportRemoved(t *trial, u use) []report.Finding {
	if !u.IsImport() {
		return nil
	}
	if u.after.Found() && onlyTypes(u.after.Symbol) && u.certain() && t.needsValue(u) {
		return one(codeExportRemoved.Errorf(u.At, "%s exports %s only as a type in %s", u.Of.Name, u.Name, t.to.Name).
			Quoting(t.wasAndNow(u.before.Declarations(), u.after.Decls)...).Fixf("do without its value"))
	}
	if !u.lost() {
		return nil
	}
	f := codeExportRemoved.Errorf(u.At, "%s no longer exports %s in %s", u.Of.Name, u.Name, t.to.Name).Quoting(t.from.Quote("was", u.before.Decls)...)
	u.before.Among, u.after.Among = t.from.Exports(u.Of.Name), t.to.Exports(u.Of.Name)
	if moved := t.movedTo(u.Ref); len(moved) > 0 {
		if f = f.Fixf("import it from %s", t.someHomes(u.Ref, moved)); t.certainHome(u.Ref) != "" {
			f = f.Editing(t.movingImports(u.Of)...)
		}
	} else {
		f = t.replace(u, f, "do without it; %s lists what is left", report.ShowAPI.With(t.to.Name, u.Of.Name))
	}
	return one(t.weighImport(u, f))
}

func onlyTypes(s harness.Symbol) bool {
	return s.TypeOnly || len(s.Decls) > 0 && !slices.ContainsFunc(s.Decls, func(d harness.Decl) bool { return d.Kind != ts.Interface && d.Kind != ts.Alias })
}

// needsValue reports whether an imported name must exist when the code runs. In
// TypeScript, a plain import may be of a type alone.
func (t *trial) needsValue(u use) bool {
	return !u.TypeOnly && (!ts.IsTypeScript(u.File.Name) || t.indexed().valued[u.Ref])
}

// importUnresolved finds the imports that fail, and are not known to have held before.
func importUnresolved(t *trial, u use) []report.Finding {
	if !u.fails() || u.Op == project.Dependency || t.declares(u) {
		return nil
	}
	if u.IsImport() {
		f := codeImportUnresolved.Errorf(u.At, "%s does not export %s in %s", u.Of.Name, u.Name, t.to.Name).
			Fixf("%s lists what it exports", report.ListExports.With(t.to.Name, u.Of.Name))
		if others := t.movedTo(u.Ref); len(others) > 0 {
			f = f.Fixf("import it from %s", report.Some(others, maxSuggestions))
		}
		return one(f)
	}
	name := npm.PackageOf(u.Name)
	if p, _ := t.to.Package(name); p != nil {
		return one(codeImportUnresolved.Errorf(u.At, "%s is not an entry point in %s", u.Name, t.to.Name).
			Fixf("use one of %s", report.Some(p.Specifiers(), 8)))
	}
	if !strings.HasPrefix(name, dshPrefix) {
		// The scope also has packages that were never in the workspace.
		return nil
	}
	moved, _ := t.whereNow(u)
	f := codeImportUnresolved.Errorf(u.At, "%s has no package %s", t.to.Name, name).With(moved...).
		Fixf("remove this, or name a package that %s lists", report.ListExports.With(t.to.Name))
	if t.project.Own.Redirects(name) {
		f = soften(f, "a package.json takes it from a path, a URL or an alias, so it may be someone else's")
	}
	return one(f)
}

// declares reports whether u imports only types, which the project declares itself.
func (t *trial) declares(u use) bool { return u.TypeOnly && t.project.Own.Declares(u.Ref) }

// weighImport says of a failed import of types that only the build breaks, or not even that.
func (t *trial) weighImport(u use, f report.Finding) report.Finding {
	if t.erased(u) {
		f.Breaks = report.Build
	}
	if t.declares(u) {
		return soften(f, "only types are imported, and the project declares them itself")
	}
	return f
}

package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
)

var codePackageRemoved = diag.Uses.Declare("package-removed",
	"An import, a row of a cordis file or a package.json names a package that is gone.",
	"The finding says which package exports each imported name now, or which new package took this one's",
	"place. It is a warning where the project allows for the absence: a `require` or `import()` inside a",
	"`try`, a disabled row, a development or optional dependency, or types that the project declares itself.")

var codeSubpathRemoved = diag.Uses.Declare("subpath-removed",
	"The package is still there, but its `exports` no longer list this subpath.",
	"Node refuses a subpath that `exports` does not list, even if the file exists. Import the names from an",
	"entry point that is left.")

var codeExportRemoved = diag.Uses.Declare("export-removed",
	"A module no longer exports a name that the project imports, re-exports or reads from its namespace.",
	"The finding names the module that exports it now, or a new export with a similar name or the same",
	"declaration. A `declare module` of your own satisfies the compiler, but not the loader: it makes this a",
	"warning only for an import of types.")

var codeImportUnresolved = diag.Uses.Declare("import-unresolved",
	"An import or a cordis row fails at this commit, and is not known to have worked at another.",
	"The project may be written for another Harness, or for a fork. Packages of the project itself, and",
	"`@deepseek-ai` packages that are neither in the workspace nor named `dsh-…`, are not checked.")

// IsFailedImport reports whether a kind of finding is about an import that leads nowhere.
func IsFailedImport(code report.Code) bool {
	return code == codePackageRemoved || code == codeSubpathRemoved || code == codeExportRemoved || code == codeImportUnresolved
}

func missingModule(pass *analysis.Pass, u analysis.Use) {
	if !u.After.Missing() || u.Op == project.Dependency && !u.Lost() {
		return
	}
	d := analysis.Diagnostic{Effect: analysis.Fails}
	name := npm.PackageOf(u.Name)
	switch p, _ := pass.To.Package(name); {
	case u.Lost() && p == nil:
		old, _ := pass.From.Package(name)
		f := diag.Findingf(codePackageRemoved, u.At, "the package %s is gone in %s", name, pass.To.Name).With("was: " + old.Dir)
		if u.Op == project.Dependency {
			f.Message += ", and " + u.Field + " names it"
		}
		d.Finding = advice.AfterPackage(pass, u, f, old)
	case u.Lost():
		moved, _ := advice.WhereNow(pass, u)
		d.Finding = diag.Findingf(codeSubpathRemoved, u.At, "%s is no longer an entry point in %s", u.Name, pass.To.Name).
			With("was: "+cmp.Or(pass.From.Entry(u.Name).File, u.Name), "now: "+diag.Some(p.Specifiers(), 8)+" ("+p.ManifestPath()+")").
			With(moved...).Editing(advice.MovingImports(pass, u.Ref)...).
			Fixf("use an entry point that is left; %s shows the main one", report.ShowAPI.With(pass.To.Name, p.Name))
	case p != nil:
		d.Finding = diag.Findingf(codeImportUnresolved, u.At, "%s is not an entry point in %s", u.Name, pass.To.Name).
			Fixf("use one of %s", diag.Some(p.Specifiers(), 8))
	case strings.HasPrefix(name, advice.PackagePrefix):
		moved, _ := advice.WhereNow(pass, u)
		d.Finding = diag.Findingf(codeImportUnresolved, u.At, "%s has no package %s", pass.To.Name, name).With(moved...).
			Fixf("remove this, or name a package that %s lists", report.SearchAPI.With(pass.To.Name, strings.TrimPrefix(name, advice.PackagePrefix)))
		if pass.Project.Own.Redirects(name) && !resolve.IsBundle(u.File) { // what is installed is not there for the browser
			d.Unknown = "a package.json takes it from a path, a URL or an alias, so it may be someone else's"
		}
	default: // the scope also has packages that were never in the workspace
		return
	}
	pass.Report(d)
}

func missingExport(pass *analysis.Pass, u analysis.Use) {
	d := analysis.Diagnostic{Effect: analysis.Fails, Held: u.Before.Found()}
	switch {
	case !u.IsImport():
		return
	case u.After.Found() && analysis.OnlyTypes(u.After.Symbol) && pass.NeedsValue(u.Ref):
		d.Finding = diag.Findingf(codeExportRemoved, u.At, "%s exports %s only as a type in %s", u.Of.Name, u.Name, pass.To.Name).
			Quoting(pass.WasAndNow(u.Before.Declarations(), u.After.Decls)...).Fixf("do without its value")
	case u.Lost():
		d.Finding = diag.Findingf(codeExportRemoved, u.At, "%s no longer exports %s in %s", u.Of.Name, u.Name, pass.To.Name).
			Quoting(pass.From.Quote("was", u.Before.Decls)...)
		d = advice.AfterExport(pass, u, d)
	case u.After.Missing():
		d.Finding = diag.Findingf(codeImportUnresolved, u.At, "%s does not export %s in %s", u.Of.Name, u.Name, pass.To.Name).
			Fixf("%s lists what it exports", report.ListExports.With(pass.To.Name, u.Of.Name))
		if others := advice.MovedTo(pass, u.Ref); len(others) > 0 {
			d.Finding = d.Fixf("import it from %s", diag.Some(others, advice.MaxSuggestions))
		}
	default:
		return
	}
	pass.Report(d)
}

var codeSubpathUnpublished = diag.Uses.Declare("subpath-unpublished",
	"An import leads to a file that is in the Harness's repository, but not in the published package.",
	"Most packages export `./src/*` for the Harness's own use, and their `files` leave `src` out. It is an",
	"error where the project takes the package from a registry, and is not reported where it takes it from",
	"a path or a URL, or maps the import in the `paths` of a tsconfig.")

func subpathUnpublished(pass *analysis.Pass, u analysis.Use) {
	p, _ := pass.To.Package(u.Name)
	if !u.After.Found() || !p.LeavesOut(u.Name) || pass.Project.Own.Redirects(p.Name) || pass.Project.Maps(u.File, u.Name) {
		return
	}
	d := analysis.Diagnostic{Effect: analysis.Fails}
	d.Finding = diag.Findingf(codeSubpathUnpublished, u.At, "%s is not in the published package of %s", u.Name, pass.To.Name).
		With(`the "files" of `+p.ManifestPath()+" leave it out").Fixf("use one of %s", diag.Some(p.Specifiers(), 8))
	if len(pass.Named(project.Dependency, p.Name)) == 0 {
		d.Unknown = "no package.json asks for the package, so it may come from a checkout of the Harness"
	}
	pass.Report(d)
}

// CodeModuleUnshared is known to the fold of the compiler's errors.
var CodeModuleUnshared = diag.Uses.Declare("module-unshared",
	"Browser code needs a module that the shell does not share with every bundle.",
	"A bundle leaves the shared modules external and requires them as it loads: those of `PLATFORM_MODULES`,",
	"and the packages with `dsh.client.immediately`. If one is missing, the whole Client half fails to",
	"load. Bundle the module, import only its types, or request it in `dsh.client.external` if it has a",
	"browser half of its own. Source files, which a build may still bundle, are told only of a module that",
	"the earlier commit shared.")

func moduleUnshared(pass *analysis.Pass, u analysis.Use) {
	if u.TypeOnly || u.File.Side != project.Client || u.File.Test {
		return
	}
	shared, loadable := loader.Shares(pass.To, u.Name)
	if shared {
		return
	}
	after, before := pass.To.SharedModules(), harness.Symbol{}
	if pass.From != nil {
		before = pass.From.SharedModules().Get(u.Name)
	}
	// A commit that lacks the whole list, such as that of preloaded modules, loads them another way.
	lost := before.Present() && (before.Decls[0].Name == "PLATFORM_MODULES" ||
		slices.ContainsFunc(after.Symbols, func(s harness.Symbol) bool { return s.Decls[0].Name == before.Decls[0].Name }))
	p, _ := pass.To.Package(u.Name)
	if !lost && (!resolve.IsBundle(u.File) || u.Optional || p == nil && u.Conditional) || (loadable || p == nil) && requests(pass, u) {
		return
	}
	if after.Incomplete != "" {
		pass.Undecided(after.Incomplete)
		return
	}
	d := analysis.Diagnostic{Effect: analysis.Fails, Held: lost}
	d.Finding = diag.Findingf(CodeModuleUnshared, u.At, "the browser does not share %s in %s, so this bundle fails where it requires it", u.Name, pass.To.Name).
		Fixf("bundle it; the modules that can stay external are %s", publicNames(after))
	switch {
	case lost:
		d.Finding = diag.Findingf(CodeModuleUnshared, u.At, "the browser no longer shares %s in %s, so a bundle that requires it fails to load", u.Name, pass.To.Name).
			With("was: listed in " + before.Decls[0].Name + " (" + before.Decls[0].Place().String() + ")").
			Fixf("bundle it, or stop importing its values")
	case loadable:
		d.Unknown = "it is there if its own row happens to load first"
		d.Finding = d.Fixf(`list it in "dsh.client.external", which has the browser load it first`)
	case p == nil:
		d.Unknown = "it may be the browser half of another plugin"
	}
	pass.Report(d)
}

// requests reports whether u's package asks the browser for the module, by either of its names.
func requests(pass *analysis.Pass, u analysis.Use) bool {
	name := strings.TrimSuffix(u.Name, resolve.ClientSubpath)
	return slices.ContainsFunc(slices.Concat(pass.Named(project.Dependency, name), pass.Named(project.Dependency, name+resolve.ClientSubpath)), func(ref *project.Ref) bool {
		return ref.Field == "dsh.client.external" && ref.File.Package == u.File.Package
	})
}

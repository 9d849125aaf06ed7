package compat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/npm"
)

const (
	codePackageRemoved   report.Code = "package-removed"
	codeSubpathRemoved   report.Code = "subpath-removed"
	codeExportRemoved    report.Code = "export-removed"
	codeImportUnresolved report.Code = "import-unresolved"
	codeModuleUnshared   report.Code = "module-unshared"
)

// dshPrefix starts the names of the Harness's own packages.
const dshPrefix = npm.Scope + "dsh-"

func packageRemoved(m *move, u use) []report.Finding {
	if u.Of != nil || !u.lost() {
		return nil
	}
	if _, status := m.to.Package(u.Name); !status.Absent() {
		return nil
	}
	old, _ := m.from.Package(u.Name)
	f := codePackageRemoved.Errorf(u.Place(), "the package %s is gone in %s", old.Name, m.to.name).With("was: " + old.Dir)
	if u.Op == usage.Dependency {
		f.Message += ", and " + u.Field + " names it"
	}
	moved, heirs := m.whereNow(u), m.heirs(old)
	switch {
	case len(moved) > 0:
		f = f.With(moved...).Fixf("import those names from where they are now")
	case len(heirs) > 0:
		f = f.Fixf("it was probably replaced by %s: name that instead, or do without it", strings.Join(heirs, " or "))
	default:
		f = f.Fixf("remove this; `dshlock api %s --names` lists what is left", m.to.name)
	}
	return one(m.unlessDeclared(u, f))
}

func subpathRemoved(m *move, u use) []report.Finding {
	if u.Of != nil || !u.lost() {
		return nil
	}
	p, _ := m.to.Package(u.Name)
	f := codeSubpathRemoved.Errorf(u.Place(), "%s is no longer an entry point in %s", u.Name, m.to.name).
		With("was: "+cmp.Or(m.from.Entry(u.Name).File, u.Name), "now: "+report.Some(p.Specifiers(), 8)+" ("+p.ManifestPath()+")").
		With(m.whereNow(u)...).
		Fixf("use an entry point that is left; `dshlock api %s %s` shows the main one", m.to.name, p.Name)
	return one(m.unlessDeclared(u, f))
}

func exportRemoved(m *move, u use) []report.Finding {
	if !u.IsImport() || !u.before.present() {
		return nil
	}
	if u.after.present() && onlyTypes(u.after.Symbol) && !onlyTypes(u.before.Symbol) && m.needsValue(u) {
		return one(codeExportRemoved.Errorf(u.Place(), "%s exports %s only as a type in %s", u.Of.Name, u.Name, m.to.name).
			With(wasAndNow(u.before.Decls, u.after.Decls)...).Fixf("do without its value"))
	}
	if !u.after.absent() {
		return nil
	}
	f := codeExportRemoved.Errorf(u.Place(), "%s no longer exports %s in %s", u.Of.Name, u.Name, m.to.name).With(quote("was", u.before.Decls)...)
	u.before.among, u.after.among = m.from.Exports(u.Of.Name), m.to.Exports(u.Of.Name)
	if moved := m.movedTo(u.Ref); len(moved) > 0 {
		f = f.Fixf("import it from %s", report.Some(moved, maxSuggestions))
	} else {
		f = m.replace(u, f, "do without it; `dshlock api %s %s` lists what is left", m.to.name, u.Of.Name)
	}
	return one(m.unlessDeclared(u, f))
}

func onlyTypes(s surface.Symbol) bool {
	return s.TypeOnly || len(s.Decls) > 0 && !slices.ContainsFunc(s.Decls, func(d surface.Decl) bool { return d.Kind != tsread.Interface && d.Kind != tsread.Alias })
}

// needsValue reports whether an imported name must exist when the code runs. In
// TypeScript, a plain import may be of a type alone.
func (m *move) needsValue(u use) bool {
	return !u.TypeOnly && (!tsread.IsTypeScript(u.File.Name) || slices.ContainsFunc(m.uses.Refs, func(ref *usage.Ref) bool { return ref.Of == u.Ref }))
}

// importUnresolved is the outright check: it needs no earlier commit.
func importUnresolved(m *move, u use) []report.Finding {
	if !u.after.absent() || u.Op == usage.Dependency || m.declares(u) {
		return nil
	}
	if u.IsImport() {
		f := codeImportUnresolved.Errorf(u.Place(), "%s does not export %s in %s", u.Of.Name, u.Name, m.to.name).
			Fixf("`dshlock api %s %s --names` lists what it exports", m.to.name, u.Of.Name)
		if others := m.exportersOf(u.Name); len(others) > 0 {
			f = f.Fixf("import it from %s", report.Some(others, maxSuggestions))
		}
		return one(f)
	}
	name := npm.PackageOf(u.Name)
	if p, _ := m.to.Package(name); p != nil {
		return one(codeImportUnresolved.Errorf(u.Place(), "%s is not an entry point in %s", u.Name, m.to.name).
			Fixf("use one of %s", report.Some(p.Specifiers(), 8)))
	}
	if !strings.HasPrefix(name, dshPrefix) {
		// The scope also has packages that were never in the workspace.
		return nil
	}
	f := codeImportUnresolved.Errorf(u.Place(), "%s has no package %s", m.to.name, name).With(m.whereNow(u)...).
		Fixf("remove this, or name a package that `dshlock scan %s --format json` lists", m.to.name)
	if m.uses.Own.Redirects(name) {
		f = soften(f, "a package.json takes it from a path, a URL or an alias, so it may be someone else's")
	}
	return one(f)
}

// declares reports whether u imports only types, which the project declares itself.
func (m *move) declares(u use) bool { return u.TypeOnly && m.uses.Own.Declares(u.Ref) }

func (m *move) unlessDeclared(u use, f report.Finding) report.Finding {
	if m.declares(u) {
		return soften(f, "only types are imported, and the project declares them itself")
	}
	return f
}

func moduleUnshared(m *move, u use) []report.Finding {
	if u.Op != usage.Module || m.from == nil || u.TypeOnly || u.File.Side != usage.Client || u.File.Test {
		return nil
	}
	before := m.from.SharedModules().Get(u.Name)
	after := m.to.SharedModules()
	if !before.Present() || !after.Get(u.Name).Absent() || m.requests(u) {
		return nil
	}
	// A commit that lacks the whole list, such as that of preloaded modules, loads them another way.
	if !slices.ContainsFunc(after.Symbols, func(s surface.Symbol) bool { return s.Decls[0].Name == before.Decls[0].Name }) && before.Decls[0].Name != "PLATFORM_MODULES" {
		return nil
	}
	return one(codeModuleUnshared.Errorf(u.Place(), "the browser no longer shares %s in %s, so a bundle that requires it fails to load", u.Name, m.to.name).
		With("was: listed in " + before.Decls[0].Name + " (" + before.Decls[0].Place().String() + ")").
		Fixf("bundle it, or stop importing its values"))
}

// requests reports whether u's package asks the browser for the module by name.
func (m *move) requests(u use) bool {
	return slices.ContainsFunc(m.uses.Refs, func(ref *usage.Ref) bool {
		return ref.Field == "dsh.client.external" && ref.Name == u.Name && ref.File.Package == u.File.Package
	})
}

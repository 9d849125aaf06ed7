package advice

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
)

// heirs returns the new packages that may stand in for one that is gone: the
// one in its folder, those that took over most of its exports, or those with a
// name like its own.
func heirs(pass *analysis.Pass, old *harness.Package) []string {
	var added []string
	packages, _ := pass.To.Packages()
	for _, p := range packages {
		if _, status := pass.From.Package(p.Name); !status.Absent() {
			continue
		} else if p.Dir == old.Dir {
			return []string{p.Name}
		}
		added = append(added, p.Name)
	}
	exports := pass.From.Exports(old.Name).Symbols
	taken := map[string]int{}
	for _, symbol := range exports {
		for _, specifier := range NewExporters(pass, symbol.Name) {
			if taken[specifier]++; 2*taken[specifier] > len(exports) && len(exports) > 2 {
				return []string{npm.PackageOf(specifier)}
			}
		}
	}
	return Likely(old.Name, added)
}

// WhereNow says what became of each name that u takes from a lost module, and
// whether all of them can still be imported.
func WhereNow(pass *analysis.Pass, u analysis.Use) (lines []string, allExported bool) {
	allExported = true
	for _, ref := range pass.Steps(u.Ref) {
		old := pass.From.Resolve(ref).Declarations()
		if now := MovedTo(pass, ref); len(now) > 0 {
			lines = append(lines, ref.Name+" is now in "+someHomes(pass, ref, now))
			continue
		}
		allExported = false
		if step := withoutImport(pass, ref, old); step != "" {
			lines = append(lines, ref.Name+" "+step)
		} else if len(old) > 0 {
			lines = append(lines, ref.Name+" is gone, and nothing was found in its place")
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines), allExported && len(lines) > 0
}

// someHomes lists the specifiers that export a name now, and says so if none declares it as before.
func someHomes(pass *analysis.Pass, name *project.Ref, specifiers []string) string {
	text, before := diag.Some(specifiers, MaxSuggestions), pass.From.Resolve(name)
	if before.Found() && !slices.ContainsFunc(specifiers, func(specifier string) bool {
		return slices.Equal(pass.To.Export(specifier, name.Name).Signatures(), before.Signatures())
	}) {
		text += ", where it is declared differently: " + resolve.Clip(strings.Join(pass.To.Export(specifiers[0], name.Name).Signatures(), "; "))
	}
	return text
}

// withoutImport says how to have a name that can no longer be imported, or returns "".
func withoutImport(pass *analysis.Pass, name *project.Ref, old []harness.Decl) string {
	if service, method := asMethod(pass, name, old); service != "" {
		return fmt.Sprintf("is now a method of a service: %s (%s)", callOnService(service, name.Name), method.Decls[0].Place())
	}
	if d, ok := unexported(pass, old); ok {
		return fmt.Sprintf("can no longer be imported here; to keep it, copy it from %s", d.Place())
	}
	return ""
}

// MovedTo returns the specifiers from which an imported name can be had now:
// those that gained it, or else those that export the same declaration.
func MovedTo(pass *analysis.Pass, name *project.Ref) []string {
	unusable := func(specifier string) bool { return !canImport(pass, name, specifier) }
	if gained := slices.DeleteFunc(NewExporters(pass, name.Name), unusable); len(gained) > 0 {
		return gained
	}
	before := pass.From.Resolve(name)
	return slices.DeleteFunc(slices.Clone(ExportersOf(pass, name.Name)), func(specifier string) bool {
		return unusable(specifier) || before.Found() && !slices.Equal(pass.To.Export(specifier, name.Name).Signatures(), before.Signatures())
	})
}

// canImport reports whether taking a name from another specifier would raise no error of its own.
func canImport(pass *analysis.Pass, name *project.Ref, specifier string) bool {
	if !pass.NeedsValue(name) {
		return true
	}
	shared, loadable := loader.Shares(pass.To, specifier)
	external := resolve.IsBundle(name.File) && !loadable || pass.From != nil && pass.From.SharedModules().Get(specifier).Present()
	return !analysis.OnlyTypes(pass.To.Export(specifier, name.Name)) && (shared || !external || name.File.Side != project.Client)
}

// NewExporters returns the specifiers that export a name now, and did not at the earlier commit.
func NewExporters(pass *analysis.Pass, name string) []string {
	return slices.DeleteFunc(slices.Clone(ExportersOf(pass, name)), func(specifier string) bool {
		return pass.From != nil && pass.From.Export(specifier, name).Present()
	})
}

// ExportersOf returns the specifiers of published packages that export a name
// at the new commit. The names that every plugin has say nothing, and have none.
func ExportersOf(pass *analysis.Pass, name string) []string {
	type key struct{}
	return analysis.Cached(pass, key{}, func() map[string][]string {
		exporters := map[string][]string{}
		packages, _ := pass.To.Packages()
		for _, p := range packages {
			for _, specifier := range p.Specifiers() {
				for _, symbol := range pass.To.Exports(specifier).Symbols {
					if !p.Private && !harness.IsTestSupport(p.Dir) && !slices.Contains([]string{"default", "apply", "inject", "name", "Config"}, symbol.Name) {
						exporters[symbol.Name] = append(exporters[symbol.Name], specifier)
					}
				}
			}
		}
		return exporters
	})[name]
}

// TypeNames returns the words of a text that may name types.
func TypeNames(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < 2 || word[0] < 'A' || word[0] > 'Z' })
}

// AfterPackage gives f the next step for a package that is gone. A successor
// is named only where no import shows what the project needs of it.
func AfterPackage(pass *analysis.Pass, u analysis.Use, f diag.Finding, old *harness.Package) diag.Finding {
	moved, allExported := WhereNow(pass, u)
	f = f.With(moved...).Editing(MovingImports(pass, u.Ref)...)
	imported := slices.ContainsFunc(old.Specifiers(), func(specifier string) bool {
		return slices.ContainsFunc(pass.Named(project.Module, specifier), func(module *project.Ref) bool { return len(pass.Steps(module)) > 0 })
	})
	switch {
	case allExported:
		return f.Fixf("import those names from where they are now")
	case len(moved) > 0:
		return f.Fixf("remove this import, and replace each name as told above%s", changeOf(pass, old.Dir))
	case imported && u.Op == project.Dependency:
		return f.Fixf("remove this; the findings at its imports say where each name went")
	}
	if heirs := heirs(pass, old); len(heirs) > 0 {
		return f.Fixf("it was probably replaced by %s: name that instead, or do without it", strings.Join(heirs, " or "))
	}
	return f.Fixf("remove this, as no package was found in its place%s", changeOf(pass, old.Dir))
}

// AfterExport gives d the next step for an imported name that is gone.
func AfterExport(pass *analysis.Pass, u analysis.Use, d analysis.Diagnostic) analysis.Diagnostic {
	moved := MovedTo(pass, u.Ref)
	if len(moved) == 0 {
		u.Before, u.After = resolve.LookUp(pass.From.Exports(u.Of.Name), u.Name), resolve.LookUp(pass.To.Exports(u.Of.Name), u.Name)
		return Replace(pass, u, d, report.Textf("do without it; %s lists what is left", report.ListExports.With(pass.To.Name, u.Of.Name)))
	}
	if d.Finding = d.Fixf("import it from %s", someHomes(pass, u.Ref, moved)); certainHome(pass, u.Ref) != "" {
		d.Finding = d.Editing(MovingImports(pass, u.Of)...)
	}
	return d
}

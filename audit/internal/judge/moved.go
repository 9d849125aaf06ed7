package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/npm"
)

// heirs returns the new packages that may stand in for one that is gone: the
// one in its folder, those that took over most of its exports, or those with a
// name like its own.
func (t *trial) heirs(old *harness.Package) []string {
	var added []string
	packages, _ := t.to.Packages()
	for _, p := range packages {
		if _, status := t.from.Package(p.Name); !status.Absent() {
			continue
		} else if p.Dir == old.Dir {
			return []string{p.Name}
		}
		added = append(added, p.Name)
	}
	exports := t.from.Exports(old.Name).Symbols
	taken := map[string]int{}
	for _, symbol := range exports {
		for _, specifier := range t.newExporters(symbol.Name) {
			if taken[specifier]++; 2*taken[specifier] > len(exports) && len(exports) > 2 {
				return []string{npm.PackageOf(specifier)}
			}
		}
	}
	return likely(old.Name, added)
}

// whereNow says what became of each name that u takes from a lost module, and
// whether all of them can still be imported.
func (t *trial) whereNow(u use) (lines []string, allExported bool) {
	allExported = true
	for _, ref := range t.namesFrom(u.Ref) {
		old := t.from.Resolve(ref).Declarations()
		if now := t.movedTo(ref); len(now) > 0 {
			lines = append(lines, ref.Name+" is now in "+t.someHomes(ref, now))
			continue
		}
		allExported = false
		if step := t.withoutImport(ref, old); step != "" {
			lines = append(lines, ref.Name+" "+step)
		} else if len(old) > 0 {
			lines = append(lines, ref.Name+" is gone, and nothing was found in its place")
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines), allExported && len(lines) > 0
}

// someHomes lists the specifiers that export a name now, and says so if none declares it as before.
func (t *trial) someHomes(name *project.Ref, specifiers []string) string {
	text, before := report.Some(specifiers, maxSuggestions), t.from.Resolve(name)
	if before.Found() && !slices.ContainsFunc(specifiers, func(specifier string) bool {
		return slices.Equal(t.to.Export(specifier, name.Name).Signatures(), before.Signatures())
	}) {
		text += ", where it is declared differently: " + resolve.Clip(strings.Join(t.to.Export(specifiers[0], name.Name).Signatures(), "; "))
	}
	return text
}

// withoutImport says how to have a name that can no longer be imported, or returns "".
func (t *trial) withoutImport(name *project.Ref, old []harness.Decl) string {
	if service, method := t.asMethod(name, old); service != "" {
		return fmt.Sprintf("is now a method of a service: %s (%s)", callOnService(service, name.Name), method.Decls[0].Place())
	}
	if d, ok := t.unexported(old); ok {
		return fmt.Sprintf("can no longer be imported here; to keep it, copy it from %s", d.Place())
	}
	return ""
}

func (t *trial) namesFrom(module *project.Ref) []*project.Ref {
	if t.names == nil {
		t.names = map[*project.Ref][]*project.Ref{}
		for _, ref := range t.project.Refs {
			if ref.IsImport() {
				t.names[ref.Of] = append(t.names[ref.Of], ref)
			}
		}
	}
	return t.names[module]
}

// movedTo returns the specifiers from which an imported name can be had now:
// those that gained it, or else those that export the same declaration.
func (t *trial) movedTo(name *project.Ref) []string {
	unusable := func(specifier string) bool { return !t.canImport(name, specifier) }
	if gained := slices.DeleteFunc(t.newExporters(name.Name), unusable); len(gained) > 0 {
		return gained
	}
	before := t.from.Resolve(name)
	return slices.DeleteFunc(slices.Clone(t.exportersOf(name.Name)), func(specifier string) bool {
		return unusable(specifier) || before.Found() && !slices.Equal(t.to.Export(specifier, name.Name).Signatures(), before.Signatures())
	})
}

// canImport reports whether taking a name from another specifier would raise no error of its own.
func (t *trial) canImport(name *project.Ref, specifier string) bool {
	if !t.needsValue(use{Ref: name}) {
		return true
	}
	if onlyTypes(t.to.Export(specifier, name.Name)) {
		return false
	}
	module, unknown := *name.Of, t.unknown
	module.Name = specifier
	found := moduleUnshared(t, use{Ref: &module})
	t.unknown = unknown
	return report.Count(found, report.Error) == 0
}

func (t *trial) newExporters(name string) []string {
	return slices.DeleteFunc(slices.Clone(t.exportersOf(name)), func(specifier string) bool {
		return t.from != nil && t.from.Export(specifier, name).Present()
	})
}

// exportersOf returns the specifiers of published packages that export a name
// at the new commit. The names that every plugin has say nothing, and have none.
func (t *trial) exportersOf(name string) []string {
	if t.exporters == nil {
		t.exporters = map[string][]string{}
		packages, _ := t.to.Packages()
		for _, p := range packages {
			for _, specifier := range p.Specifiers() {
				for _, symbol := range t.to.Exports(specifier).Symbols {
					if !p.Private && !isTestSupport(p.Dir) {
						t.exporters[symbol.Name] = append(t.exporters[symbol.Name], specifier)
					}
				}
			}
		}
		for _, common := range []string{"default", "apply", "inject", "name", "Config"} {
			delete(t.exporters, common)
		}
	}
	return t.exporters[name]
}

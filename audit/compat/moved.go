package compat

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/npm"
)

// heirs returns the new packages that may stand in for one that is gone: the
// one in its folder, those that took over most of its exports, or those with a
// name like its own.
func (m *move) heirs(old *surface.Package) []string {
	var added []string
	packages, _ := m.to.Packages()
	for _, p := range packages {
		if _, status := m.from.Package(p.Name); !status.Absent() {
			continue
		} else if p.Dir == old.Dir {
			return []string{p.Name}
		}
		added = append(added, p.Name)
	}
	exports := m.from.Exports(old.Name).Symbols
	taken := map[string]int{}
	for _, symbol := range exports {
		for _, specifier := range m.newExporters(symbol.Name) {
			if taken[specifier]++; 2*taken[specifier] > len(exports) && len(exports) > 2 {
				return []string{npm.PackageOf(specifier)}
			}
		}
	}
	return likely(old.Name, added)
}

// whereNow says where the names that u takes from a lost module are exported now.
func (m *move) whereNow(u use) (lines []string) {
	for _, ref := range m.namesFrom(u.Ref) {
		if now := m.movedTo(ref); len(now) > 0 {
			lines = append(lines, ref.Name+" is now in "+report.Some(now, maxSuggestions))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func (m *move) namesFrom(module *usage.Ref) []*usage.Ref {
	if m.names == nil {
		m.names = map[*usage.Ref][]*usage.Ref{}
		for _, ref := range m.uses.Refs {
			if ref.IsImport() {
				m.names[ref.Of] = append(m.names[ref.Of], ref)
			}
		}
	}
	return m.names[module]
}

// movedTo returns the specifiers from which an imported name can be had now:
// those that gained it, or else those that export the same declaration.
func (m *move) movedTo(name *usage.Ref) []string {
	if gained := m.newExporters(name.Name); len(gained) > 0 {
		return gained
	}
	before := m.from.resolve(name)
	return slices.DeleteFunc(slices.Clone(m.exportersOf(name.Name)), func(specifier string) bool {
		return before.present() && !slices.Equal(m.to.Export(specifier, name.Name).Signatures(), before.Signatures())
	})
}

func (m *move) newExporters(name string) []string {
	return slices.DeleteFunc(slices.Clone(m.exportersOf(name)), func(specifier string) bool {
		return m.from != nil && m.from.Export(specifier, name).Present()
	})
}

// exportersOf returns the specifiers of published packages that export a name
// at the new commit. The names that every plugin has say nothing, and have none.
func (m *move) exportersOf(name string) []string {
	if m.exporters == nil {
		m.exporters = map[string][]string{}
		packages, _ := m.to.Packages()
		for _, p := range packages {
			for _, specifier := range p.Specifiers() {
				for _, symbol := range m.to.Exports(specifier).Symbols {
					if !p.Private && !strings.Contains(p.Dir, "/test-support/") {
						m.exporters[symbol.Name] = append(m.exporters[symbol.Name], specifier)
					}
				}
			}
		}
		for _, common := range []string{"default", "apply", "inject", "name", "Config"} {
			delete(m.exporters, common)
		}
	}
	return m.exporters[name]
}

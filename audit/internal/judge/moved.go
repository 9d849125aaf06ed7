package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/npm"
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

// whereNow says where the names that u takes from a lost module are exported now.
func (t *trial) whereNow(u use) (lines []string) {
	for _, ref := range t.namesFrom(u.Ref) {
		if now := t.movedTo(ref); len(now) > 0 {
			lines = append(lines, ref.Name+" is now in "+report.Some(now, maxSuggestions))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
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
	if gained := t.newExporters(name.Name); len(gained) > 0 {
		return gained
	}
	before := t.from.resolve(name)
	return slices.DeleteFunc(slices.Clone(t.exportersOf(name.Name)), func(specifier string) bool {
		return before.present() && !slices.Equal(t.to.Export(specifier, name.Name).Signatures(), before.Signatures())
	})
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
					if !p.Private && !strings.Contains(p.Dir, "/test-support/") {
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

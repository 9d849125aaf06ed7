package compat

import (
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/audit/usage"
)

// A move compares one project's uses at two commits. Without from, it can only
// check what must hold at to whatever came before.
type move struct {
	uses     *usage.Uses
	from, to *release

	// aware holds what each file uses that only to has.
	aware map[awareness]bool
	// warned holds the changed declarations that each file was told of.
	warned map[warning]bool
	// details holds what changed between an old and a new declaration.
	details map[[2]*tsread.Decl][]string
	// unknown lists the uses that held before and cannot be judged now.
	unknown []string
	// names lists the names that each import takes.
	names map[*usage.Ref][]*usage.Ref
	// exporters lists, by name, the specifiers that export it at to.
	exporters map[string][]string
}

type awareness struct {
	file *usage.File
	what string
}

// A use is a ref with what it leads to on either side.
type use struct {
	*usage.Ref
	before, after *target
}

// lost reports whether u held before and is known to fail now.
func (u use) lost() bool { return u.before.present() && u.after.absent() }

// A rule finds one kind of break. It returns nil for a use that does not have it.
type rule func(*move, use) []report.Finding

func one(f report.Finding) []report.Finding { return []report.Finding{f} }

// importRules apply to what loads or names a package. Of each list, only the
// first rule that has something to say of a use is heard.
func importRules() []rule {
	return []rule{packageRemoved, subpathRemoved, exportRemoved, importUnresolved, moduleUnshared, useUnknown, declarationChanged}
}

// useRules apply to every other use.
func useRules() []rule {
	return []rule{
		serviceRemoved, eventRemoved, recordRemoved, slotRemoved, rowRemoved, memberRemoved,
		argumentsChanged, becameAsync, becameSync, propertiesChanged, useUnknown, declarationChanged,
	}
}

func newMove(uses *usage.Uses, from, to *release) *move {
	if from != nil {
		to.base = from
	}
	return &move{uses: uses, from: from, to: to, warned: map[warning]bool{}, details: map[[2]*tsread.Decl][]string{}}
}

func isImport(ref *usage.Ref) bool {
	return ref.Op == usage.Module || ref.Op == usage.Row || ref.Op == usage.Dependency || ref.IsImport()
}

func isOtherUse(ref *usage.Ref) bool { return !isImport(ref) }

func namesService(ref *usage.Ref) bool {
	return ref.Op == usage.Inject || ref.Op == usage.Service || ref.Op == usage.Lookup
}

// apply runs the rules on the refs that are wanted.
func (m *move) apply(rules []rule, wanted func(*usage.Ref) bool) []report.Finding {
	var found findings
	for _, ref := range m.uses.Refs {
		if !wanted(ref) || m.uses.Own.Covers(ref) {
			continue
		}
		u := use{ref, m.from.resolve(ref), m.to.resolve(ref)}
		for _, rule := range rules {
			if said := rule(m, u); said != nil {
				found.add(ref, said...)
				break
			}
		}
	}
	return found.list()
}

// knows reports whether u's file also uses one of the names, which only the new
// commit has. Such a file is written for both commits, and probably reaches the
// old form only on the old one.
func (m *move) knows(u use, names ...string) bool {
	if m.aware == nil {
		m.aware = map[awareness]bool{}
		for _, ref := range m.uses.Refs {
			switch before, after := m.from.resolve(ref), m.to.resolve(ref); {
			case ref.Op == usage.Call:
				if len(m.from.fitting(ref)) == 0 && len(m.to.fitting(ref)) > 0 {
					m.aware[awareness{ref.File, ref.String()}] = true
				}
			case before.absent() && after.present() && ref.Mirror == "":
				m.aware[awareness{ref.File, ref.Name}] = true
				if ref.Op == usage.Member && ref.Optional {
					m.aware[awareness{ref.File, ref.Of.String() + "."}] = true
				}
			}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return m.aware[awareness{u.File, name}] })
}

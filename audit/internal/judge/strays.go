package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

var codeShapeChanged = report.Declare(report.Kind{
	Code: "shape-changed", Topic: report.Uses, Waivable: true,
	Summary: "An object is used as one of the earlier commit's types, and no type of the later commit suits that use.",
	Doc: "Where a value cannot be followed to the Harness, such as a component's props, it is known by the names " +
		"that the code uses on it. That is a likeness and no proof, so this is always a warning. It needs two commits.",
})

// A likeness is a stray object with a type of the earlier commit that has its names.
type likeness struct {
	*project.Stray
	*narrowing
	// shared are the stray's traits that the type has, and foreign counts its other properties.
	shared  []harness.Trait
	foreign int
}

func traitOf(t *project.Trait) harness.Trait {
	return harness.Trait{Property: t.Property, Text: t.Text, Called: t.Called, Args: int(t.Args)}
}

// withStrays adds to what the rules found the warnings on objects that were not followed.
func (t *trial) withStrays(found []report.Finding) []report.Finding {
	if t.from == nil || len(t.project.Strays) == 0 {
		return found
	}
	changes := remember(t.to.narrowings, t.from, func() map[harness.Trait][]*narrowing { return changesBetween(t.from, t.to) })
	if len(changes) == 0 {
		return found
	}
	settled := t.settledSites(found)
	var more findings
	for _, stray := range t.project.Strays {
		for _, f := range t.judgeStray(stray, changes) {
			if !settled[f.Site] && !settled[lineOf(f)] {
				settled[lineOf(f)] = true
				more.add(&project.Ref{File: stray.File}, f)
			}
		}
	}
	warnings := more.list()
	found = slices.DeleteFunc(found, func(f report.Finding) bool { return f.Code == codeDeclarationChanged && settled[f.Place.Locate()] })
	found = append(found, warnings...)
	report.Sort(found)
	return found
}

// settledSites returns the lines that have a finding, and the names whose declarations were found.
func (t *trial) settledSites(found []report.Finding) map[textfile.Site]bool {
	settled := map[textfile.Site]bool{}
	for _, f := range found {
		if f.Code != codeDeclarationChanged {
			settled[f.Site], settled[lineOf(f)] = true, true
		}
	}
	for _, ref := range t.project.Refs {
		if after := t.to.resolve(ref); ref.Op == project.Member && after.present() {
			settled[ref.At] = true
		}
	}
	return settled
}

// lineOf returns the line of a finding or, as one line of a minified file holds the whole program, its place in that line.
func lineOf(f report.Finding) textfile.Site {
	if f.Column > longLine {
		return f.Site
	}
	return f.Place.Locate()
}

// longLine is the column past which a line is taken for minified code.
const longLine = 400

// maxLikenesses is the most changed types that one stray is held against.
const maxLikenesses = 64

func (t *trial) judgeStray(stray *project.Stray, changes map[harness.Trait][]*narrowing) (found []report.Finding) {
	var tried []*narrowing
	for i := range stray.Traits {
		for _, c := range changes[traitOf(&stray.Traits[i])] {
			if len(tried) < maxLikenesses && !slices.Contains(tried, c) {
				tried = append(tried, c)
				found = append(found, t.judgeLikeness(t.liken(stray, c))...)
			}
		}
	}
	return found
}

func (t *trial) liken(stray *project.Stray, c *narrowing) likeness {
	l, seen := likeness{Stray: stray, narrowing: c}, map[harness.Trait]bool{}
	for i := range stray.Traits {
		trait := traitOf(&stray.Traits[i])
		switch {
		case seen[trait]:
		case t.from.Inherits(c.old, trait):
			l.shared = append(l.shared, trait)
		case trait.IsProperty():
			l.foreign++
		}
		seen[trait] = true
	}
	return l
}

func (l likeness) isTested(property string) bool {
	return slices.ContainsFunc(l.Traits, func(t project.Trait) bool { return t.Property == property && t.Optional })
}

// weight says how unlikely it is that the names agree by chance. A name of several words counts twice.
func (l likeness) weight() (sum int) {
	for _, trait := range l.shared {
		sum += weightOf(trait)
	}
	if name := words(l.Name); l.old.Exported && len(name) > 0 && len(l.Name) > 2 && slices.Contains(words(l.old.Name), name[len(name)-1]) {
		sum++
	}
	return sum
}

func weightOf(trait harness.Trait) int {
	if trait.Called || len(trait.Property) == 1 {
		return 0
	}
	// The first word of a React hook says nothing.
	return min(2, len(words(strings.TrimPrefix(cmp.Or(trait.Text, trait.Property), "use"))))
}

// How much weight a likeness needs: for a name that the later commit has nowhere,
// for one that other types still have, and for a property that is newly required.
const (
	weightIfUnique   = 2
	weightIfCommon   = 3
	weightIfRequired = 4
)

func (t *trial) judgeLikeness(l likeness) (found []report.Finding) {
	if l.now.Members != nil && len(l.lost) == 0 && !l.Closed {
		return nil // only a literal can lack what is newly required
	}
	weight := l.weight()
	for i := range l.Traits {
		use := &l.Traits[i]
		trait := traitOf(use)
		if !l.lost[trait] || use.Own || weight < weightIfUnique || t.project.Own.AddsMember(use.Property) || !trait.IsProperty() && l.lost[harness.Trait{Property: use.Property}] {
			continue
		}
		if l.isTested(use.Property) && l.old.Members[trait].Has(ts.Callable) {
			continue // it allows for a Harness without that method
		}
		fewForeign := l.foreign == 0 || !l.Written && 2*l.foreign <= len(l.shared)
		holders := t.to.outlinesWith(trait)
		if unique := len(holders) == 0 && (fewForeign || weightOf(trait) > 1 && (!l.Written || l.foreign < len(l.shared))); !unique {
			if weight < weightIfCommon || !fewForeign || slices.ContainsFunc(holders, func(o harness.Outline) bool { return t.to.hasAll(o, l.shared, trait) }) {
				continue
			}
		}
		f := codeShapeChanged.Warningf(l.At(use), "this looks like a use of %s, which has no %s in %s", l.old.Name, use.Property, t.to.Name)
		if use.Called {
			f = codeShapeChanged.Warningf(l.At(use), "this looks like a use of %s, whose %s does not take %s in %s", l.old.Name, use.Property, report.Counted(int(use.Args), "argument"), t.to.Name)
		} else if use.Text != "" {
			f = codeShapeChanged.Warningf(l.At(use), "this looks like a use of %s, whose %s is never '%s' in %s", l.old.Name, use.Property, use.Text, t.to.Name)
		}
		found = append(found, f.Quoting(t.from.quote("was", []harness.Decl{l.old.Members[trait]})...).Fixf("check where the object comes from or goes, and that type's declaration"))
	}
	if len(found) == 0 && l.Closed && l.foreign == 0 && weight >= weightIfRequired {
		return t.lacksNewMember(l)
	}
	return found
}

// lacksNewMember warns of a literal that had all that its type required, and no longer has.
func (t *trial) lacksNewMember(l likeness) []report.Finding {
	lacking := func(o harness.Outline) (decls []harness.Decl) {
		for trait, d := range o.Members {
			if trait.IsProperty() && !d.Has(ts.Optional) && !slices.Contains(l.shared, trait) {
				decls = append(decls, d)
			}
		}
		slices.SortFunc(decls, func(a, b harness.Decl) int { return strings.Compare(a.Name, b.Name) })
		return decls
	}
	missing := lacking(l.now)
	if len(missing) == 0 || len(lacking(l.old)) > 0 || !slices.ContainsFunc(l.Traits, func(t project.Trait) bool { return !t.Own }) ||
		slices.ContainsFunc(t.to.outlinesWith(l.shared[0]), func(o harness.Outline) bool { return len(lacking(o)) == 0 && t.to.hasAll(o, l.shared, harness.Trait{}) }) {
		return nil
	}
	return one(codeShapeChanged.Warningf(l.At(nil), "this looks like a value of %s, which requires %s in %s", l.old.Name, missing[0].Name, t.to.Name).
		Quoting(t.to.quote("now", missing)...).Fixf("if the object goes to the Harness, add the property"))
}

// hasAll reports whether an outline has each of the traits. Of the strings, only the
// one in focus counts: the others may be for other variants of a union.
func (r *Release) hasAll(o harness.Outline, traits []harness.Trait, focus harness.Trait) bool {
	return !slices.ContainsFunc(traits, func(t harness.Trait) bool { return (t.IsProperty() || t == focus) && !r.Inherits(o, t) })
}

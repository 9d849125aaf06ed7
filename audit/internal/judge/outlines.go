package judge

import (
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/parallel"
)

// A narrowing is an object type of the earlier commit that the later one narrows, or does not have.
type narrowing struct {
	old harness.Outline
	// now is the same type in the later commit, if it requires more there.
	now  harness.Outline
	lost map[harness.Trait]bool
}

// changesBetween returns the changed types, under each trait by which a use of one may be told.
// It reads only the files that differ.
func changesBetween(from, to *Release) map[harness.Trait][]*narrowing {
	later, byName := map[[2]string][]harness.Outline{}, map[string][]harness.Outline{}
	for _, o := range to.outlinesNotIn(from) {
		later[[2]string{o.File, o.Name}], byName[o.Name] = append(later[[2]string{o.File, o.Name}], o), append(byName[o.Name], o)
	}
	changes := map[harness.Trait][]*narrowing{}
	for _, old := range from.outlinesNotIn(to) {
		c, same := &narrowing{old: old}, later[[2]string{old.File, old.Name}]
		if same == nil { // it may have moved
			same = byName[old.Name][:min(len(byName[old.Name]), maxCandidates)]
		}
		for trait := range old.Members {
			if !slices.ContainsFunc(same, func(o harness.Outline) bool { return to.Inherits(o, trait) }) {
				if c.lost == nil {
					c.lost = map[harness.Trait]bool{}
				}
				c.lost[trait] = true
			}
		}
		if len(same) == 1 && requiresMore(old, same[0]) {
			c.now = same[0]
		} else if c.lost == nil {
			continue
		}
		for trait := range old.Members {
			if c.lost[trait] || c.now.Members != nil && trait.IsProperty() {
				changes[trait] = append(changes[trait], c)
			}
		}
	}
	return changes
}

func requiresMore(old, now harness.Outline) bool {
	for trait, d := range now.Members {
		if was, had := old.Members[trait]; trait.IsProperty() && !d.Has(ts.Optional) && (!had || was.Has(ts.Optional)) {
			return true
		}
	}
	return false
}

// outlinesNotIn returns the object types of the source files that another commit does not have as they are.
func (r *Release) outlinesNotIn(other *Release) []harness.Outline {
	files, _ := r.Sources()
	lists, _ := parallel.Map(context.Background(), files, func(file string) ([]harness.Outline, error) {
		return r.OutlinesNotIn(other.Surface, file), nil
	})
	return slices.Concat(lists...)
}

// outlinesWith returns the object types, anywhere in the commit, that declare a trait.
func (r *Release) outlinesWith(trait harness.Trait) []harness.Outline {
	all, done := r.outlines[trait.Property]
	if !done {
		files, _ := r.SourcesWith(trait.Property)
		for _, file := range files {
			all = append(all, r.Outlines(file, trait.Property)...)
		}
		r.outlines[trait.Property] = all
	}
	return slices.DeleteFunc(slices.Clone(all), func(o harness.Outline) bool {
		_, has := o.Members[trait]
		return !has
	})
}

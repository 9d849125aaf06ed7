package compare

import (
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/gather"
	"github.com/dshlock/dshlock/audit/internal/judge/rows"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeBundleMissing = diag.Uses.Declare("bundle-missing",
	"A profile lists, in `dsh.profile.bundles`, a package that is no bundle.",
	"The Harness does not boot such a profile. It is an error for a bundle that comes with the Harness and that",
	"the commit does not have. It is a warning for an installed package that has no `dsh.bundle`, which no move causes.")

// compose revises, for each profile and each target, the verdicts on the profile's parts.
func (b *batch) compose(ctx context.Context, all []*checked) {
	for _, own := range all {
		if own.item.Kind != gather.ProfileItself {
			continue
		}
		parts := slices.DeleteFunc(slices.Clone(all), func(c *checked) bool { return c.item.Profile != own.item.Profile })
		for i, target := range b.targets {
			if to, err := b.open(ctx, target.Tree); err == nil { // if not, each report says so
				composeProfile(to, own, parts, i)
			}
		}
	}
}

// composeProfile composes one profile on the target with that index.
func composeProfile(to *resolve.Release, own *checked, parts []*checked, target int) {
	var stack, others []*rows.Layer
	var findings []diag.Finding
	var doubt report.Text
	layerOf := func(c *checked) *rows.Layer { return &rows.Layer{Part: c.part, Report: c.reports[target]} }
	listed := map[*checked]bool{}
	for _, entry := range own.item.Profile.Bundles {
		// As in the Harness, its own bundle comes before an installed one of that name.
		bundle, found, err := rows.Bundle(to, entry.Str())
		i := slices.IndexFunc(parts, func(c *checked) bool { return c.item.Kind == gather.Plugin && c.item.Name == entry.Str() })
		switch {
		case err != nil:
			doubt = report.Textf("the bundle %s of %s could not be read: %v", entry.Str(), to.Name, err)
		case found:
			stack = append(stack, &rows.Layer{Part: bundle})
		case i < 0:
			f := diag.Errorf(codeBundleMissing, entry.Place, "%s has no bundle %s, so the profile does not boot", to.Name, entry.Str())
			f.Breaks = report.Run
			findings = append(findings, f.Fixf("take it out of dsh.profile.bundles, or list the bundle that took its place"))
		case !listed[parts[i]]:
			if listed[parts[i]], stack = true, append(stack, layerOf(parts[i])); parts[i].read && !parts[i].bundle {
				findings = append(findings, diag.Warningf(codeBundleMissing, entry.Place, "%s has no dsh.bundle in its package.json, and the Harness refuses to boot with such a bundle", entry.Str()).
					Fixf("take it out of dsh.profile.bundles, and load it by a row in %s", gather.PatchFile))
			}
		}
	}
	for _, c := range parts {
		if layer := layerOf(c); c.item.Kind != gather.Plugin {
			stack = append(stack, layer)
		} else if !listed[c] {
			layer.Unlisted, others = !c.item.Brought, append(others, layer)
		}
	}
	rows.Compose(to, stack, others)
	diag.CheckOrSkip(own.reports[target], "bundles", doubt, findings...)
	for _, c := range parts {
		c.waivers.Apply(c.reports[target])
	}
}

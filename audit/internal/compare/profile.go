package compare

import (
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/gather"
	"github.com/dshlock/dshlock/audit/internal/judge/rows"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

// loadProfiles loads each profile on each target, and revises the verdicts on its parts.
func (b *batch) loadProfiles(ctx context.Context, all []*checked) {
	for _, own := range all {
		if own.item.Kind != gather.ProfileItself {
			continue
		}
		profile := own.item.Profile
		members := slices.DeleteFunc(slices.Clone(all), func(c *checked) bool { return c.item.Profile != profile })
		for i, target := range b.targets {
			to, err := b.open(ctx, target.Tree)
			if err != nil {
				continue // each report says so
			}
			var parts []rows.Part
			for _, c := range members {
				parts = append(parts, rows.Part{Package: &c.item.Package, Roots: c.roots, Report: c.reports[i]})
			}
			result, before := rows.Load(to, &profile.Profile, parts), &loader.Result{}
			if own.installed != nil && own.installed.Base.ID != target.Base.ID && len(result.Faults) > 0 {
				if from, err := b.open(ctx, own.installed); err == nil {
					before = loader.Load(from, &profile.Profile, nil)
				}
			}
			own.reports[i].Outcome = result.Outcome()
			for _, c := range members {
				c.waivers.Apply(c.reports[i])
				c.effects = append(c.effects, effectOf(&c.item.Package, c.reports[i], result, before))
			}
		}
	}
}

// effectOf returns the worst that the errors of a part do to its profile, unless the installed release has them all.
func effectOf(p *loader.Package, r *report.Report, now, before *loader.Result) (worst report.Effect) {
	order := []report.Effect{"", report.AlreadySo, report.LosesFeature, report.LeftOut, report.WillNotBoot}
	for _, f := range diag.FindingsOf(r) {
		rank := func(result *loader.Result) (rank int) {
			for _, fault := range result.Faults {
				if fault.In == p && rows.SamePlace(fault.Finding, f) {
					rank = max(rank, slices.Index(order, fault.Effect))
				}
			}
			return rank
		}
		effect := order[max(rank(now), slices.Index(order, report.LosesFeature))]
		if rank(before) >= slices.Index(order, effect) {
			effect = report.AlreadySo
		}
		if f.Severity == report.Error && slices.Index(order, effect) > slices.Index(order, worst) {
			worst = effect
		}
	}
	return worst
}

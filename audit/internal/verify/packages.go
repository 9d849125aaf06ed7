package verify

import (
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
)

// checkPins checks the project's other pins. Its packages have a check of their own.
func (g gate) checkPins(ctx context.Context) error {
	others, err := g.Pins.Others(ctx)
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(slices.Clone(others), func(f *lock.File) bool { return f.Kind == lock.Packages })
	if len(others) > 0 {
		g.report.Check("pins", g.onPin(g.DisagreeingPins(ctx, g.verdict, others))...)
	}
	return nil
}

func (g gate) checkDependencies(ctx context.Context, src Source, stored *evidence.Baseline) error {
	tree, err := g.Pins.Tree(ctx)
	if err != nil || !deps.Applies(tree) {
		return err
	}
	release := deps.Release{Version: g.verdict.RuntimeVersion()}
	describes := func(o *catalog.Outline) bool { return release.Version == "" || release.Version == o.Upstream.Version }
	var skip report.Text
	switch {
	case src.Surface != nil && describes(src.Outline):
		release, skip = deps.ReleaseOf(src.Outline.Upstream.Version, src.Surface)
	case src.Surface != nil:
		skip = report.Textf("the source is not that of the packages, so their names are not checked; pin both to one release")
	case stored != nil && describes(stored.Outline):
		if release = deps.ReleaseOfCatalog(stored.Outline); deps.Unlisted(tree, release) {
			skip = report.Textf("the catalog does not list every package that is asked for; %s", src.Missing)
		}
	case release.Version == "":
		skip = report.Textf("versions are unchecked; %s", src.Missing)
	default:
		skip = report.Textf("package names are unchecked; %s", src.Missing)
	}
	if g.verdict.Snapshot != nil {
		release.Private = g.verdict.Snapshot.PrivatePackages
	}
	g.report.CheckOrSkip("dependencies", skip, g.onPin(deps.Pinned(tree, release))...)
	return nil
}

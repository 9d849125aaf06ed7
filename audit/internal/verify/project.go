package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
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
		diag.Check(g.report, "pins", g.onPin(g.DisagreeingPins(ctx, g.verdict, others))...)
	}
	return nil
}

// checkDependencies checks the project's packages against src, the source of the release that
// the project runs.
func (g gate) checkDependencies(ctx context.Context, src Source, stored *evidence.Baseline) error {
	tree, err := g.Pins.Tree(ctx)
	if err != nil {
		return err
	}
	if tree.Unreadable != nil || !deps.Applies(tree) && len(tree.Installed()) == 0 {
		return tree.Unreadable
	}
	release, skip := g.release(tree, src, stored)
	if g.verdict.Snapshot != nil {
		release.Private = g.verdict.Snapshot.PrivatePackages
	}
	findings := deps.Pinned(tree, release)
	others := deps.OtherReleases(tree, release.Version)
	// While a channel is only tried out, packages may still be at another channel's release, but at no other.
	if !slices.ContainsFunc(others, func(c npm.Copy) bool { return !g.isPinned(c.Version) }) {
		findings = deps.FoldVersions(g.onPin(findings))
	}
	for _, c := range others {
		if g.verdict.Snapshot == nil {
			break // the pin itself is refused
		}
		refusals, err := g.Unaudited(ctx, g.Pin, c.Version, c.At)
		if err != nil {
			return err
		}
		findings = append(findings, g.refusing(refusals...)...)
	}
	diag.CheckOrSkip(g.report, "dependencies", cmp.Or(deps.Undecided(tree, release), skip), findings...)
	return nil
}

// isPinned reports whether one of the project's channels is on that version.
func (g gate) isPinned(version string) bool {
	return slices.ContainsFunc(g.Pins.File.Pins, func(pin *lock.Pin) bool { return cmp.Or(pin.Runtime.Text, g.VersionOf(pin)) == version })
}

// release returns what is known of the release that the packages should be at. If too little
// is known for a full check, it also says what stays unchecked.
func (g gate) release(tree *npm.Tree, src Source, stored *evidence.Baseline) (deps.Release, report.Text) {
	version := g.verdict.RuntimeVersion()
	switch {
	case src.Surface != nil && version == "":
		return deps.ReleaseOf(src.Outline.Upstream.Version, src.Surface)
	case src.Surface != nil:
		return deps.ReleaseOf(version, src.Surface)
	case stored != nil && (version == "" || version == stored.Outline.Upstream.Version):
		release := deps.ReleaseOfCatalog(stored.Outline)
		if deps.Unlisted(tree, release) {
			return release, report.Textf("the catalog does not list every package that is asked for; %s", src.Missing)
		}
		return release, report.Text{}
	case version == "":
		return deps.Release{}, report.Textf("versions are unchecked; %s", src.Missing)
	}
	return deps.Release{Version: version}, report.Textf("package names are unchecked; %s", src.Missing)
}

// checkCode judges the project's code: against the source where there is one, and
// else against the audit's facts.
func (g gate) checkCode(src Source, p *project.Survey) {
	judge.Reading(g.report, p)
	switch {
	case p.Uses == 0:
	case src.Surface != nil:
		release := resolve.NewRelease(src.Surface)
		if src.Commit != src.Base {
			release.Name = src.Outline.Upstream.Version // the commit that holds an overlay is dshlock's own
		}
		verdict := judge.Against(p, release, nil)
		verdict.AddRemoved(p, g.removed(src))
		first := len(g.report.Findings)
		verdict.AddTo(g.report)
		for i := first; i < len(g.report.Findings) && src.Commit != src.Base; i++ {
			g.report.Findings[i].Details = append(slices.Clip(g.report.Findings[i].Details), "this is "+release.Name+" with the project's own changes to it")
		}
	default:
		diag.Skipf(g.report, "imports", "%s", src.Missing)
		found := judge.AgainstLedger(p.Project(), g.verdict.Snapshot)
		diag.CheckOrSkip(g.report, "uses", src.Missing, append(found, diag.Unreported(found, judge.AgainstRemoved(p.Project(), g.verdict.Version(), g.removed(src)))...)...)
	}
	p.Waivers.Check(g.report)
}

// removed returns what went away, by the review of the code that the project runs.
func (g gate) removed(src Source) reviews.Removed {
	record := g.Reviews.Find(g.verdict.Commit, g.verdict.OverlayDigest)
	if src.Base != nil && src.Base.ID != g.verdict.Commit {
		record = g.Reviews.Find(src.Base.ID, "")
	} else if src.Base == nil && g.verdict.RuntimeVersion() != g.verdict.Version() {
		record = nil
	}
	if record == nil {
		return reviews.Removed{}
	}
	return record.Removed
}

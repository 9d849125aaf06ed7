package verify

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/shell"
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
		return deps.ReleaseOf(src.Outline.Version, src.Surface)
	case src.Surface != nil:
		return deps.ReleaseOf(version, src.Surface)
	case stored != nil && (version == "" || version == stored.Outline.Version):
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
			release.Name = src.Outline.Version // the commit that holds an overlay is dshlock's own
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

var codeCheckoutCommit = diag.Source.Declare("checkout-commit",
	"A linked checkout of the Harness, or its submodule, is at another commit than the pin.",
	"If that commit is not audited, this is an error on every channel, and for a submodule a refusal.")

var codeCheckoutDirty = diag.Source.Declare("checkout-dirty",
	"The project links to a checkout that has changed or untracked files.",
	"What runs is then not the commit. With an overlay, the checkout must be the commit with exactly that",
	"patch.")

var codeCheckoutEnv = diag.Source.Declare("checkout-env",
	"The project links to a checkout with a `.env` at its root.",
	"Git ignores that file, but it changes how the Harness runs.")

// checkCheckouts checks that what the project builds against is the commit and nothing else.
func (g gate) checkCheckouts(ctx context.Context, src Source) error {
	links, err := g.Links(ctx)
	if err != nil || len(links) == 0 || g.verdict.Commit == "" {
		return err
	}
	var findings []diag.Finding
	var skip report.Text
	for _, l := range links {
		if l.Root == "" {
			skip = report.Textf("%s links to %s, which is not in a checkout of the Harness; check out %s there", l.At, l.Path, g.verdict.Commit)
			continue
		}
		found, err := g.checkCheckout(ctx, src, l)
		if err != nil {
			return err
		}
		findings = append(findings, found...)
	}
	diag.CheckOrSkip(g.report, "checkout", skip, findings...)
	return nil
}

func (g gate) checkCheckout(ctx context.Context, src Source, l standing.Link) ([]diag.Finding, error) {
	repo, err := g.Sources.Open(l.Root)
	if err != nil {
		return nil, err
	}
	state, err := repo.Checkout(ctx)
	if err != nil {
		return nil, err
	}
	var findings []diag.Finding
	if state.DotEnv {
		findings = append(findings, diag.Errorf(codeCheckoutEnv, l.At, "the linked checkout %s has a .env, which changes how the Harness runs", l.Root).Fixf("move it out of the checkout"))
	}
	if state.Head != g.verdict.Commit {
		moved := diag.Errorf(codeCheckoutCommit, l.At, "the linked checkout %s is at %s, not at the pinned commit", l.Root, state.Head).
			Fixf("run `%s`", shell.Line("git", "-C", l.Root, "checkout", g.verdict.Commit))
		if slices.ContainsFunc(g.Snapshots, func(s *ledger.Snapshot) bool { return s.Commit == state.Head }) {
			return g.onPin(append(findings, moved)), nil
		}
		if moved = moved.With("that commit is not audited"); l.Submodule {
			g.refusing(moved)
		}
		return append(g.onPin(findings), moved), nil
	}
	changed, fix := state.Changed, "commit the changes elsewhere or drop them, or pin them as an overlay"
	if g.Pin.Overlay != nil && src.Commit != nil {
		fix = "make the checkout the pinned commit with its overlay applied, and nothing else"
		if changed, err = besidesOverlay(ctx, src, l.Root, changed); err != nil {
			return nil, err
		}
	}
	if len(changed) > 0 {
		findings = append(findings, diag.Errorf(codeCheckoutDirty, l.At, "the linked checkout %s is not clean: %s", l.Root, diag.Some(changed, 5)).Fixf("%s", fix))
	}
	return g.onPin(findings), nil
}

// besidesOverlay takes the paths at which a checkout differs from the commit, and returns
// those at which it differs from the commit with its overlay applied.
func besidesOverlay(ctx context.Context, src Source, root string, changed []string) ([]string, error) {
	patched, err := git.Diff(ctx, src.Base, src.Commit, "")
	if err != nil {
		return nil, err
	}
	checkout, err := confined.Open(root)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	var differing []string
	for _, change := range patched {
		changed = slices.DeleteFunc(changed, func(path string) bool { return path == change.Path })
		want, wantErr := src.Commit.ReadFile(change.Path)
		have, haveErr := checkout.ReadRaw(change.Path)
		if errors.Is(wantErr, fs.ErrNotExist) != errors.Is(haveErr, fs.ErrNotExist) || string(textfile.LF(want)) != string(textfile.LF(have)) {
			differing = append(differing, change.Path)
		}
	}
	return append(differing, changed...), nil
}

// Checkouts checks the linked checkouts once more, after something may have changed them.
func Checkouts(ctx context.Context, s *standing.Standing, v *Verified) ([]diag.Finding, error) {
	g := gate{s, v.Verdict, Attesting, &report.Report{}}
	err := g.checkCheckouts(ctx, v.Source)
	return diag.FindingsOf(g.report), err
}

package verify

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/shell"
)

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

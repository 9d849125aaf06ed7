package verify

import (
	"cmp"
	"context"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
)

var codeVendoredOther = diag.Source.Declare("vendored-other-channel",
	"The project's copy of the Harness is that of another channel.",
	"That is an error on the default channel, and a warning on one that you are only trying out.")

// checkOverlay returns the source with the pin's overlay applied, if it has one.
func (g gate) checkOverlay(ctx context.Context, src Source) (Source, error) {
	if g.Pin.Overlay == nil {
		return src, nil
	}
	patched, findings, err := g.ApplyOverlay(ctx, g.Pin, src.Base)
	if src.Commit = patched; patched == nil && src.Base != nil {
		src.Missing = report.Textf("the overlay cannot be applied; mend it first")
	}
	diag.Check(g.report, "overlay", findings...)
	return src, err
}

// checkVendored returns the source with the project's copy of the Harness laid
// over it. Whether a review covers that copy is a part of the pin's standing.
func (g gate) checkVendored(ctx context.Context, src Source) (Source, error) {
	vendored, err := g.Vendored(ctx)
	if vendored == nil {
		return src, err
	}
	if own, _ := g.VendoredFor(ctx, g.Pin); own == nil {
		f := diag.Errorf(codeVendoredOther, vendored.At, "%s is a copy of %s, which another channel pins", vendored.Folder, vendored.Version).Fixf("vendor the pinned commit")
		diag.Check(g.report, "vendored", g.onPin([]diag.Finding{f})...)
		return src, nil
	}
	if src.Commit == nil {
		return src, nil
	}
	tree, err := g.WithVendored(ctx, standing.Tree{Base: src.Base, Commit: src.Commit, Pin: g.Pin})
	src.Commit = tree.Commit
	return src, err
}

// opened returns the source with its commit's API opened, if the commit is here.
func (g gate) opened(ctx context.Context, src Source) (_ Source, err error) {
	if src.Commit != nil {
		src.Surface, err = g.Sources.Surface(ctx, src.Commit)
	}
	return src, err
}

// running returns the source of the packages that the project runs. That is the
// pin's own, unless the pin takes its packages from another release.
func (g gate) running(ctx context.Context, src Source) (Source, error) {
	version := g.Pin.Runtime.Text
	if version == "" || src.Outline == nil || version == src.Outline.Upstream.Version {
		return src, nil
	}
	id, _, err := g.ReleaseCommit(ctx, g.Pin, version)
	var commit *git.Commit
	if err == nil {
		commit, err = g.Source(ctx, g.Pin, cmp.Or(id, standing.ReleaseRef(version)))
	}
	if _, missing := standing.NotFetched(err); missing {
		return Source{Missing: report.Reason(err)}, nil
	} else if err != nil {
		return Source{}, err
	}
	return g.opened(ctx, Source{Base: commit, Commit: commit})
}

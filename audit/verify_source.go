package audit

import (
	"context"
	"errors"
	"fmt"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/evidence"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/overlay"
	"github.com/dshlock/dshlock/lock/source"
)

const (
	codeCommitMissing report.Code = "commit-missing"
	codeTagMoved      report.Code = "tag-mismatch"
	codeOverlay       report.Code = "overlay-mismatch"
)

// checkSource finds the commit, and checks the pin and the audit against it.
func (v *verification) checkSource(ctx context.Context) error {
	if v.standing.commit == "" {
		v.noSource = "the pin names no commit; settle its standing first"
		v.Skipf("source", "%s", v.noSource)
		return nil
	}
	commit, err := v.lookUp(ctx, v.pin, v.standing.commit)
	if missing, ok := notFetched(err); ok {
		v.noSource = "no source; " + missing.fix()
		if missing.root == "" {
			v.Skipf("source", "%s", v.noSource)
		} else {
			v.Check("source", codeCommitMissing.Errorf(v.pin.At, "%s", missing.cause()).Fixf("%s", missing.fix()))
		}
		return nil
	} else if err != nil {
		return err
	}
	tag, err := tagOf(commit, v.standing.snapshot)
	if err != nil {
		return err
	}
	outline, err := catalog.ScanOutline(ctx, v.options.Cache, commit, origin(v.pin, tag))
	if _, partial := errors.AsType[*source.MissingError](err); partial {
		v.noSource = err.Error()
		v.Skipf("source", "%s", v.noSource)
		return nil
	} else if err != nil {
		return err
	}
	v.source, v.patched, v.outline = commit, commit, outline
	audited, err := v.auditAgainstSource(ctx)
	if err != nil {
		return err
	}
	v.Check("source", append(disagreements(v.pin, upstreamOfOutline(outline), codeSourceMismatch, "the source"), audited...)...)
	return v.checkTag(ctx, outline.Upstream.Tag)
}

// auditAgainstSource checks the identity that the audit gives its commit.
func (v *verification) auditAgainstSource(ctx context.Context) ([]report.Finding, error) {
	s := v.standing.snapshot
	if s == nil {
		return nil, nil
	}
	outline := v.outline
	if audited := originOfSnapshot(s); audited != outline.Upstream.Origin {
		var err error
		if outline, err = catalog.ScanOutline(ctx, v.options.Cache, v.source, audited); err != nil {
			return nil, err
		}
	}
	said, actual := statements(upstreamOfSnapshot(s)), statements(upstreamOfOutline(outline))
	if s.Tree != "" {
		said, actual = append(said, statement{"tree", s.Tree}), append(actual, statement{"tree", v.source.Tree.String()})
	}
	var findings []report.Finding
	for i, claimed := range said {
		if claimed == actual[i] {
			continue
		}
		cause := fmt.Sprintf("the audit gives %s as %s, but the source has %s", claimed.key, claimed.value, actual[i].value)
		if record := v.reviews.Find(s.Commit, s.OverlayDigest); record != nil {
			findings = append(findings, v.edited(record, cause, claimed.key))
		} else {
			findings = append(findings, codeSourceMismatch.Errorf(v.pin.At, "%s", cause).Fixf("dshlock's built-in ledger is wrong about this commit; please report it"))
		}
	}
	return findings, nil
}

// checkTag checks that the commit's tag points at it. A clone may lack the tag.
func (v *verification) checkTag(ctx context.Context, tag string) error {
	if tag == "" {
		return nil
	}
	repos, err := v.repositories(ctx, v.pin, false)
	if err != nil {
		return err
	}
	seen := false
	for _, repo := range repos {
		id, err := repo.Tag(tag)
		if _, missing := errors.AsType[*source.MissingError](err); err != nil && !missing {
			return err
		}
		if seen = seen || id != ""; id != "" && id != v.source.ID {
			at := v.pin.At
			if v.pin.Tag != (lock.Field{}) {
				at = v.pin.Tag.At
			}
			v.Check("tag", codeTagMoved.Errorf(at, "the tag %s points at %s in %s, not at the pinned commit", tag, id, repo.Path).
				Fixf("find out which of them moved; `%s` shows what differs", v.command("compat", "--to", id)))
			return nil
		}
	}
	if seen {
		v.Check("tag")
		return nil
	}
	v.Skipf("tag", "%s", v.lacks(v.pin, tag))
	return nil
}

func (v *verification) checkOverlay(ctx context.Context) error {
	if v.pin.Overlay == nil {
		return nil
	}
	patched, findings, err := v.applyOverlay(ctx, v.pin, v.source)
	if v.patched = patched; patched == nil && v.source != nil {
		v.noSource = "the overlay cannot be applied; mend it first"
	}
	v.Check("overlay", findings...)
	return err
}

// applyOverlay checks a pin's overlay and, if commit is not nil, applies it.
// The result is nil where that fails.
func (p *Project) applyOverlay(ctx context.Context, pin *lock.Pin, commit *source.Commit) (*source.Commit, []report.Finding, error) {
	o := pin.Overlay
	patch, findings, err := evidence.Read(p.Dir, &o.Patch, "restore the patch from git, or put its new digest in the lock and review it")
	const rebase = "rebase the patch on the pinned commit, update the lock, and review it"
	if o.Base.Text != "" && o.Base.Text != pin.Commit {
		return nil, append(findings, codeOverlay.Errorf(o.Base.At, "the overlay is for commit %s, not for the pinned one", o.Base.Text).Fixf(rebase)), err
	}
	if patch == nil || commit == nil {
		return nil, findings, err
	}
	patched, err := overlay.Apply(ctx, commit, patch)
	if errors.Is(err, overlay.ErrRejected) && ctx.Err() == nil {
		return nil, append(findings, codeOverlay.Errorf(o.Patch.Path.At, "%v", err).Fixf(rebase)), nil
	} else if err != nil {
		return nil, nil, err
	}
	p.closers = append(p.closers, patched)
	return patched.Commit, findings, nil
}

package standing

import (
	"cmp"
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// patchedRelease returns the version of the DSH packages that the project's
// patches apply to, or "" if nothing says.
func patchedRelease(tree *npm.Tree) string {
	isRelease := func(c npm.Copy) bool { return npm.IsDSH(c.Name) && c.Version != "" && c.Origin != npm.Aliased }
	return lists.Find(slices.Concat(tree.Locked(), tree.Declared()), isRelease).Version
}

// PatchesOf returns the project's patches in the form in which a review of that version
// records them. It returns none if the patched packages are at another release, which that
// review cannot cover.
func (s *Standing) PatchesOf(ctx context.Context, version string) ([]reviews.Patch, error) {
	tree, err := s.Pins.Tree(ctx)
	if err != nil {
		return nil, err
	}
	if patched := patchedRelease(tree); patched != "" && patched != version {
		return nil, nil
	}
	var patches []reviews.Patch
	for _, p := range tree.Patches {
		digest, err := p.Digest()
		if err != nil {
			return nil, p.At.Errorf("the patch of %s cannot be read: %w", p.Package, err)
		}
		patches = append(patches, reviews.Patch{Package: p.Package, File: p.File, Digest: digest})
	}
	return patches, nil
}

// judgePatches refuses the patches that no review of their release covers.
func (s *Standing) judgePatches(ctx context.Context, v *Verdict) error {
	tree, err := s.Pins.Tree(ctx)
	if err != nil || len(tree.Patches) == 0 {
		return err
	}
	version := cmp.Or(patchedRelease(tree), v.RuntimeVersion())
	patches, err := s.PatchesOf(ctx, version)
	if err != nil {
		return err
	}
	own, ref := version == v.Version(), version
	if own {
		ref = v.Commit
	}
	var open []npm.Patch
	for i, patch := range patches {
		if !slices.ContainsFunc(s.Reviews.Records, func(r *reviews.Record) bool {
			return r.Version == version && (!own || r.Commit == v.Commit) && r.Covers(patch)
		}) {
			open = append(open, tree.Patches[i])
		}
	}
	if len(open) > 0 {
		files := lists.Map(open, func(p npm.Patch) string { return p.File })
		v.refuse(diag.Errorf(codePatched, open[0].At, "%s is %s, and no review of %s covers that", open[0].Package, open[0].Origin.Phrase(), version).
			With("not reviewed: "+diag.Some(files, 5)).Fixf("read each file, and record your audit: %s", s.Reviewing(v.Pin, ref)))
	}
	return nil
}

package standing

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/overlay"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

var codeOverlay = diag.Source.Declare("overlay-mismatch",
	"The overlay is for another commit, or its patch does not apply to the pinned one.")

// A Tree is the Harness's files at one commit, with the project's own changes if it has any.
type Tree struct {
	// Base is the unchanged commit, and Commit is that with any overlay applied.
	Base, Commit  *git.Commit
	OverlayDigest string
	// Vendored is the folder of the project's copy of the Harness, if that is the overlay.
	Vendored string
	// Pin is the one whose repository it is from, and is nil in a project with none.
	Pin *lock.Pin
	// Merge is set if Commit holds the changes that the project made to another commit.
	Merge *Merge
}

// A Merge says how the changes of the tree Own went onto another commit.
type Merge struct {
	Own       *Tree
	Conflicts []string
	// Err says why they could not be merged at all. The commit is then without them.
	Err error
}

// Merged returns target as it will be once the project has moved there, with the changes of its own
// tree, which may be nil. A target that has changes already stays as it is.
func (s *Standing) Merged(ctx context.Context, own, target *Tree) *Tree {
	if own == nil || target.Commit != target.Base || own.Base.Tree == target.Base.Tree {
		return target
	}
	// What both sides add to one file of code will be kept, so the project may go on using its own part.
	merged, conflicts, err := overlay.Merge(ctx, own.Base, own.Commit, target.Base, func(name string, text []byte) bool {
		_, err := ts.Tokenize(name, text)
		return ts.IsCode(name) && err == nil
	})
	tree := *target
	if tree.Merge = (&Merge{own, conflicts, err}); err == nil {
		s.Sources.closers, tree.Commit = append(s.Sources.closers, merged.Close), merged.Commit
	}
	return &tree
}

// Tree returns the tree that a REF names. A pin's own commit is taken with its
// overlay, and with the project's vendored copy.
func (s *Standing) Tree(ctx context.Context, ref string) (*Tree, error) {
	if s.Sources.Declined {
		return nil, &NotFetchedError{Ref: ref, Declined: true}
	}
	base, pin, err := s.Ref(ctx, ref)
	if err != nil {
		return nil, err
	}
	tree := Tree{Base: base, Commit: base, Pin: pin}
	if pin == nil {
		return &tree, nil
	}
	if own, _ := s.pinned(ctx, pin); own == nil || own.ID != base.ID {
		return &tree, nil
	}
	if pin.Overlay != nil {
		patched, findings, err := s.ApplyOverlay(ctx, pin, base)
		if err != nil {
			return nil, err
		} else if patched == nil {
			fault := findings[len(findings)-1]
			return nil, fault.Errorf("%w", diag.NewError("%s; %s", fault.Message, fault.Fix))
		}
		tree.Commit, tree.OverlayDigest = patched, pin.OverlayDigest()
	}
	return s.WithVendored(ctx, tree)
}

// Patched returns the selected pin's tree if the project has an overlay or a vendored
// copy that changes it, and else nil. [Standing.Tree] says why one cannot be read.
func (s *Standing) Patched(ctx context.Context) *Tree {
	if s.Pin == nil {
		return nil
	}
	if vendored, _ := s.Vendored(ctx); vendored != nil || s.Pin.Overlay != nil {
		if tree, err := s.Tree(ctx, ""); err == nil && tree.Commit != tree.Base {
			return tree
		}
	}
	return nil
}

// ApplyOverlay checks a pin's overlay and, if commit is not nil, applies it.
// The result is nil where that fails.
func (s *Standing) ApplyOverlay(ctx context.Context, pin *lock.Pin, commit *git.Commit) (*git.Commit, []diag.Finding, error) {
	o := pin.Overlay
	patch, findings, err := evidence.Read(s.Dir, &o.Patch, report.Textf("restore the patch from git, or put its new digest in the lock and review it"))
	const rebase = "rebase the patch on the pinned commit, update the lock, and review it"
	if o.Base.Text != "" && o.Base.Text != pin.Commit {
		return nil, append(findings, diag.Errorf(codeOverlay, o.Base.At, "the overlay is for commit %s, not for the pinned one", o.Base.Text).Fixf(rebase)), err
	}
	if patch == nil || commit == nil {
		return nil, findings, err
	}
	patched, err := overlay.Apply(ctx, commit, patch)
	if errors.Is(err, overlay.ErrRejected) && ctx.Err() == nil {
		return nil, append(findings, diag.Errorf(codeOverlay, o.Patch.Path.At, "%v", err).Fixf(rebase)), nil
	} else if err != nil {
		return nil, nil, err
	}
	s.Sources.closers = append(s.Sources.closers, patched.Close)
	return patched.Commit, findings, nil
}

// A Vendored is the copy of the Harness that a project keeps. If it differs from the pinned
// commit, it is treated as the pin's overlay, and its digest as the overlay's digest.
type Vendored struct {
	*overlay.Copy
	// Version is what it calls itself, and At the line that says so.
	Version string
	At      textfile.Place

	trees map[string]*git.Commit
}

// Vendored returns the project's copy of the Harness, or nil if it has none.
func (s *Standing) Vendored(ctx context.Context) (*Vendored, error) {
	if s.vendored.read {
		return s.vendored.Vendored, nil
	}
	folders, err := s.Pins.Vendored(ctx)
	if s.vendored.read = err == nil && len(folders) == 0; len(folders) == 0 {
		return nil, err
	}
	manifest, err := npm.ReadManifest(s.Dir, path.Join(folders[0], npm.ManifestFile))
	if err != nil {
		return nil, err
	}
	files, err := overlay.ReadCopy(ctx, s.Dir, folders[0])
	if err != nil {
		return nil, err
	}
	v := &Vendored{files, manifest.Doc.Get("version").Str(), manifest.Doc.PlaceOf("version"), map[string]*git.Commit{}}
	*s.vendored = vendoredOnce{v, true}
	return v, nil
}

type vendoredOnce struct {
	*Vendored
	read bool
}

// FurtherCopies says which copies of the Harness the project has besides the first, or is empty.
func (s *Standing) FurtherCopies(ctx context.Context) report.Text {
	folders, _ := s.Pins.Vendored(ctx) // [Standing.Vendored] reports the error
	if len(folders) < 2 {
		return report.Text{}
	}
	return report.Textf("only one copy of the Harness is checked, and %s is another; remove it, or have git ignore it", diag.Some(folders[1:], 3))
}

// VendoredFor returns the copy if it is to be checked against that pin. A copy of another
// release is not checked against a channel that the project is only trying out.
func (s *Standing) VendoredFor(ctx context.Context, pin *lock.Pin) (*Vendored, error) {
	v, err := s.Vendored(ctx)
	if v == nil {
		return nil, err
	}
	claims := func(p *lock.Pin) bool { return s.VersionOf(p) == v.Version }
	if !claims(pin) && slices.ContainsFunc(s.Pins.File.Pins, claims) {
		return nil, nil
	}
	return v, nil
}

// VersionOf returns the version of a pin's commit as its audit or else the pin gives it, or "".
func (s *Standing) VersionOf(pin *lock.Pin) string {
	for _, snapshot := range s.Snapshots {
		if snapshot.Commit == pin.Commit {
			return snapshot.Version
		}
	}
	return pin.Version.Text
}

// layOver returns the commit with the copy laid over it. If the two do not differ, that is the
// commit itself.
func (s *Standing) layOver(ctx context.Context, v *Vendored, commit *git.Commit) (*git.Commit, error) {
	if tree := v.trees[commit.ID]; tree != nil {
		return tree, nil
	}
	differing, err := v.Differing(ctx, commit)
	if err != nil || len(differing) == 0 {
		return commit, err
	}
	patched, err := v.Over(ctx, commit, differing)
	if err != nil {
		return nil, err
	}
	s.Sources.closers, v.trees[commit.ID] = append(s.Sources.closers, patched.Close), patched.Commit
	return patched.Commit, nil
}

// WithVendored takes the tree of a pin, and returns the tree that the project runs, which
// includes its vendored copy.
func (s *Standing) WithVendored(ctx context.Context, tree Tree) (*Tree, error) {
	v, err := s.VendoredFor(ctx, tree.Pin)
	if v == nil {
		return &tree, err
	}
	commit, err := s.layOver(ctx, v, tree.Commit)
	if err == nil && commit != tree.Commit {
		tree.Commit, tree.OverlayDigest, tree.Vendored = commit, v.Digest, v.Folder
	}
	return &tree, err
}

// judgeVendored looks for a vendored copy that differs from the verdict's commit. It records
// such a copy as the verdict's overlay, and refuses it unless a review covers it.
func (s *Standing) judgeVendored(ctx context.Context, v *Verdict) error {
	v.Doubt = s.FurtherCopies(ctx)
	vendored, err := s.VendoredFor(ctx, v.Pin)
	if vendored == nil {
		return err
	}
	if s.Snapshot(v.Commit, vendored.Digest) != nil {
		v.OverlayDigest = vendored.Digest
		return nil
	}
	commit, err := s.Source(ctx, v.Pin, v.Commit)
	if missing, ok := NotFetched(err); ok {
		v.Doubt = report.Textf("%s is not compared with the pinned commit; %s", vendored.Folder, missing.Fix())
		return nil
	} else if err == nil && v.Pin.Overlay != nil {
		commit, _, err = s.ApplyOverlay(ctx, v.Pin, commit)
	}
	if commit == nil {
		return err // a faulty overlay is reported by its own check
	}
	differing, err := vendored.Differing(ctx, commit)
	if len(differing) > 0 {
		v.OverlayDigest = vendored.Digest
		v.refuse(diag.Errorf(codePatched, vendored.At, "%s differs from the pinned commit in %s, and no review covers that", vendored.Folder, diag.Counted(len(differing), "file")).
			With(diag.Some(differing, 5)).Fixf("restore the commit's files, or read the differences and record your audit: %s", s.Reviewing(v.Pin, v.Commit)))
	}
	return err
}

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

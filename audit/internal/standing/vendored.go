package standing

import (
	"context"
	"path"
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/overlay"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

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

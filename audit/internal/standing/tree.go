package standing

import (
	"context"
	"errors"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/overlay"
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

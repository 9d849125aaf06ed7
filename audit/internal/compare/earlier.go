package compare

import (
	"context"
	"errors"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
)

// earlier is the commit that explains the findings. There need not be one.
type earlier struct {
	// tree is nil if there is none.
	tree *standing.Tree
	// missing is set where the project names one whose source is not here.
	missing error
}

// chooseCommits sets the project's own form of its pinned commit, and the earlier commit. That is the
// one that the user named, else the release builtOn, which may be "", else the project's pin, else
// the pin of the working folder.
func (s *subject) chooseCommits(ctx context.Context, builtOn string) (err error) {
	s.lookUps.Lock()
	defer s.lookUps.Unlock()
	// A name that the project itself resolved comes with its changes already, or with another channel's.
	if s.several || s.matrix {
		s.patched = s.standing.Patched(ctx)
	}
	switch {
	case s.options.From != "":
		s.earlier.tree, err = s.here.Tree(ctx, s.options.From)
	case builtOn != "":
		s.earlier, err = earlierIfFetched(s.here.Tree(ctx, builtOn))
	case s.standing.Pin != nil:
		s.earlier, err = s.pinnedOrBaseline(ctx, s.standing)
	default:
		s.earlier, err = s.pinnedOrBaseline(ctx, s.here)
	}
	s.earlier.tree = s.tree(s.earlier.tree)
	return err
}

// pinnedOrBaseline returns the commit that a project is pinned to. Where that is the
// last target itself, or there is no pin, it is the baseline if its source is here.
func (s *subject) pinnedOrBaseline(ctx context.Context, of *standing.Standing) (earlier, error) {
	target := s.targets[len(s.targets)-1].Tree
	if !s.matrix { // in a matrix, the project's own changes are to be weighed against the other releases
		target = s.tree(target)
	}
	if of.Pin != nil {
		pinned, err := earlierIfFetched(of.Tree(ctx, ""))
		if errors.Is(err, standing.ErrNoOneRelease) {
			return earlier{}, nil
		} else if pinned.tree == nil || pinned.tree.Commit.ID != target.Commit.ID {
			return pinned, err
		}
	}
	baseline, err := of.LookUp(ctx, of.Pin, ledger.Baseline().Commit)
	if _, missing := standing.NotFetched(err); missing {
		return earlier{}, nil
	}
	return earlier{tree: &standing.Tree{Base: baseline, Commit: baseline}}, err
}

// earlierIfFetched takes the result of a look-up. That the source is not here is no error.
func earlierIfFetched(tree *standing.Tree, err error) (earlier, error) {
	if _, missing := standing.NotFetched(err); missing {
		return earlier{missing: err}, nil
	}
	return earlier{tree: tree}, err
}

package compare

import (
	"context"
	"errors"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/git"
)

// earlier is the commit that explains the findings. There need not be one.
type earlier struct {
	// tree is nil if there is none.
	tree *standing.Tree
	// missing is set where the project's pin names one whose source is not here.
	missing error
}

// chooseEarlier returns the commit that the user named, or else the pinned one.
// Where that is the target itself, which may be nil, or there is no pin, it is
// the baseline if its source is here.
func chooseEarlier(ctx context.Context, s *standing.Standing, name string, target *git.Commit) (earlier, error) {
	if name != "" || s.Pin != nil {
		tree, err := s.Tree(ctx, name)
		_, missing := standing.NotFetched(err)
		switch {
		case name == "" && errors.Is(err, standing.ErrNoOneRelease):
			return earlier{}, nil
		case name == "" && missing:
			return earlier{missing: err}, nil
		case err != nil:
			return earlier{}, err
		case name != "" || target == nil || tree.Commit.ID != target.ID:
			return earlier{tree: tree}, nil
		}
	}
	if target == nil {
		return earlier{}, nil
	}
	baseline, err := s.LookUp(ctx, s.Pin, ledger.Baseline().Commit)
	if _, missing := standing.NotFetched(err); missing {
		err = nil
	}
	if baseline == nil {
		return earlier{}, err
	}
	return earlier{tree: &standing.Tree{Base: baseline, Commit: baseline}}, err
}

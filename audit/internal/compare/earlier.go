package compare

import (
	"context"
	"errors"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeAssumed = diag.Pins.Declare("earlier-assumed",
	"The project pins no release, so dshlock chose an earlier one to explain its findings; this says which.",
	"It is the newest release at hand, below the one checked, that the project's ranges admit, or else the",
	"release before the one checked. It shows what a name was, and what took its place.")

// earlier is the commit that explains the findings. There need not be one.
type earlier struct {
	// tree is nil if there is none.
	tree *standing.Tree
	// missing is set where the project names one whose source is not here.
	missing error
	// assumed says that nothing shows which commit the project works with. One may be chosen all
	// the same, and note then says which.
	assumed bool
	note    diag.Finding
}

// chooseCommits sets the project's own form of its pinned commit, and the earlier commit. That is the
// one that the user named, else the release builtOn, which may be "", else the project's pin, else
// the pin of the working folder. With none of these, see [subject.assumeEarlier].
func (s *subject) chooseCommits(ctx context.Context, builtOn string) (err error) {
	s.lookUps.Lock()
	defer s.lookUps.Unlock()
	// A name that the project itself resolved comes with its changes already, or with another channel's.
	if s.several || s.matrix {
		s.patched = s.standing.Patched(ctx)
	}
	if s.several {
		s.merged = map[*standing.Tree]*standing.Tree{}
		for _, t := range s.targets {
			s.merged[t.Tree] = s.standing.Merged(ctx, s.patched, t.Tree)
		}
	}
	switch {
	case s.options.From != "":
		s.earlier.tree, err = s.here.Tree(ctx, s.options.From)
	case builtOn != "":
		s.earlier, err = earlierIfFetched(s.here.Tree(ctx, builtOn))
	case s.standing.Pin != nil:
		s.earlier, err = s.pinnedOrBaseline(ctx, s.standing)
	case s.here.Pin != nil:
		s.earlier, err = s.pinnedOrBaseline(ctx, s.here)
	default:
		s.earlier.assumed = true
	}
	s.earlier.tree = s.tree(s.earlier.tree)
	return err
}

// pinnedOrBaseline returns the commit that a project is pinned to. Where that is the
// last target itself, it is the baseline if its source is here.
func (s *subject) pinnedOrBaseline(ctx context.Context, of *standing.Standing) (earlier, error) {
	target := s.targets[len(s.targets)-1].Tree
	if !s.matrix { // in a matrix, the project's own changes are to be weighed against the other releases
		target = s.tree(target)
	}
	pinned, err := earlierIfFetched(of.Tree(ctx, ""))
	if errors.Is(err, standing.ErrNoOneRelease) {
		return earlier{assumed: true}, nil
	} else if pinned.tree == nil || pinned.tree.Commit.ID != target.Commit.ID {
		return pinned, err
	}
	baseline, err := of.LookUp(ctx, of.Pin, ledger.Baseline().Commit)
	if _, missing := standing.NotFetched(err); missing {
		return earlier{}, nil
	}
	return earlier{tree: &standing.Tree{Base: baseline, Commit: baseline}}, err
}

// assumeEarlier chooses the earlier commit for one target of a project that names none: the newest release
// below the target that the project's ranges name or admit, or else the one before the target.
func (s *subject) assumeEarlier(ctx context.Context, t target) {
	s.earlier, s.from = earlier{assumed: true}, nil
	s.lookUps.Lock()
	releases, _ := s.here.Releases(ctx) // it fails where there are none
	s.lookUps.Unlock()
	releases = slices.DeleteFunc(releases, func(r standing.Release) bool { return npm.CompareVersions(r.Version, t.version) >= 0 })
	if len(releases) == 0 {
		return
	}
	chosen, at, why := releases[len(releases)-1], s.standing.Place(), "the release before "+t.version
	for _, release := range releases {
		if asking, ok := deps.RangeFor(s.packages, release.Version); ok {
			chosen, at, why = release, asking.At, "the newest earlier release of the range "+asking.Spec
		}
	}
	// Nobody asked for this commit, so one that cannot be read whole is left out, and fails nothing.
	tree := &standing.Tree{Base: chosen.Commit, Commit: chosen.Commit}
	if from, err := s.open(ctx, tree); err == nil && from.Unreadable().IsZero() {
		s.earlier.tree, s.from = tree, from
		s.earlier.note = diag.Notef(codeAssumed, at, "the project pins no release, so changes are counted from %s, %s", chosen.Version, why).
			Fixf("if it was written for another, pass %s", report.From)
	}
}

// earlierIfFetched takes the result of a look-up. That the source is not here is no error.
func earlierIfFetched(tree *standing.Tree, err error) (earlier, error) {
	if _, missing := standing.NotFetched(err); missing {
		return earlier{missing: err}, nil
	}
	return earlier{tree: tree}, err
}

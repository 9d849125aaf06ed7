package standing

import (
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
)

// Nearest chooses the commit with which a review compares a tree, and says why. It takes the
// first of these whose source is here: the newest audited commit that is not later than
// version, the newest earlier release, the last commit of the version before, and the
// baseline. It returns nil if there is none.
func (s *Standing) Nearest(ctx context.Context, to *Tree, version string) (*git.Commit, string) {
	var audited []Release
	for _, snapshot := range s.Snapshots {
		if snapshot.OverlayDigest != "" || snapshot.Standing == ledger.StandingHistorical {
			continue
		}
		if commit, err := s.LookUp(ctx, to.Pin, snapshot.Commit); err == nil {
			audited = append(audited, Release{Version: snapshot.Version, Commit: commit})
		}
	}
	if i := slices.IndexFunc(audited, func(r Release) bool { return r.Commit.ID == to.Base.ID }); i >= 0 && to.OverlayDigest != "" {
		return to.Base, "the audited commit that you changed"
	}
	// Other commits of a tagged release's version come after it.
	tag, _ := catalog.ReleaseTag(to.Base)
	before := func(releases []Release) *git.Commit {
		releases = slices.DeleteFunc(slices.Clone(releases), func(r Release) bool {
			order := npm.CompareVersions(r.Version, version)
			return r.Commit.ID == to.Base.ID || order > 0 || order == 0 && tag != ""
		})
		if len(releases) == 0 {
			return nil
		}
		return slices.MaxFunc(releases, func(a, b Release) int { return npm.CompareVersions(a.Version, b.Version) }).Commit
	}
	if commit := before(audited); commit != nil {
		return commit, "the nearest audited commit"
	}
	releases, _ := s.Releases(ctx) // it fails where there are none
	if commit := before(releases); commit != nil {
		return commit, "the nearest earlier release"
	}
	if first := s.commitDeclaring(ctx, to.Pin, version); first != "" {
		if commit, err := s.LookUp(ctx, to.Pin, first+"^"); err == nil {
			return commit, "the last commit before its version"
		}
	}
	if i := slices.IndexFunc(audited, func(r Release) bool { return r.Commit.ID == ledger.Baseline().Commit }); i >= 0 && audited[i].Commit.ID != to.Base.ID {
		return audited[i].Commit, "the baseline, as nothing earlier is at hand"
	}
	return nil, ""
}

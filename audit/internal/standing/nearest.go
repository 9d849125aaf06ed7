package standing

import (
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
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

// fetchEarlier gives the review of an unaudited pin something to compare with. It fetches the
// newest audited release before the pin, or else the newest earlier release. A failure is not
// reported here, because the review says what it lacks.
func (s *Standing) fetchEarlier(ctx context.Context, r *report.Report) {
	if s.Pin == nil || len(r.Fetched) == 0 {
		return
	}
	remote, pinned := s.Remote(s.Pin), r.Fetched[0]
	repo, err := git.OpenCached(s.Sources.Cache, remote)
	if err != nil {
		return
	}
	defer repo.Close()
	commit, err := repo.Commit(pinned.Commit)
	if err != nil || slices.ContainsFunc(s.Snapshots, func(audited *ledger.Snapshot) bool { return audited.Commit == commit.ID }) {
		return
	}
	version, _ := catalog.Version(commit)
	offered, _ := git.OfferedVersions(ctx, s.Sources.Cache, remote)
	offered = slices.DeleteFunc(offered, func(other string) bool {
		return !npm.IsVersion(other) || npm.CompareVersions(other, version) > 0 || slices.Contains(pinned.Tags, git.ReleasePrefix+other)
	})
	if audited := slices.DeleteFunc(slices.Clone(offered), func(other string) bool {
		release := s.Release(other)
		return release == nil || release.Standing == ledger.StandingHistorical
	}); len(audited) > 0 {
		offered = audited
	} else if len(offered) == 0 {
		return
	}
	fetched, _ := git.Fetch(ctx, s.Sources.Cache, remote, git.ReleasePrefix+slices.MaxFunc(offered, npm.CompareVersions))
	for _, f := range fetched {
		if !slices.ContainsFunc(r.Fetched, func(had report.Fetched) bool { return had.Commit == f.Commit }) {
			r.Fetched = append(r.Fetched, reported(remote, f))
		}
	}
}

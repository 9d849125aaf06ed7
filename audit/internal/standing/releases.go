package standing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
)

// A Release is a commit with the version under which it was published.
type Release struct {
	Version string
	Commit  *git.Commit
}

// Releases returns the release tags at hand, oldest first.
func (s *Standing) Releases(ctx context.Context) ([]Release, error) {
	repos, err := s.Repositories(ctx, s.Pin, false)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, repo := range repos {
		tags, err := repo.Tags()
		if err != nil {
			return nil, err
		}
		for _, tag := range tags {
			if version, ok := strings.CutPrefix(tag, git.ReleasePrefix); ok && npm.IsVersion(version) {
				versions = append(versions, version)
			}
		}
	}
	if len(versions) == 0 {
		missing := s.Lacks(s.Pin, "any release")
		missing.Fetch = s.On(s.Pin, report.FetchAll.With())
		return nil, missing
	}
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(npm.CompareVersions(a, b), cmp.Compare(a, b)) })
	var releases []Release
	for _, version := range slices.Compact(versions) {
		commit, err := s.LookUp(ctx, s.Pin, ReleaseRef(version))
		if err != nil {
			return nil, err
		}
		releases = append(releases, Release{Version: version, Commit: commit})
	}
	return releases, nil
}

package standing

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
)

// A Release is a commit with the version under which it was published.
type Release struct {
	Version string
	Commit  *git.Commit
}

// Latest names the newest release tag at hand, unless the project has a channel of that name.
const Latest = "latest"

// Unalias returns the version that a name stands for if it is [Latest], and else the name.
func (s *Standing) Unalias(ctx context.Context, name string) (string, error) {
	if name != Latest || s.Channel(name) != nil {
		return name, nil
	}
	releases, err := s.Releases(ctx)
	if err != nil {
		return "", err
	}
	return releases[len(releases)-1].Version, nil
}

// Freshness says how current [Latest] is. It gives the time at which the cache last asked for
// every release, which is zero if it never has or if the user named a repository.
func (s *Standing) Freshness() (time.Time, report.Text) {
	if root, _ := s.NamedRoot(s.Pin); root != "" {
		return time.Time{}, report.Textf("it is the newest release tag in %s", root)
	}
	again := s.On(s.Pin, report.FetchAll.With())
	if at := git.ReleasesFetchedAt(s.Sources.Cache, s.Remote(s.Pin)); !at.IsZero() {
		return at, report.Textf("the cache last looked for releases on %s; %s looks again", at.Format("2006-01-02 at 15:04 UTC"), again)
	}
	return time.Time{}, report.Textf("the cache has never looked for a newer release; %s does", again)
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

package git

import (
	"context"
	"errors"
	"strings"

	"github.com/dshlock/dshlock/lock/files/cache"
)

// OfferedVersions asks a repository, from which [Fetch] has fetched, for the versions of its release tags.
func OfferedVersions(ctx context.Context, store *cache.Cache, repository string) ([]string, error) {
	from, err := fetchable(repository)
	if err != nil {
		return nil, err
	} else if store == nil {
		return nil, errors.New("there is no cache folder")
	}
	dir := store.Repository(Canonical(repository))
	offered, err := remote{address: from, dir: dir, draft: dir}.list(ctx, "ls-remote", "--tags", "--", from.String())
	var versions []string
	for _, name := range offered.releases() {
		versions = append(versions, strings.TrimPrefix(name, tagPrefix+ReleasePrefix))
	}
	return versions, err
}

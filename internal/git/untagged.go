package git

import (
	"context"
	"os"
	"path/filepath"

	"github.com/dshlock/dshlock/lock/files/cache"
)

// UntaggedPrefix and a version make the ref under which the cache keeps a release that has no tag.
const UntaggedPrefix = "refs/untagged/"

// FetchUntagged fetches the commit that first had a text in a file, and keeps it as the release of that
// version. It looks in the history of a later tag, of which it downloads no more than it needs,
// into a folder that it removes. It returns "" if there is no such commit.
func FetchUntagged(ctx context.Context, store *cache.Cache, repository, version, laterTag, file, text string) (id string, err error) {
	r, err := remoteOf(store, repository)
	if err != nil {
		return "", err
	}
	scratch := r
	if scratch.dir, err = os.MkdirTemp("", "dshlock-history-"); err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch.dir)
	scratch.draft = scratch.dir
	if err := scratch.writeDraft(); err != nil {
		return "", err
	}
	for depth, cut := 4, true; cut; depth *= 2 {
		if err := scratch.download(ctx, map[string]string{fetchedHead: tagPrefix + laterTag}, depth); err != nil {
			return "", err
		}
		id = (&Repo{Path: scratch.dir}).FirstWith(ctx, file, text)
		// The commit at which the history is cut seems to add all its text.
		_, noParent := scratch.git(ctx, "", "rev-parse", "--verify", id+"^")
		_, whole := os.Stat(filepath.Join(scratch.dir, "shallow"))
		cut = noParent != nil && whole == nil
	}
	if id == "" {
		return "", nil
	}
	if _, err := Fetch(ctx, store, repository, id); err != nil {
		return "", err
	}
	_, err = r.git(ctx, "", "update-ref", UntaggedPrefix+version, id)
	return id, err
}

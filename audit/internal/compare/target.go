package compare

import (
	"context"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/standing"
)

// Latest names the newest release tag at hand, unless the project has a channel of that name.
const Latest = "latest"

// targetOf returns the tree that a name stands for and, for [Latest], which release that is.
func targetOf(ctx context.Context, s *standing.Standing, name string) (tree *standing.Tree, latest string, err error) {
	if name == Latest && s.Channel(name) == nil {
		releases, err := s.Releases(ctx)
		if err != nil {
			return nil, "", err
		}
		latest = releases[len(releases)-1].Version
		name = standing.ReleaseRef(latest)
	}
	tree, err = s.Tree(ctx, name)
	return tree, latest, err
}

func treeOf(release standing.Release) *standing.Tree {
	return &standing.Tree{Base: release.Commit, Commit: release.Commit}
}

// versionOf returns the version that a tree declares. If that cannot be read, the checks say so.
func versionOf(tree *standing.Tree) string {
	version, _ := catalog.Version(tree.Commit)
	return version
}

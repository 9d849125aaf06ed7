package audit

import (
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/deps"
	"github.com/dshlock/dshlock/lock"
)

// checkPins checks the project's other pins. Its packages have a check of their own.
func (v *verification) checkPins(ctx context.Context) error {
	others, err := v.pins.Others(ctx)
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(slices.Clone(others), func(f *lock.File) bool { return f.Kind == lock.Packages })
	if len(others) > 0 {
		v.Check("pins", v.onPin(v.disagreeingPins(ctx, v.standing, others))...)
	}
	return nil
}

func (v *verification) checkDependencies(ctx context.Context) error {
	tree, err := v.pins.Tree(ctx)
	if err != nil || !deps.Applies(tree) {
		return err
	}
	release := deps.Release{Version: v.standing.runtimeVersion()}
	if o := v.outline; o != nil && (release.Version == "" || release.Version == o.Upstream.Version) {
		release = releaseOf(o.Upstream.Version, o.Packages)
	}
	if v.standing.snapshot != nil {
		release.Private = v.standing.snapshot.PrivatePackages
	}
	skip := ""
	switch {
	case release.Version == "":
		skip = "versions are unchecked; " + v.noSource
	case release.Packages != nil:
	case v.outline != nil:
		skip = "the source is not that of the packages, so their names are not checked; pin both to one release"
	default:
		skip = "package names are unchecked; " + v.noSource
	}
	v.CheckOrSkip("dependencies", skip, v.onPin(deps.Pinned(tree, release))...)
	return nil
}

func releaseOf(version string, packages []catalog.Listing) deps.Release {
	release := deps.Release{Version: version, Packages: map[string]deps.Package{}}
	for _, p := range packages {
		release.Packages[p.Name] = deps.Package{Private: p.Private, Experimental: p.Family == catalog.Experimental, Shared: p.Peer}
	}
	return release
}

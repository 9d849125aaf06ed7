package pinfiles

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

// packagePins returns a file for each lockfile that holds DSH, and one for the
// manifests' exact versions.
func packagePins(tree *npm.Tree) []*lock.File {
	var files []*lock.File
	for _, lockfile := range tree.Lockfiles {
		if len(lockfile.Copies) > 0 && !lockfile.IsAbove() {
			files = append(files, lock.NewFile(lockfile.Name, lock.Packages, pinOfCopies(lockfile.Copies, tree)))
		}
	}
	declared := slices.DeleteFunc(tree.Declared(), func(c npm.Copy) bool { return strings.HasPrefix(c.At.File, "../") })
	if len(declared) > 0 {
		files = append(files, lock.NewFile(declared[0].At.File, lock.Packages, pinOfCopies(declared, tree)))
	}
	return files
}

func pinOfCopies(copies []npm.Copy, tree *npm.Tree) *lock.Pin {
	pin := &lock.Pin{At: copies[0].At}
	releases := lists.Filter(copies, func(c npm.Copy) bool { return npm.IsVersion(c.Version) && c.Origin != npm.Aliased })
	versions := lists.Map(lists.FirstOfEach(releases, func(c npm.Copy) string { return c.Version }), copyOf)
	slices.SortFunc(versions, func(a, b lock.Copy) int { return npm.CompareVersions(a.Version, b.Version) })
	if len(versions) > 1 {
		pin.At, pin.Mixed = versions[0].At, versions
		return pin
	}
	if len(versions) == 1 {
		pin.At, pin.Version = versions[0].At, lock.Field{Text: versions[0].Version, At: versions[0].At}
	}
	for _, c := range slices.Concat(copies, tree.Replaced, tree.Declared()) {
		// A release with a patch is still that release, and a review can cover the patch.
		patchedRelease := c.Origin == npm.Patched && tree.HasFile(c) && len(versions) == 1
		if c.Origin != npm.Registry && !patchedRelease {
			pin.At, pin.Modified = c.At, new(copyOf(c))
			break
		}
	}
	return pin
}

func copyOf(c npm.Copy) lock.Copy {
	return lock.Copy{Name: c.Name, Version: c.Version, Origin: c.Origin.Phrase(), At: c.At}
}

package lock

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/npm"
)

// packagePins returns a file for each lockfile that holds DSH, and one for the
// manifests' exact versions.
func packagePins(tree *npm.Tree) []*File {
	var files []*File
	for _, lockfile := range tree.Lockfiles {
		if len(lockfile.Copies) > 0 && !lockfile.IsAbove() {
			files = append(files, onePin(lockfile.Name, Packages, pinOfCopies(lockfile.Copies, tree)))
		}
	}
	declared := slices.DeleteFunc(tree.Declared(), func(c npm.Copy) bool { return strings.HasPrefix(c.At.File, "../") })
	if len(declared) > 0 {
		files = append(files, onePin(declared[0].At.File, Packages, pinOfCopies(declared, tree)))
	}
	return files
}

func pinOfCopies(copies []npm.Copy, tree *npm.Tree) *Pin {
	pin := &Pin{At: copies[0].At}
	var versions []npm.Copy
	seen := map[string]bool{}
	for _, c := range copies {
		if npm.IsVersion(c.Version) && c.Origin != npm.Aliased && !seen[c.Version] {
			seen[c.Version] = true
			versions = append(versions, c)
		}
	}
	slices.SortFunc(versions, func(a, b npm.Copy) int { return npm.CompareVersions(a.Version, b.Version) })
	if len(versions) > 1 {
		pin.At, pin.Mixed = versions[0].At, versions
		return pin
	}
	if len(versions) == 1 {
		pin.At, pin.Version = versions[0].At, Field{versions[0].Version, versions[0].At}
	}
	for _, c := range slices.Concat(copies, tree.Replaced, tree.Declared()) {
		// A release with a patch is still that release, and a review can cover the patch.
		patchedRelease := c.Origin == npm.Patched && tree.HasFile(c) && len(versions) == 1
		if c.Origin != npm.Registry && !patchedRelease {
			pin.At, pin.Modified = c.At, &c
			break
		}
	}
	return pin
}

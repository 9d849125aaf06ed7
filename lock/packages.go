package lock

import (
	"slices"

	"github.com/dshlock/dshlock/lock/npm"
)

// packagePins returns a file for each lockfile that holds DSH, and one for the
// manifests' exact versions.
func packagePins(tree *npm.Tree) []*File {
	var files []*File
	for _, lockfile := range tree.Lockfiles {
		files = append(files, onePin(lockfile.Name, Packages, pinOfCopies(lockfile.Copies, tree.Replaced)))
	}
	if declared := tree.Declared(); len(declared) > 0 {
		files = append(files, onePin(declared[0].At.File, Packages, pinOfCopies(declared, tree.Replaced)))
	}
	return files
}

func pinOfCopies(copies, replaced []npm.Copy) *Pin {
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
	for _, c := range slices.Concat(copies, replaced) {
		if c.Origin != npm.Registry {
			pin.At, pin.Modified = c.At, &c
			break
		}
	}
	return pin
}

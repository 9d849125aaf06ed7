package report

import "fmt"

// A FileChange says how much a file changes, in lines.
type FileChange struct {
	// Change is "added", "removed" or "changed".
	Change  string `json:"change"`
	Added   int    `json:"linesAdded"`
	Removed int    `json:"linesRemoved"`
}

func (c FileChange) String() string {
	if c.Change == "removed" {
		return c.Change
	}
	return fmt.Sprintf("+%d -%d", c.Added, c.Removed)
}

// A Patch says what a move changes in a package that the project patches.
type Patch struct {
	// File is the patch, from the project's root.
	File    string `json:"file"`
	Package string `json:"package"`
	// Gone is set if the new commit lacks the package. Otherwise Folder holds it there.
	Gone   bool   `json:"gone,omitzero"`
	Folder string `json:"folder,omitempty"`
	// Edits are the files that the patch edits, and Sources those that the move
	// changes. Both are from the package's folder.
	Edits   []string      `json:"edits,omitempty"`
	Sources []PatchSource `json:"sources,omitempty"`
}

// A PatchSource is a file that changes in a patched package.
type PatchSource struct {
	Path string `json:"path"`
	FileChange
	// Behind is set if a file that the patch edits is, or may be, built from it.
	Behind bool `json:"behind"`
}

// A Fork is what a project's overlay or vendored Harness has to merge in a move.
type Fork struct {
	// Folder holds the vendored Harness, and is empty for an overlay.
	Folder string `json:"folder,omitempty"`
	// Changed counts the files in which it differs from its commit.
	Changed int           `json:"changed"`
	Both    []BothChanged `json:"changedOnBothSides"`
	// Conflicts are the files that git cannot merge.
	Conflicts []string `json:"conflicts"`
}

// A BothChanged is a file of the Harness that the project and the move change in different ways.
type BothChanged struct {
	Path    string     `json:"path"`
	Project FileChange `json:"project"`
	Harness FileChange `json:"harness"`
}

package report

import (
	"fmt"
)

// A Comparison is what else differs between two commits, besides what breaks the project.
type Comparison struct {
	Untouched Untouched `json:"untouched"`
	// Catalog is nil if the packages could not be compared.
	Catalog     *CatalogChanges `json:"catalog,omitzero"`
	ReadingList []Reading       `json:"readingList"`
	// Reshaped lists the types of Session record whose data changed shape while the format kept its number.
	Reshaped []string `json:"reshapedRecords,omitempty"`
	// ReshapedFields says, for each of those, what happened to each field that changed.
	ReshapedFields map[string][]string `json:"reshapedFields,omitempty"`
	// Patches are the project's patches of packages that are still for the earlier commit.
	Patches []Patch `json:"patches,omitempty"`
	// Fork is set if the project has an overlay, or a vendored Harness that differs from its commit.
	Fork *Fork `json:"fork,omitzero"`
	// Guides are the Harness's upgrade guides that lie between the two, oldest first.
	Guides []Guide `json:"guides,omitempty"`
}

// A Guide is one of the Harness's upgrade guides.
type Guide struct {
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	// Path is from the root of the Harness at Commit.
	Path   string `json:"path"`
	Commit string `json:"commit"`
	// Undone is set if the move goes back to before the change.
	Undone bool `json:"undone,omitzero"`
	// Uses are the lines of the project that use a name which the guide has in backticks.
	Uses []GuideUse `json:"uses,omitempty"`
}

// A GuideUse is a line that uses one of a guide's names.
type GuideUse struct {
	Name string `json:"name"`
	Place
}

// An APIChange is one difference between the surfaces of two commits.
type APIChange struct {
	// Change is "added", "removed" or "changed".
	Change string `json:"change"`
	// Kind is "entry point", "export", "member", "Host service", "Client service",
	// "event", "record type", "slot" or "shared module".
	Kind string `json:"kind"`
	// Specifier is set for an export and a member.
	Specifier string `json:"specifier,omitempty"`
	// Name is "Type.member" for a member.
	Name string `json:"name"`
	// Place is the old declaration or, if there is none, the new one.
	Place
}

func (c APIChange) String() string {
	if c.Specifier == "" {
		return fmt.Sprintf("%s %s %s", c.Change, c.Kind, c.Name)
	}
	return fmt.Sprintf("%s %s %s of %s", c.Change, c.Kind, c.Name, c.Specifier)
}

// Untouched counts the changes of the surface that
// no line of the project uses.
type Untouched struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
	Changed int `json:"changed"`
	// List is filled in on request.
	List []APIChange `json:"list,omitempty"`
}

// A Reading lists the files that changed in one package that the project uses.
// Paths are from the root of the Harness.
type Reading struct {
	Package string `json:"package"`
	// Declaring are the sources that declare something that the project uses.
	Declaring []string `json:"declaring,omitempty"`
	// Sources are the package's other sources.
	Sources []string `json:"sources,omitempty"`
	Tests   []string `json:"tests,omitempty"`
	// Docs are the package's own, and the pages under docs/ that have its folder's name.
	Docs []string `json:"docs,omitempty"`
}

// CatalogChanges is how the catalog of one commit differs from that of another. Every
// list is in byte order.
type CatalogChanges struct {
	// Packages lists names. Changed leaves out those that are Bumped.
	Packages Delta `json:"packages"`
	// Bumped lists the packages in which, documents and tests aside, only the version changed: their own,
	// and their ranges that name exactly that of a workspace package.
	Bumped []string `json:"versionOnly"`
	// Fields gives, for each changed package, the fields of its manifest that
	// changed by more than a version, "path" if it moved, and "source" if its sources changed.
	Fields map[string][]string `json:"fields"`
	// ToolClosure lists names of workspace packages. None is Changed.
	ToolClosure Delta `json:"toolClosure"`
	// ToolRequirements holds the ranges that the closure asks of other packages.
	ToolRequirements []Setting `json:"toolRequirements"`
	// Toolchain holds "node", "packageManager" and the development tools, such as "typescript".
	Toolchain []Setting `json:"toolchain"`
	// Skills lists paths of SKILL.md files.
	Skills Delta `json:"skills"`
}

// A Delta is how a set of things changed.
type Delta struct {
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	Changed []string `json:"changed"`
}

// A Setting is a value that changed. It is "" where it is not set.
type Setting struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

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

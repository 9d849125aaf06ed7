package loader

import (
	"path"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/lists"
)

// Bundles are the rows of a commit's own bundles that a profile's patches reach.
type Bundles struct {
	// Rows are by id. Two bundles may each have a row with one id.
	Rows map[string][]Row
	// Switched holds the ids whose "disabled" a patch of some bundle sets.
	Switched map[string]bool
	// Sizes counts the rows of each bundle.
	Sizes map[string]int
	// Doubt says why rows may be missing.
	Doubt string
}

// A Row is a row of one of the commit's bundles.
type Row struct {
	*project.CordisRow
	// Bundle is the name of the package that adds the row.
	Bundle string
}

// ReadBundles reads the patches of all the commit's packages. The nil release has none.
func ReadBundles(r *resolve.Release) *Bundles {
	if r == nil {
		return &Bundles{}
	}
	packages, doubt := r.Packages()
	b := &Bundles{Rows: map[string][]Row{}, Switched: map[string]bool{}, Sizes: map[string]int{}, Doubt: doubt}
	for _, p := range packages {
		patches, err := patchesOf(r, p)
		if err != nil {
			b.Doubt = err.Error()
		}
		for _, row := range patches {
			switch {
			case row.Apart || row.ID == "":
			case row.Patch:
				b.Switched[row.ID] = b.Switched[row.ID] || row.Switched
			default:
				b.Rows[row.ID] = append(b.Rows[row.ID], Row{row, p.Name})
				b.Sizes[p.Name]++
			}
		}
	}
	if len(b.Rows) == 0 && b.Doubt == "" {
		b.Doubt = "no package is a bundle"
	}
	return b
}

// patchesOf returns the rows and patches of the files that a package of the commit names in "dsh.bundle.patch".
func patchesOf(r *resolve.Release, p *harness.Package) ([]*project.CordisRow, error) {
	return project.ReadPatches(r.Commit, lists.Map(p.Patches, func(name string) string { return path.Join(p.Dir, name) })...)
}

// RowsIn returns the rows and patches of those of some files in a folder that can be read.
func RowsIn(folder string, names ...string) (rows []*project.CordisRow) {
	withFiles(&Package{Dir: folder}, func(files *confined.Dir) { rows, _ = project.ReadPatches(files, names...) })
	return rows
}

// Shares reports whether the browser gives a module to every bundle, and whether it can load it on request.
func Shares(r *resolve.Release, specifier string) (shared, loadable bool) {
	p, _ := r.Package(specifier)
	loadable = p != nil && p.Browser && (specifier == p.Name || specifier == p.Name+resolve.ClientSubpath)
	return r.SharedModules().Get(specifier).Present() || loadable && p.Immediate, loadable
}

// IsPeer reports whether the Harness's own packages take p as a peer, so that a plugin must not install its own copy.
func IsPeer(r *resolve.Release, p *harness.Package) bool {
	packages, _ := r.Packages()
	return slices.ContainsFunc(packages, func(other *harness.Package) bool { return slices.Contains(other.Peers, p.Name) })
}

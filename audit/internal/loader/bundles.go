package loader

import (
	"path"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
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
		patches, err := Patches(r, p)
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

// Patches returns the rows and patches of the files that a package names in "dsh.bundle.patch", up to one that cannot be read.
func Patches(r *resolve.Release, p *harness.Package) (all []*project.CordisRow, err error) {
	for _, name := range p.Patches {
		file := path.Join(p.Dir, name)
		text, err := r.Commit.ReadText(file)
		if err != nil {
			return all, err
		}
		cordis, err := project.ReadPatches(file, text)
		if err != nil {
			return all, err
		}
		all = append(all, cordis.Rows...)
	}
	return all, nil
}

// Shares reports whether the browser gives a module to every bundle, and whether it can load it on request.
func Shares(r *resolve.Release, specifier string) (shared, loadable bool) {
	p, _ := r.Package(specifier)
	loadable = p != nil && p.Browser && (specifier == p.Name || specifier == p.Name+resolve.ClientSubpath)
	return r.SharedModules().Get(specifier).Present() || loadable && p.Immediate, loadable
}

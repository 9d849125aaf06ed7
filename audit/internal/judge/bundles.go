package judge

import (
	"path"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

// bundles are the rows of a commit's own bundles that a profile's patches reach.
type bundles struct {
	// rows are by id. Two bundles may each have a row with one id.
	rows map[string][]bundleRow
	// switched holds the ids whose "disabled" a patch of some bundle sets.
	switched map[string]bool
	// sizes counts the rows of each bundle.
	sizes map[string]int
	// doubt says why rows may be missing.
	doubt string
}

type bundleRow struct {
	*project.CordisRow
	// bundle is the name of the package that adds the row.
	bundle string
}

// bundles reads the files that the commit's packages name in "dsh.bundle.patch". The nil *Release has none.
func (t *trial) bundles(r *resolve.Release) *bundles {
	if r == nil {
		return &bundles{}
	}
	if t.bundlesOf[r] != nil {
		return t.bundlesOf[r]
	}
	b := &bundles{rows: map[string][]bundleRow{}, switched: map[string]bool{}, sizes: map[string]int{}}
	packages, doubt := r.Packages()
	t.bundlesOf[r], b.doubt = b, doubt
	for _, p := range packages {
		for _, name := range p.Patches {
			if err := b.read(r, p.Name, path.Join(p.Dir, name)); err != nil {
				b.doubt = err.Error()
			}
		}
	}
	if len(b.rows) == 0 && b.doubt == "" {
		b.doubt = "no package is a bundle"
	}
	return b
}

// patches reads one of the commit's files of patches.
func patches(r *resolve.Release, file string) (*project.Cordis, error) {
	text, err := r.Commit.ReadText(file)
	if err != nil {
		return nil, err
	}
	return project.ReadPatches(file, text)
}

func (b *bundles) read(r *resolve.Release, bundle, file string) error {
	cordis, err := patches(r, file)
	if err != nil {
		return err
	}
	for _, row := range cordis.Rows {
		switch {
		case row.Apart || row.ID == "":
		case row.Patch:
			b.switched[row.ID] = b.switched[row.ID] || row.Switched
		default:
			b.rows[row.ID] = append(b.rows[row.ID], bundleRow{row, bundle})
			b.sizes[bundle]++
		}
	}
	return nil
}

// quoteRow returns a row of r as a related place of a finding.
func quoteRow(r *resolve.Release, role string, row bundleRow) report.Related {
	return report.Related{Role: role, Commit: r.Commit.ID, Place: row.At.Place, Text: row.ID + ", which loads " + row.Name}
}

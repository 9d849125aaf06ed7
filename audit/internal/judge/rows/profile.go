package rows

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Part is what composing a profile needs to know of a plugin, or of a file of
// the user's patches. It is small, so the project need not stay in memory.
type Part struct {
	// Name is the package's, and Path leads to it.
	Name, Path string
	// Unlisted marks a package that does not run unless a row loads it.
	Unlisted bool

	rows     []*project.CordisRow
	supplies project.Supplies
	// needs holds what the first step of each chain asks for.
	needs map[textfile.Site]need
}

type need struct {
	op   project.Op
	name string
}

// PartOf returns the part that a project is, with the patches in those of its files.
func PartOf(p *project.Survey, patchFiles []string) Part {
	part := Part{supplies: p.Own.Supplies(), needs: map[textfile.Site]need{}}
	for _, name := range patchFiles {
		if i := slices.IndexFunc(p.Files, func(f *project.File) bool { return f.Name == name }); i >= 0 {
			part.rows = append(part.rows, p.Files[i].Rows...)
		}
	}
	for _, root := range p.Roots {
		if root.Op != project.Emit {
			part.needs[root.At] = need{root.Op, strings.Clone(root.Name)}
		}
	}
	return part
}

// Bundle returns the part that one of the commit's own bundles is, and whether it has that bundle.
func Bundle(r *resolve.Release, name string) (part Part, found bool, err error) {
	p, status := r.Package(name)
	if p == nil && !status.Absent() {
		return part, false, diag.NewError("%s", status.Reason)
	} else if p == nil || len(p.Patches) == 0 {
		return part, false, nil
	}
	part.Name = name
	part.rows, err = loader.Patches(r, p)
	return part, err == nil, err
}

// A Layer is a part with the verdict on it alone. A bundle of the Harness has no Report.
type Layer struct {
	Part
	Report *report.Report
}

package rows

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/lists"
)

func rowTaken(pass *analysis.Pass, u analysis.Use) {
	row := u.Row
	if row.Patch || row.ID == "" {
		return
	}
	d := analysis.Diagnostic{Effect: analysis.Fails}
	inSameList := func(other projectRow) bool {
		return !other.Patch && other.At.File == row.At.File && other.Scope == row.Scope
	}
	if earlier := lists.Find(withID(pass, row.ID), inSameList); earlier.CordisRow != row {
		d.Finding = analysis.Findingf(loader.CodeRowTaken, row.At, "the row on line %d has the id '%s' too", earlier.At.Line, row.ID)
	} else if other, always := takenByBundle(pass, u); other != nil {
		d.Finding = analysis.Findingf(loader.CodeRowTaken, row.At, "%s has a row '%s' too in %s", other.Bundle, row.ID, pass.To.Name).Quoting(quoteRow(pass.To, "now", *other))
		if !always {
			d.Unknown = "only a profile with that bundle has both rows"
		}
	} else {
		return
	}
	if pass.To.RefusesDuplicateRows() {
		d.Message += ", so the Harness does not boot with both"
	} else {
		d.Message, d.Effect = d.Message+", so the later row takes the place of the earlier", analysis.Advisory
	}
	d.Finding = d.Fixf("give this row another id; to change the other row, patch it by its id, outside \"insert\"")
	pass.Report(d)
}

// takenByBundle returns a row of the Harness's bundles that has the id of u's, or nil, and whether every new profile has it.
func takenByBundle(pass *analysis.Pass, u analysis.Use) (other *loader.Row, always bool) {
	others := slices.DeleteFunc(slices.Clone(Bundles(pass, pass.To).Rows[u.Row.ID]), func(other loader.Row) bool {
		return u.Row.Scope != project.ProfileScope || other.Scope != project.ProfileScope || standsInFor(pass, u.File, other.Bundle)
	})
	if len(others) == 0 {
		return nil, false
	}
	base := pass.To.BaseBundles()
	switch i := slices.IndexFunc(others, func(other loader.Row) bool { return slices.Contains(base, other.Bundle) }); {
	case i >= 0:
		return &others[i], true
	case slices.ContainsFunc(Bundles(pass, pass.From).Rows[u.Row.ID], func(old loader.Row) bool { return old.Bundle == others[0].Bundle }):
		return nil, false // The project worked beside that row, so its profiles lack the bundle.
	case pass.From == nil && repeatedRows(pass, u.File, "") >= manyRows:
		return nil, false // It is an application of its own, made of the same parts.
	}
	return &others[0], false
}

// manyRows is how many of the Harness's rows a file must repeat for that to be no accident.
const manyRows = 3

// standsInFor reports whether a file is meant to be used in place of a bundle, and not
// beside it: the project is that package, or the file adds most of the bundle's rows.
func standsInFor(pass *analysis.Pass, file *project.File, bundle string) bool {
	n := repeatedRows(pass, file, bundle)
	return n >= manyRows && 2*n > Bundles(pass, pass.To).Sizes[bundle] || pass.Project.Own.Covers(&project.Ref{Op: project.Row, Name: bundle})
}

// repeatedRows counts the rows of a file whose ids a bundle has too, or any bundle for "".
func repeatedRows(pass *analysis.Pass, file *project.File, bundle string) (n int) {
	for _, row := range file.Rows {
		if !row.Patch && row.Scope == project.ProfileScope &&
			slices.ContainsFunc(Bundles(pass, pass.To).Rows[row.ID], func(other loader.Row) bool { return bundle == "" || other.Bundle == bundle }) {
			n++
		}
	}
	return n
}

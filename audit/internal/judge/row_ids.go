package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
)

var codeRowTaken = report.Declare(report.Kind{
	Code: "row-taken", Topic: report.Uses, Waivable: true,
	Summary: "A cordis file adds a row with an id that another row has.",
	Doc: "It is an error where the commit's loader refuses that, and the other row is in the same list or in a " +
		"bundle that every new profile has. It is a warning where only some profiles have the other row, or " +
		"where the loader lets the later row take the place of the earlier.",
})

// rowTaken finds a row whose id is that of an earlier one in its list, or of one in a bundle.
func (t *trial) rowTaken(row projectRow, own projectRows) []report.Finding {
	if row.Patch || row.ID == "" {
		return nil
	}
	var f report.Finding
	first := own[row.ID][slices.IndexFunc(own[row.ID], func(other projectRow) bool {
		return !other.Patch && other.file == row.file && other.Scope == row.Scope
	})]
	if first != row {
		f = codeRowTaken.Errorf(row.At, "the row on line %d has the id '%s' too", first.At.Line, row.ID)
	} else if f = t.takenByBundle(row); f.Code == "" {
		return nil
	}
	if t.to.RefusesDuplicateRows() {
		f.Message += ", so the Harness does not boot with both"
	} else {
		f.Message += ", so the later row takes the place of the earlier"
		f = f.As(report.Warning)
	}
	return one(f.Fixf("give this row another id; to change the other row, patch it by its id, outside \"insert\""))
}

// takenByBundle returns the finding for a row whose id a bundle of the Harness has, or the zero finding.
func (t *trial) takenByBundle(row projectRow) report.Finding {
	if row.Scope != project.ProfileScope {
		return report.Finding{}
	}
	others := slices.DeleteFunc(slices.Clone(t.bundles(t.to).rows[row.ID]), func(other bundleRow) bool {
		return other.Scope != project.ProfileScope || t.standsInFor(row.file, other.bundle)
	})
	if len(others) == 0 {
		return report.Finding{}
	}
	base := t.to.BaseBundles()
	i := slices.IndexFunc(others, func(other bundleRow) bool { return slices.Contains(base, other.bundle) })
	other := others[max(i, 0)]
	f := codeRowTaken.Errorf(row.At, "%s has a row '%s' too in %s", other.bundle, row.ID, t.to.Name).Quoting(quoteRow(t.to, "now", other))
	switch {
	case i >= 0:
		return f
	case slices.ContainsFunc(t.bundles(t.from).rows[row.ID], func(old bundleRow) bool { return old.bundle == other.bundle }):
		return report.Finding{} // The project worked beside that row, so its profiles lack the bundle.
	case t.from == nil && t.repeatedRows(row.file, "") >= manyRows:
		return report.Finding{} // It is an application of its own, made of the same parts.
	}
	return soften(f, "only a profile with that bundle has both rows")
}

// manyRows is how many of the Harness's rows a file must repeat for that to be no accident.
const manyRows = 3

// standsInFor reports whether a file is meant to be used in place of a bundle, and not
// beside it: the project is that package, or the file adds most of the bundle's rows.
func (t *trial) standsInFor(file *project.File, bundle string) bool {
	n := t.repeatedRows(file, bundle)
	return n >= manyRows && 2*n > t.bundles(t.to).sizes[bundle] || t.project.Own.Covers(&project.Ref{Op: project.Row, Name: bundle})
}

// repeatedRows counts the rows of a file whose ids a bundle has too, or any bundle for "".
func (t *trial) repeatedRows(file *project.File, bundle string) (n int) {
	for _, row := range file.Rows {
		if !row.Patch && row.Scope == project.ProfileScope &&
			slices.ContainsFunc(t.bundles(t.to).rows[row.ID], func(other bundleRow) bool { return bundle == "" || other.bundle == bundle }) {
			n++
		}
	}
	return n
}

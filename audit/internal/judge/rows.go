package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
)

var codeRowRemoved = report.Declare(report.Kind{
	Code: "row-removed", Topic: report.Uses, Waivable: true,
	Summary: "A cordis file patches a row that none of the Harness's bundles has, by its id or by its `name`.",
	Doc: "The loader skips such a patch, unless another plugin adds the row. So a renamed row runs with its " +
		"default settings, even if the patch disabled it. In a patch, `name` adds no row: it is a guard, and the " +
		"patch is skipped if the row loads anything else.",
})

// rowRemoved finds a patch of a row that the Harness's bundles do not have.
// The loader skips such a patch with a line in its log.
func rowRemoved(t *trial, u use) []report.Finding {
	if u.Op != project.Patch {
		return nil
	}
	old, now := t.bundles(t.from).rows, t.bundles(t.to)
	if now.rows[u.Name] != nil || old[u.Name] == nil && (u.File.Test || u.Optional) {
		return nil
	}
	if now.doubt != "" {
		t.unknown = append(t.unknown, u.Place().String()+" ("+now.doubt+")")
		return nil
	}
	f := codeRowRemoved.Warningf(u.At, "no bundle of %s has the row '%s', so this patch is skipped", t.to.Name, u.Name).Fixf("remove the patch")
	if old[u.Name] == nil {
		f.Message += ", unless another plugin adds the row"
		return one(f.Fixf("remove the patch; to add a row, list it under \"insert\""))
	}
	var added []string
	for id := range now.rows {
		if old[id] == nil {
			added = append(added, id)
		}
	}
	if names := likely(u.Name, added); len(names) > 0 {
		f = f.Fixf("the row was probably replaced by %s: patch that", report.Some(names, 0))
	}
	return one(f.Quoting(quoteRow(t.from, "was", old[u.Name][0])))
}

// A projectRow is a row or a patch of the project.
type projectRow struct {
	*project.CordisRow
	file *project.File
}

// projectRows are the project's rows and patches by id, in order of place.
type projectRows map[string][]projectRow

// judgeRows applies the rules that are about a whole row.
func (t *trial) judgeRows() []report.Finding {
	var found findings
	var all []projectRow
	byID := projectRows{}
	for _, file := range t.project.Files {
		for _, row := range file.Rows {
			all = append(all, projectRow{row, file})
			if row.ID != "" {
				byID[row.ID] = append(byID[row.ID], projectRow{row, file})
			}
		}
	}
	for _, row := range all {
		// To the weighing of findings, a row is like the use of its package.
		ref := &project.Ref{File: row.file, Op: project.Row}
		found.add(ref, slices.Concat(t.guardFails(row, byID), t.rowTaken(row, byID), t.configRejected(row, byID))...)
	}
	return found.list()
}

// guardFails finds a patch whose "name" is not that of the row with its id.
func (t *trial) guardFails(row projectRow, own projectRows) []report.Finding {
	if !row.Patch || row.Name == "" || len(own.loadedBy(row, t.bundles(t.to))) > 0 {
		return nil
	}
	rows := t.bundles(t.to).rows[row.ID]
	if len(rows) == 0 {
		return nil
	}
	return one(codeRowRemoved.Warningf(row.At, "the row '%s' loads %s in %s, not %s, so this patch is skipped", row.ID, rows[0].Name, t.to.Name, row.Name).
		Quoting(quoteRow(t.to, "now", rows[0])).
		Fixf("correct the name or leave it out; to load another package, disable the row and insert one of your own"))
}

// loadedBy returns the rows that a patch may change, the project's own first. For a row, it returns that row.
func (own projectRows) loadedBy(row projectRow, b *bundles) (rows []*project.CordisRow) {
	if !row.Patch {
		return []*project.CordisRow{row.CordisRow}
	}
	for _, other := range own[row.ID] {
		if !other.Patch && !other.Apart && (!other.file.Test || row.file.Test) {
			rows = append(rows, other.CordisRow)
		}
	}
	for _, other := range b.rows[row.ID] {
		rows = append(rows, other.CordisRow)
	}
	return slices.DeleteFunc(rows, func(other *project.CordisRow) bool { return row.Name != "" && other.Name != row.Name })
}

package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
)

var codeRowRemoved = report.Declare(report.Kind{
	Code: "row-removed", Topic: report.Uses, Waivable: true,
	Summary: "A cordis file patches a row by an id that none of the Harness's bundles has.",
	Doc: "The loader skips such a patch, unless another plugin adds the row. So a renamed row runs with its " +
		"default settings, even if the patch disabled it.",
})

// rowRemoved finds a patch of a row that the Harness's bundles do not have.
// The loader skips such a patch with a line in its log.
func rowRemoved(t *trial, u use) []report.Finding {
	if u.Op != project.Patch {
		return nil
	}
	old, now := t.from.rows(), t.to.rows()
	if len(now) == 0 || now[u.Name] != "" || old[u.Name] == "" && (u.File.Test || u.Optional) {
		return nil
	}
	f := codeRowRemoved.Warningf(u.At, "no bundle of %s has the row '%s', so this patch is skipped", t.to.Name, u.Name).Fixf("remove the patch")
	if old[u.Name] == "" {
		f.Message += ", unless another plugin adds the row"
		return one(f)
	}
	var added []string
	for id := range now {
		if old[id] == "" {
			added = append(added, id)
		}
	}
	if names := likely(u.Name, added); len(names) > 0 {
		f = f.Fixf("the row was probably replaced by %s: patch that", report.Some(names, 0))
	}
	return one(f.With("was: in " + old[u.Name]))
}

// rows returns the file that adds each row of the commit's bundles, by the
// row's id. It returns nil if one of the files cannot be read.
func (r *Release) rows() map[string]string {
	if r == nil {
		return nil
	}
	if r.rowsRead {
		return r.rowFiles
	}
	r.rowsRead = true
	files := map[string]string{}
	packages, _ := r.Packages()
	for _, p := range slices.Backward(packages) {
		name := p.Dir + "/cordis.patch.yml"
		if r.FileID(name).IsZero() {
			continue
		}
		text, err := r.Commit.ReadText(name)
		if err != nil {
			return nil
		}
		cordis, err := project.ReadCordis(name, text)
		if err != nil {
			return nil
		}
		for _, row := range cordis.Rows {
			if !row.Patch {
				files[row.ID] = name
			}
		}
	}
	r.rowFiles = files
	return files
}

package compat

import (
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/usage"
)

const codeRowRemoved report.Code = "row-removed"

// rowRemoved finds a patch of a row that the Harness's bundles no longer have.
// The loader skips such a patch with a line in its log.
func rowRemoved(m *move, u use) []report.Finding {
	if u.Op != usage.Patch {
		return nil
	}
	old, now := m.from.rows(), m.to.rows()
	if now == nil || old[u.Name] == "" || now[u.Name] != "" {
		return nil
	}
	var added []string
	for id := range now {
		if old[id] == "" {
			added = append(added, id)
		}
	}
	f := codeRowRemoved.Warningf(u.Place(), "no bundle of %s has the row '%s', so this patch is skipped", m.to.name, u.Name).
		With("was: in " + old[u.Name]).Fixf("remove the patch")
	if names := likely(u.Name, added); len(names) > 0 {
		f = f.Fixf("the row was probably replaced by %s: patch that", report.Some(names, 0))
	}
	return one(f)
}

// rows returns the file that adds each row of the commit's bundles, by the
// row's id. It returns nil if one of the files cannot be read.
func (r *release) rows() map[string]string {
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
		text, err := r.Commit.ReadFile(name)
		if err != nil {
			return nil
		}
		cordis, err := usage.ReadCordis(&usage.File{Name: name}, text)
		if err != nil {
			return nil
		}
		for _, id := range cordis.IDs {
			files[id] = name
		}
	}
	r.rowFiles = files
	return files
}

package deps

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeMove = diag.Dependencies.Declare("dependency-to-move",
	"A manifest, a catalog or an override names DSH packages at another release than the one checked.",
	"Nothing is broken. The note carries the edits that move those rows, each keeping its `^` or `~`.",
	"There is none for a commit that is not a release, since the registry has no packages of it.")

const workspaceFile = "pnpm-workspace.yaml"

// toMove returns a note for each file that names the release's packages at another version.
func toMove(tree *npm.Tree, release Release) (notes []diag.Finding) {
	if release.Files == nil {
		return nil
	}
	var all []report.Edit
	for _, request := range slices.Concat(tree.Requests(), tree.Overrides, catalogRows(release.Files)) {
		spec := moved(request.Spec, release.Version)
		if !npm.IsDSH(request.Name) || request.Section == npm.PeerDependencies || release.lacks(request.Name) || spec == request.Spec {
			continue
		}
		all = append(all, release.asking(request, spec)...)
	}
	all = firstOfEach(all, func(e report.Edit) report.Edit { return e })
	for _, edits := range groupBy(all, func(e report.Edit) string { return e.File }) {
		notes = append(notes, diag.Notef(codeMove, edits[0].At, "a move to %s changes %s in this file", release.Version, diag.Counted(len(edits), "DSH version")).
			Fixf("ask for %s, and install again", release.Version).Editing(edits...))
	}
	return notes
}

// moved returns what a row asks for after a move to version. A range with one
// version keeps its operator; any other stays if it admits the version.
func moved(spec, version string) string {
	if !npm.IsRange(spec) {
		return spec
	}
	for _, operator := range []string{"", "^", "~", "=", ">="} {
		if rest, ok := strings.CutPrefix(spec, operator); ok && npm.IsVersion(rest) {
			return operator + version
		}
	}
	if admitted, _ := npm.Admits(spec, version); admitted {
		return spec
	}
	return version
}

// lacks reports whether the release is known to publish no package of that name.
func (r Release) lacks(name string) bool {
	p, listed := r.Packages[name]
	return p.Private || r.Whole && !listed
}

// catalogRows returns the entries of the workspace's catalogs.
func catalogRows(files *edit.Files) (rows []npm.Request) {
	for _, name := range []string{workspaceFile, npm.ManifestFile} {
		for _, s := range files.Open(name).Settings() {
			keys := s.Keys
			if keys[0] == "workspaces" && len(keys) > 1 {
				keys = keys[1:]
			}
			if keys[0] == "catalog" || keys[0] == "catalogs" {
				name, spec := npm.Unalias(keys[len(keys)-1], s.Value)
				rows = append(rows, npm.Request{Name: name, Section: s.Keys[0], Spec: spec, At: s.Key.Place})
			}
		}
	}
	return rows
}

// asking returns the edit that has a row ask for spec. There is none if the row
// does not itself hold its range, as where it refers to a catalog.
func (r Release) asking(row npm.Request, spec string) (edits []report.Edit) {
	file := r.Files.Open(row.At.File)
	for _, s := range file.Settings() {
		if s.Key.Line == row.At.Line && isRow(s, row) {
			edits = append(edits, file.Replace(textfile.Span{Start: s.Span.End - len(row.Spec), End: s.Span.End}, spec))
		}
	}
	return edits
}

// isRow reports whether a setting is that row, of all those on its line. An override has no section.
func isRow(s edit.Setting, row npm.Request) bool {
	key := s.Keys[len(s.Keys)-1]
	if key == "." && len(s.Keys) > 1 {
		key = s.Keys[len(s.Keys)-2]
	}
	isOverride := slices.Contains(s.Keys, "overrides") || slices.Contains(s.Keys, "resolutions")
	return (s.Keys[0] == row.Section || row.Section == "" && isOverride) &&
		(s.Value == row.Spec && strings.Contains(key+"@", row.Name+"@") || s.Value == "npm:"+row.Name+"@"+row.Spec)
}

// widening returns the edits that have the claims admit the release.
func (r Release) widening(claims ...claim) (edits []report.Edit) {
	for _, c := range claims {
		row := npm.Request(c)
		if c.isEngine() {
			row.Name, row.Section = "dsh", "engines"
		}
		edits = append(edits, r.asking(row, widened(c.Spec, r.Version))...)
	}
	return edits
}

package deps

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeMove = diag.Dependencies.Declare("dependency-to-move",
	"A manifest, a catalog or an override names DSH packages at another release than the one checked.",
	"Nothing is broken. The note carries the edits that move those rows, each keeping its `^` or `~`.",
	"There is none for a commit that is not a release, since the registry has no packages of it.")

// toMove returns a note for each file that names the release's packages at another version.
func toMove(tree *npm.Tree, release Release) (notes []diag.Finding) {
	if release.Files == nil {
		return nil
	}
	var all []report.Edit
	held := map[string]string{} // the other release at which each package is locked or installed
	for _, c := range slices.Concat(tree.Locked(), tree.Installed()) {
		if isStray(c, release.Version) {
			held[c.Name] = c.Version
		}
	}
	for _, request := range slices.Concat(tree.Requests(), tree.Overrides, tree.Catalogs) {
		spec := moved(request.Spec, release.Version)
		// An install leaves a copy alone for as long as its row allows it, as a tag always does.
		if allowed, _ := npm.Admits(spec, held[request.Name]); held[request.Name] != "" && request.Origin() == npm.Registry && (allowed || !npm.IsRange(spec)) {
			spec = release.Version
		}
		if !npm.IsDSH(request.Name) || request.Section == npm.PeerDependencies || release.lacks(request.Name) || spec == request.Spec {
			continue
		}
		all = append(all, release.asking(request, spec)...)
	}
	for _, manifest := range tree.Manifests {
		all = append(all, release.installingPeers(tree, manifest, held)...)
	}
	for _, edits := range lists.GroupBy(lists.Unique(all), func(e report.Edit) string { return e.File }) {
		notes = append(notes, diag.Notef(codeMove, edits[0].At, "a move to %s changes %s in this file", release.Version, diag.Counted(len(edits), "DSH version")).
			Fixf("ask for %s, and install again", release.Version).Editing(edits...))
	}
	return notes
}

var (
	devSection  = regexp.MustCompile(`"` + npm.DevDependencies + `"\s*:\s*\{\s*`)
	peerSection = regexp.MustCompile(`"` + npm.PeerDependencies + `"\s*:`)
)

// installingPeers returns the edit that lists for development the peers that are held at another release, and that
// no other row asks for. A widened peer range still allows that copy, so the tests would go on running against it.
func (r Release) installingPeers(tree *npm.Tree, manifest *npm.Manifest, held map[string]string) []report.Edit {
	var rows []string
	for _, peer := range manifest.Requests {
		asked := func(m *npm.Manifest) bool {
			return m.Asks(npm.DevDependencies, peer.Name) || m.Asks(npm.Dependencies, peer.Name)
		}
		if peer.Section == npm.PeerDependencies && npm.IsDSH(peer.Name) && held[peer.Name] != "" && !r.lacks(peer.Name) && !asked(manifest) && !asked(tree.Manifests[0]) {
			rows = append(rows, fmt.Sprintf("%q: %q", peer.Name, r.Version))
		}
	}
	file, text := r.Files.Open(manifest.Doc.Place.File), strings.Join(rows, ", ")
	if file == nil || rows == nil {
		return nil
	}
	if at := devSection.FindIndex(file.Text); at != nil {
		if file.Text[at[1]] != '}' {
			text += ","
		}
		return []report.Edit{file.InsertBefore(at[1], text)}
	} else if at = peerSection.FindIndex(file.Text); at != nil {
		return []report.Edit{file.InsertBefore(at[0], fmt.Sprintf("%q: { %s },", npm.DevDependencies, text))}
	}
	return nil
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

// asking returns the edit that has a row ask for spec. There is none if the row
// does not itself hold its range, as where it refers to a catalog.
func (r Release) asking(request npm.Request, spec string) []report.Edit {
	file, written := r.Files.Open(request.At.File), request.Row.Text
	if file == nil || written != request.Spec && written != "npm:"+request.Name+"@"+request.Spec || testsAnother(request) {
		return nil
	}
	span, ok := request.Row.Span(file.Text)
	if !ok {
		return nil
	}
	return []report.Edit{file.Replace(textfile.Span{Start: span.End - len(request.Spec), End: span.End}, spec)}
}

// testsAnother reports whether a row is an alias that installs one more release of a package, to test
// against: its name has a number that the package's lacks, or the file also lists the package itself.
func testsAnother(request npm.Request) bool {
	alias, name := request.Row.Key, request.Name
	if !strings.HasPrefix(request.Row.Text, "npm:") || strings.Contains(alias, name+"@") || alias == name {
		return false
	}
	return strings.ContainsAny(strings.Replace(alias, path.Base(name), "", 1), "0123456789") ||
		slices.ContainsFunc(request.Doc.Members(), func(section *jsondoc.Value) bool {
			return section.Key != npm.PeerDependencies && section.Get(name).Is(jsondoc.String)
		})
}

// widening returns the edits that have the claims admit the release.
func (r Release) widening(claims ...claim) (edits []report.Edit) {
	for _, c := range claims {
		edits = append(edits, r.asking(npm.Request(c), widened(c.Spec, r.Version))...)
	}
	return edits
}

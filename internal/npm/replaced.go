package npm

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// readOverrides finds the settings that force a version of a package of the
// Harness, or swap it for other code. Some leave no trace in a lockfile.
func (t *Tree) readOverrides(r root) {
	const patch = "patch:#"
	for _, selector := range slices.Sorted(maps.Keys(r.layout.Overrides)) {
		t.override(r, selector, r.layout.Overrides.get(selector), textfile.Place{File: pnpmWorkspaceFile, Line: r.layout.Overrides[selector].Line})
	}
	for _, selector := range slices.Sorted(maps.Keys(r.layout.Patches)) {
		t.override(r, selector, patch+r.layout.Patches.get(selector), textfile.Place{File: pnpmWorkspaceFile, Line: r.layout.Patches[selector].Line})
	}
	if r.manifest == nil {
		return
	}
	for _, doc := range []*jsondoc.Value{r.manifest.Doc, r.manifest.Doc.Get("pnpm")} {
		t.overrideEach(r, "", doc.Get("overrides"))
		t.overrideEach(r, "", doc.Get("resolutions"))
		for _, row := range doc.Get("patchedDependencies").Members() {
			t.override(r, row.Key, patch+row.Str(), row.Place)
		}
	}
}

// overrideEach reads an object of overrides. npm nests those for a package's
// dependencies under it, where "." stands for that parent.
func (t *Tree) overrideEach(r root, parent string, rows *jsondoc.Value) {
	for _, row := range rows.Members() {
		switch {
		case row.Is(jsondoc.Object):
			t.overrideEach(r, row.Key, row)
		case row.Key == ".":
			t.override(r, parent, row.Str(), row.Place)
		default:
			t.override(r, row.Key, row.Str(), row.Place)
		}
	}
}

func (t *Tree) override(r root, selector, spec string, at textfile.Place) {
	request, ok := requestOf(lastPackage(selector), spec, r.place(at))
	// "$name" repeats a dependency's own specifier.
	if !ok || t.own[request.Name] || strings.HasPrefix(spec, "$") {
		return
	}
	request.Spec = r.layout.lookUp(request)
	switch origin := request.Origin(); {
	case origin == Registry:
		t.Overrides = append(t.Overrides, request)
	case origin != Workspace && IsDSH(request.Name):
		t.Replaced = append(t.Replaced, Copy{Name: request.Name, Origin: origin, At: request.At})
	}
	t.addLink(request.Name, request.Spec, request.At)
	t.addFiles(r, ".", request)
}

// pnpmParent matches the packages on the way in a selector of pnpm's. A ">" that
// follows a space, "|" or "@" is part of a range.
var pnpmParent = regexp.MustCompile(`^.*[^ |@]>`)

// lastPackage returns the package that a selector ends in: b in "a>b@1", "a/b" and "**/b".
func lastPackage(selector string) string {
	for rest := pnpmParent.ReplaceAllString(selector, ""); ; {
		first, subpath := SplitSpecifier(rest)
		if subpath == "." {
			name, _ := splitSpec(first)
			return name
		}
		rest = subpath[len("./"):]
	}
}

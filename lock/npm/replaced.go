package npm

import (
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/lock/files/jsondoc"
	"github.com/dshlock/dshlock/lock/files/textfile"
)

// readReplaced finds the settings that swap a release of a DSH package for
// other code. Some leave no trace in a lockfile.
func (t *Tree) readReplaced(root *Manifest, l Layout) {
	add := func(selector, spec string, at textfile.Place) {
		// A selector may start with the packages on the way: "a>b@1", "**/b".
		name, _ := splitSpec(selector[max(strings.LastIndex(selector, Scope), 0):])
		if origin := OriginOf(name, spec); IsDSH(name) && origin != Registry && origin != Workspace {
			t.Replaced = append(t.Replaced, Copy{Name: name, Origin: origin, At: at})
			t.addLink(name, spec, at)
		}
	}
	const patch = "patch:"
	for _, selector := range slices.Sorted(maps.Keys(l.Overrides)) {
		add(selector, l.Overrides[selector].Value, textfile.Place{File: pnpmWorkspaceFile, Line: l.Overrides[selector].Line})
	}
	for _, selector := range slices.Sorted(maps.Keys(l.Patches)) {
		add(selector, patch, textfile.Place{File: pnpmWorkspaceFile, Line: l.Patches[selector].Line})
	}
	if root == nil {
		return
	}
	for _, doc := range []*jsondoc.Value{root.Doc, root.Doc.Get("pnpm")} {
		for _, row := range slices.Concat(doc.Get("overrides").Members(), doc.Get("resolutions").Members()) {
			if !strings.HasPrefix(row.Str(), "$") { // "$name" repeats a dependency's own specifier
				add(row.Key, row.Str(), row.Place)
			}
		}
		for _, row := range doc.Get("patchedDependencies").Members() {
			add(row.Key, patch, row.Place)
		}
	}
	// patch-package names its files @scope+name+version.patch.
	for _, entry := range t.dir.ReadDir("patches") {
		if parts := strings.Split(entry.Name(), "+"); len(parts) >= 3 && strings.HasSuffix(entry.Name(), ".patch") {
			add(parts[0]+"/"+parts[1], patch, textfile.Place{File: "patches/" + entry.Name(), Line: 1})
		}
	}
}

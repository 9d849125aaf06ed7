package npm

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// readOverrides finds the settings that force a version of a package of the
// Harness, or swap it for other code. Some leave no trace in a lockfile.
func (t *Tree) readOverrides(r root) {
	for _, doc := range r.layout.settings {
		t.overrideEach(r, doc, doc.Get("overrides"))
		t.overrideEach(r, doc, doc.Get("resolutions"))
		for _, row := range rowsOf(doc.Get("patchedDependencies"), "rules") {
			// pnpm may have the file under "path".
			t.override(r, Request{Name: row.Key, Spec: "patch:#" + cmp.Or(row.Get("path"), row).Str(), Row: row, Doc: doc})
		}
	}
}

// overrideEach reads an object of overrides. npm nests those for a package's
// dependencies under it, where "." stands for that parent, and pnpm may group them under "rules".
func (t *Tree) overrideEach(r root, doc, rows *jsondoc.Value) {
	for _, row := range rows.Members() {
		switch {
		case row.Is(jsondoc.Object):
			t.overrideEach(r, doc, row)
		case row.Key == ".":
			t.override(r, Request{Name: rows.Key, Spec: row.Str(), Row: row, Doc: doc})
		default:
			t.override(r, Request{Name: row.Key, Spec: row.Str(), Row: row, Doc: doc})
		}
	}
}

// override takes in one rule, whose Name is a selector.
func (t *Tree) override(r root, rule Request) {
	request, ok := requestOf(lastPackage(rule.Name), rule.Spec, r.place(rule.Row.Place))
	// "$name" repeats a dependency's own specifier.
	if !ok || t.own[request.Name] || strings.HasPrefix(rule.Spec, "$") {
		return
	}
	request.Spec, request.Row, request.Doc = r.layout.lookUp(request), rule.Row, rule.Doc
	switch origin := request.Origin(); {
	case origin == Registry:
		t.Overrides = append(t.Overrides, request)
	case origin != Workspace && IsDSH(request.Name):
		t.Replaced = append(t.Replaced, Copy{Name: request.Name, Origin: origin, At: request.At})
	}
	t.addLink(request.Name, request.Spec, request.At)
	t.addFiles(r, path.Dir(rule.Row.Place.File), request)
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

// A Patch is a file of the project that changes a package of the Harness, or, as
// a tarball, takes its place.
type Patch struct {
	Package string
	// Origin is Patched or Tarball.
	Origin Origin
	// File is its path from the project's root, and At the line that applies it.
	File string
	At   textfile.Place

	// root is the absolute folder that holds the file, as name.
	root, name string
}

// Digest returns the SHA-256 of the file. That of a patch does not depend on how it was saved.
func (p Patch) Digest() (string, error) {
	dir, err := confined.Open(p.root)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	if p.Origin == Tarball {
		data, err := dir.ReadRaw(p.name)
		return jsondoc.Digest(data), err
	}
	text, err := dir.ReadText(p.name)
	return jsondoc.Digest(textfile.LF(text)), err
}

func (t *Tree) addPatch(r root, pkg string, origin Origin, name string, at textfile.Place) {
	p := Patch{pkg, origin, r.name(name), at, r.Path, name}
	if !slices.ContainsFunc(t.Patches, func(other Patch) bool { return other.Package == pkg && other.File == p.File }) {
		t.Patches = append(t.Patches, p)
	}
}

// addFiles notes the patches, or the tarball inside the project, that a request in that folder names.
func (t *Tree) addFiles(r root, folder string, request Request) {
	switch origin := request.Origin(); origin {
	case Patched:
		// Yarn writes patch:PACKAGE#FILE&FILE::SETTINGS, and "~/" for the workspace's root.
		_, files, _ := strings.Cut(request.Spec, "#")
		files, _, _ = strings.Cut(files, "::")
		for file := range strings.SplitSeq(files, "&") {
			if plain, err := url.PathUnescape(file); err == nil && !r.Exists(path.Join(folder, file)) {
				file = plain
			}
			name, fromRoot := strings.CutPrefix(strings.TrimPrefix(file, "optional!"), "~/")
			if !fromRoot {
				name = path.Join(folder, name)
			}
			t.addPatch(r, request.Name, origin, name, request.At)
		}
	case Tarball:
		if name := path.Join(folder, linkPath(request.Spec)); linkPath(request.Spec) != "" && filepath.IsLocal(name) && r.Exists(name) {
			t.addPatch(r, request.Name, origin, name, request.At)
		}
	}
}

// patchDir finds the folder that a script gives patch-package.
var patchDir = regexp.MustCompile(`patch-package[^&|;]* --patch-dir[ =]["']?([^\s"']+)`)

// readPatchFolders finds a package's files for patch-package, which names them
// @scope+name+version.patch, after any parents and "++". The manifest may be nil.
func (t *Tree) readPatchFolders(r root, manifest *Manifest) {
	folders := []string{"patches"}
	if manifest != nil {
		folders[0] = path.Join(manifest.Folder, "patches")
		for _, script := range manifest.Doc.Get("scripts").Members() {
			if match := patchDir.FindStringSubmatch(script.Str()); match != nil {
				folders = append(folders, path.Join(manifest.Folder, match[1]))
			}
		}
	}
	for _, folder := range folders {
		for _, entry := range r.ReadDir(folder) {
			packages := strings.Split(entry.Name(), "++")
			parts := strings.Split(packages[len(packages)-1], "+")
			if len(parts) < 3 || parts[0]+"/" != Scope || !strings.HasSuffix(entry.Name(), ".patch") {
				continue
			}
			pkg, name := Scope+parts[1], path.Join(folder, entry.Name())
			at := textfile.Place{File: r.name(name), Line: 1}
			if t.addPatch(r, pkg, Patched, name, at); IsDSH(pkg) {
				t.Replaced = append(t.Replaced, Copy{Name: pkg, Origin: Patched, At: at})
			}
		}
	}
}

// Modified returns the copies of DSH packages whose code is neither a release's
// nor a release's with [Tree.Patches], wherever they are named.
func (t *Tree) Modified() []Copy {
	return slices.DeleteFunc(slices.Concat(t.Declared(), t.Replaced, t.Locked()), func(c Copy) bool {
		return !IsDSH(c.Name) || c.Origin == Registry || t.HasFile(c)
	})
}

// HasFile reports whether one of [Tree.Patches] makes the copy what it is.
func (t *Tree) HasFile(c Copy) bool {
	return slices.ContainsFunc(t.Patches, func(p Patch) bool { return p.Package == c.Name && p.Origin == c.Origin })
}

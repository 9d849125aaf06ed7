package npm

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/lock/files/confined"
	"github.com/dshlock/dshlock/lock/files/textfile"
)

// A Tree is the JavaScript side of a project: its root package, the packages
// of its workspace, and its lockfiles. A package.json that the workspace does
// not name, such as a fixture's, is no part of it.
type Tree struct {
	Manifests []*Manifest
	// Lockfiles are those that hold a DSH package, in order of precedence.
	Lockfiles []Lockfile
	// Replaced are the DSH packages that a patch or an override replaces.
	Replaced []Copy
	// Links are the folders that DSH or Cordis is taken from.
	Links []Link

	dir *confined.Dir
	own map[string]bool
}

// A Link is a folder that stands in for a package.
type Link struct {
	// Path is absolute, or relative to the folder of the file that names it.
	Path string
	At   textfile.Place
}

func (t *Tree) addLink(name, spec string, at textfile.Place) {
	if (IsDSH(name) || name == Cordis) && OriginOf(name, spec) == Linked {
		t.Links = append(t.Links, Link{linkPath(spec), at})
	}
}

// Read reads the tree in dir. It is empty where dir has no JavaScript project.
func Read(ctx context.Context, dir *confined.Dir) (*Tree, error) {
	t := &Tree{dir: dir, own: map[string]bool{}}
	var root *Manifest
	if dir.Exists(ManifestFile) {
		var err error
		if root, err = ReadManifest(dir, ManifestFile); err != nil {
			return nil, err
		}
		t.Manifests = append(t.Manifests, root)
	}
	layout, err := ReadLayout(dir, root)
	if err != nil {
		return nil, err
	}
	if err := t.readMembers(ctx, layout); err != nil {
		return nil, err
	}
	for _, manifest := range t.Manifests {
		t.own[manifest.Name()] = true
	}
	for _, manifest := range t.Manifests {
		manifest.Requests = slices.DeleteFunc(manifest.Requests, func(r Request) bool { return t.own[r.Name] })
		for i, request := range manifest.Requests {
			manifest.Requests[i].Spec = layout.lookUp(request)
			t.addLink(request.Name, manifest.Requests[i].Spec, request.At)
		}
	}
	t.readReplaced(root, layout)
	return t, t.readLockfiles()
}

func (t *Tree) readMembers(ctx context.Context, layout Layout) error {
	if !slices.ContainsFunc(layout.Packages, func(pattern string) bool { return path.Clean(pattern) != "." }) {
		return nil
	}
	files, err := t.dir.Files(ctx)
	if err != nil {
		return err
	}
	for _, name := range files {
		if path.Base(name) != ManifestFile || name == ManifestFile || !layout.Includes(path.Dir(name)) || !t.dir.Exists(name) {
			continue
		}
		manifest, err := ReadManifest(t.dir, name)
		if err != nil {
			return err
		}
		t.Manifests = append(t.Manifests, manifest)
	}
	return nil
}

// HasMember reports whether the folder holds a package of the workspace.
func (t *Tree) HasMember(folder string) bool {
	return slices.ContainsFunc(t.Manifests, func(m *Manifest) bool { return m.Folder == folder })
}

// Requests returns the rows of every manifest.
func (t *Tree) Requests() []Request {
	var requests []Request
	for _, manifest := range t.Manifests {
		requests = append(requests, manifest.Requests...)
	}
	return requests
}

// Declared returns the copies that the manifests name exactly: by one version,
// or by an address. A range names none.
func (t *Tree) Declared() []Copy {
	var copies []Copy
	for _, request := range t.Requests() {
		if !IsDSH(request.Name) {
			continue
		}
		if version, ok := Exact(request.Spec); ok {
			copies = append(copies, Copy{request.Name, version, Registry, request.At})
		} else if origin := request.Origin(); origin != Registry {
			copies = append(copies, Copy{request.Name, "", origin, request.At})
		}
	}
	return copies
}

// Holding returns the innermost package of the workspace that holds a file, or nil.
func (t *Tree) Holding(file string) (innermost *Manifest) {
	for _, m := range t.Manifests {
		if m.Folder == "." && innermost == nil || strings.HasPrefix(file, m.Folder+"/") && (innermost == nil || len(m.Folder) >= len(innermost.Folder)) {
			innermost = m
		}
	}
	return innermost
}

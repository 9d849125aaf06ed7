package npm

import (
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// ManifestFile is the name of a package's manifest.
const ManifestFile = "package.json"

// The sections of a manifest that ask for packages.
const (
	Dependencies         = "dependencies"
	OptionalDependencies = "optionalDependencies"
	PeerDependencies     = "peerDependencies"
	DevDependencies      = "devDependencies"
)

// A Manifest is one package.json of the project.
type Manifest struct {
	// Folder holds it, and is "." at the root.
	Folder string
	Doc    *jsondoc.Value
	// Requests are the packages of the Harness that it asks for.
	Requests []Request
}

// A Request is one row of a dependency section.
type Request struct {
	Name, Section string
	// Spec is the row's range or address, with pnpm's catalogs looked up.
	Spec string
	At   textfile.Place
	// OptionalPeer marks a peer that the package does without, and that no package manager installs for it.
	OptionalPeer bool
}

// Origin returns where the row has its package come from.
func (r Request) Origin() Origin { return OriginOf(r.Name, r.Spec) }

// ReadManifest reads the package.json with that name.
func ReadManifest(files textfile.Files, name string) (*Manifest, error) {
	text, err := files.ReadText(name)
	if err != nil {
		return nil, err
	}
	doc, err := jsondoc.ParseLenient(name, text)
	if err != nil {
		return nil, err
	}
	manifest := &Manifest{Folder: path.Dir(name), Doc: doc}
	for _, section := range []string{Dependencies, OptionalDependencies, PeerDependencies, DevDependencies} {
		for _, row := range doc.Get(section).Members() {
			if inScope(row.Key) && !row.Is(jsondoc.String) {
				return nil, row.Place.Errorf("the version of %s is %s; it must be a string", row.Key, row.Kind)
			}
			if request, ok := requestOf(row.Key, row.Str(), row.Place); ok {
				request.Section = section
				request.OptionalPeer = section == PeerDependencies && doc.Get("peerDependenciesMeta", row.Key, "optional").True()
				manifest.Requests = append(manifest.Requests, request)
			}
		}
	}
	return manifest, nil
}

// requestOf returns what a row asks for, if that is a package of the Harness: by
// its own name, or under an alias.
func requestOf(name, spec string, at textfile.Place) (Request, bool) {
	if !inScope(name) && !strings.Contains(spec, Scope) {
		return Request{}, false
	}
	if target, versions, _ := released(name, spec); target == name || !inScope(name) {
		name, spec = target, versions
	}
	return Request{Name: name, Spec: spec, At: at}, inScope(name)
}

// Name returns the package's name, or "".
func (m *Manifest) Name() string { return m.Doc.Get("name").Str() }

// BundlePatches returns the cordis files that "dsh.bundle.patch" names: one, or a list of them.
func (m *Manifest) BundlePatches() (names []string) {
	patch := m.Doc.Get("dsh", "bundle", "patch")
	for _, entry := range append(slices.Clone(patch.Elements()), patch) {
		if entry.Str() != "" {
			names = append(names, path.Join(m.Folder, entry.Text))
		}
	}
	return names
}

// IsHarness reports whether a folder holds a copy of the Harness, by the name in its root manifest.
func IsHarness(files textfile.Files, folder string) bool {
	manifest, err := ReadManifest(files, path.Join(folder, ManifestFile))
	return err == nil && manifest.Name() == HarnessRoot
}

// Asks reports whether that section of the manifest names the package.
func (m *Manifest) Asks(section, name string) bool { return m.Doc.Get(section, name) != nil }

package npm

import (
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/textfile"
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
}

// Origin returns where the row has its package come from.
func (r Request) Origin() Origin { return OriginOf(r.Name, r.Spec) }

func readManifest(dir *project.Dir, name string) (*Manifest, error) {
	text, err := dir.ReadText(name)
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
			if !strings.HasPrefix(row.Key, Scope) {
				continue
			}
			if !row.Is(jsondoc.String) {
				return nil, row.Place.Errorf("the version of %s is %s; it must be a string", row.Key, row.Kind)
			}
			spec := strings.TrimPrefix(row.Text, "npm:"+row.Key+"@")
			manifest.Requests = append(manifest.Requests, Request{Name: row.Key, Section: section, Spec: spec, At: row.Place})
		}
	}
	return manifest, nil
}

// Asks reports whether that section of the manifest names the package.
func (m *Manifest) Asks(section, name string) bool { return m.Doc.Get(section, name) != nil }

// Workspaces returns the folder patterns of a manifest's "workspaces", in npm's form or Yarn's.
func Workspaces(manifest *jsondoc.Value) (patterns []string) {
	for _, pattern := range slices.Concat(manifest.Get("workspaces").Elements(), manifest.Get("workspaces", "packages").Elements()) {
		patterns = append(patterns, pattern.Str())
	}
	return patterns
}

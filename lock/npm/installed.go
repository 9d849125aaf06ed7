package npm

import (
	"path"

	"github.com/dshlock/dshlock/lock/files/jsondoc"
)

// Installed returns the DSH packages in the node_modules folder of each
// manifest. What a link leads to outside the project is not read, and what
// cannot be read is not installed.
func (t *Tree) Installed() []Copy {
	var copies []Copy
	for _, manifest := range t.Manifests {
		folder := path.Join(manifest.Folder, "node_modules", Scope)
		for _, entry := range t.dir.ReadDir(folder) {
			name := Scope + entry.Name()
			if !IsDSH(name) || t.own[name] {
				continue
			}
			installed, err := ReadManifest(t.dir, path.Join(folder, entry.Name(), ManifestFile))
			if err != nil {
				continue
			}
			if version := installed.Doc.Get("version"); version.Is(jsondoc.String) {
				copies = append(copies, Copy{name, version.Text, Registry, version.Place})
			}
		}
	}
	return copies
}

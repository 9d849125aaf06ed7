package project

import (
	"path"

	"github.com/dshlock/dshlock/audit/internal/waiver"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

// readManifest returns the Harness packages that a package.json lists. The
// manifest of a fixture is data, and says nothing of the project.
func (l *layout) readManifest(file *File, text []byte) (content, error) {
	manifest := l.manifests[path.Dir(file.Name)]
	if file.Test || manifest == nil {
		return content{}, nil
	}
	c, lines := content{file: file, own: []owned{{kind: ownPackage, name: manifest.Name()}}}, textfile.StartsOf(text)
	add := func(at textfile.Place, name, field string, optional bool) {
		c.refs = append(c.refs, &Ref{File: file, At: lines.Find(text, at, name), Op: Dependency, Name: name, Field: field, Optional: optional})
	}
	for _, r := range manifest.Requests {
		optional := r.Section == npm.DevDependencies || r.Section == npm.OptionalDependencies ||
			r.Section == npm.PeerDependencies && manifest.Doc.Get("peerDependenciesMeta", r.Name, "optional").True()
		if add(r.At, r.Name, r.Section, optional); r.Origin() != npm.Registry {
			c.own = append(c.own, owned{kind: ownRedirect, name: r.Name})
		}
	}
	for _, list := range []string{"inject", "external"} {
		for _, entry := range manifest.Doc.Get("dsh", "client", list).Elements() {
			if isHarness(entry.Str()) || list == "external" && entry.Str() != "" {
				add(entry.Place, entry.Text, "dsh.client."+list, list == "inject") // the loader does not act on "inject"
			}
		}
	}
	var err error
	c.waivers, err = waiver.InManifest(l.dir, manifest)
	return c, err
}

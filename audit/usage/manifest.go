package usage

import (
	"path"
	"strings"

	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/npm"
)

// readManifest returns the Harness packages that a package.json lists. The
// manifest of a fixture is data, and says nothing of the project.
func readManifest(file *File, manifest *jsondoc.Value) (res result) {
	if file.Test {
		return res
	}
	res.own = []owned{{kind: ownPackage, name: manifest.Get("name").Str()}}
	add := func(at *jsondoc.Value, name, field string, optional bool) {
		if strings.HasPrefix(name, npm.Scope) {
			res.refs = append(res.refs, &Ref{File: file, Line: at.Place.Line, Op: Dependency, Name: name, Field: field, Optional: optional})
		}
	}
	for _, field := range []string{"dependencies", "peerDependencies", "optionalDependencies", "devDependencies"} {
		for _, entry := range manifest.Get(field).Members() {
			optional := field == "devDependencies" || field == "optionalDependencies" ||
				field == "peerDependencies" && manifest.Get("peerDependenciesMeta", entry.Key, "optional").True()
			add(entry, entry.Key, field, optional)
			if spec := entry.Str(); strings.ContainsAny(spec, ":/") && !strings.HasPrefix(spec, "catalog:") {
				res.own = append(res.own, owned{kind: ownRedirect, name: entry.Key})
			}
		}
	}
	for _, list := range []string{"inject", "external"} {
		for _, entry := range manifest.Get("dsh", "client", list).Elements() {
			add(entry, entry.Str(), "dsh.client."+list, false)
		}
	}
	return res
}

// bundlePatch returns the cordis file that the package.json in dir names, or "".
func bundlePatch(dir string, manifest *jsondoc.Value) string {
	if name := manifest.Get("dsh", "bundle", "patch").Str(); name != "" {
		return path.Join(dir, name)
	}
	return ""
}

// Package npm reads what a JavaScript project declares, locks and installs of
// DSH, whether npm, pnpm, Yarn or Bun manages it.
package npm

import (
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// Names of packages.
const (
	// Scope starts the name of every package of the Harness.
	Scope = "@deepseek-ai/"
	// CLI is the package of the dsh program.
	CLI = Scope + "dsh"
	// HarnessRoot is the name in the Harness's own root package.json.
	HarnessRoot = CLI + "-root"
	// Cordis is the plugin framework. It has versions of its own.
	Cordis = Scope + "cordis"
)

// IsDSH reports whether the package is one that carries a DSH release's version.
func IsDSH(name string) bool { return name == CLI || strings.HasPrefix(name, CLI+"-") }

// inScope reports whether the package is DSH's, or one such as Cordis that the Harness publishes beside it.
func inScope(name string) bool { return strings.HasPrefix(name, Scope) }

// An Origin says where a copy of a package comes from.
type Origin string

// The origins. Only a copy from the registry stands for its release.
const (
	Registry  Origin = "registry"
	Patched   Origin = "patched"
	Aliased   Origin = "aliased"
	Tarball   Origin = "tarball"
	Git       Origin = "git"
	Linked    Origin = "linked"
	Workspace Origin = "workspace"
)

// Phrase returns the origin as words for a message, such as "a patched copy".
func (o Origin) Phrase() string {
	if o == Aliased {
		return "an aliased copy"
	}
	return "a " + string(o) + " copy"
}

// A Copy is one instance of a package of the Harness.
type Copy struct {
	Name string
	// Version is what the copy calls itself, or "" if that is not recorded.
	Version string
	Origin  Origin
	At      textfile.Place
}

// OriginOf tells the origin from the specifier that name is asked for with.
func OriginOf(name, spec string) Origin {
	protocol, _, hasProtocol := strings.Cut(spec, ":")
	target, _, isRelease := released(name, spec)
	switch {
	case isRelease && target == name:
		return Registry
	case isRelease:
		return Aliased
	case protocol == "workspace" && hasProtocol:
		return Workspace
	case protocol == "patch" && hasProtocol:
		return Patched
	case strings.HasPrefix(spec, "git") && hasProtocol, strings.Contains(spec, ".git#"), strings.Contains(spec, "//codeload."):
		return Git
	case strings.HasPrefix(protocol, "http") && hasProtocol, strings.Contains(spec, ".tgz"), strings.Contains(spec, ".tar"):
		return Tarball
	case linkPath(spec) != "":
		return Linked
	case strings.Contains(spec, "/"):
		return Git // owner/repository
	}
	return Registry
}

// otherProtocols start specifiers that name no registry.
var otherProtocols = []string{"workspace", "patch", "link", "portal", "file", "catalog", "exec"}

// released reads a specifier that starts with a registry, as "npm:" or as one of
// pnpm's named registries. A range follows, or a package and its range. It
// returns what is asked for, which for any other specifier is name and spec.
func released(name, spec string) (target, versions string, ok bool) {
	registry, rest, _ := strings.Cut(spec, ":")
	if rest == "" || slices.Contains(otherProtocols, registry) {
		return name, spec, false
	}
	if IsRange(rest) {
		return name, rest, true
	}
	if target, versions = splitSpec(rest); registry == "npm" || inScope(target) && IsRange(versions) {
		return target, versions, true
	}
	return name, spec, false
}

// linkPath returns the path that a link:, portal:, file: or bare path
// specifier names, and "" for any other.
func linkPath(spec string) string {
	for _, protocol := range []string{"link:", "portal:", "file://", "file:"} {
		if path, ok := strings.CutPrefix(spec, protocol); ok {
			return strings.ReplaceAll(path, `\`, "/")
		}
	}
	if strings.HasPrefix(spec, ".") || strings.HasPrefix(spec, "/") {
		return spec
	}
	return ""
}

// splitSpec splits "name@spec", where name may have a scope.
func splitSpec(text string) (name, spec string) {
	if text != "" {
		if i := strings.IndexByte(text[1:], '@'); i >= 0 {
			return text[:i+1], text[i+2:]
		}
	}
	return text, ""
}

// lockedCopy returns the copy that a lockfile lists as name@spec.
func lockedCopy(name, spec string, at textfile.Place) Copy {
	c := Copy{Name: name, Origin: OriginOf(name, spec), At: at}
	if c.Origin == Registry {
		_, c.Version, _ = released(name, spec)
	}
	return c
}

// originOfDownload tells the origin from the address that a lockfile records.
// Registries serve a release under its name and version; any other address is
// somebody's own build.
func originOfDownload(name, version, address string) Origin {
	address = strings.NewReplacer("%2f", "/", "%2F", "/", "%40", "@").Replace(address)
	fromRegistry := strings.Contains(address, name+"/-/") && strings.Contains(address, "-"+version+".tgz") ||
		strings.Contains(address, "/download/"+name+"/"+version+"/")
	if fromRegistry && strings.HasPrefix(address, "http") {
		return Registry
	}
	return OriginOf(name, address)
}

// SplitSpecifier splits "@a/b/c" into the package "@a/b" and the subpath "./c". A package's own subpath is ".".
func SplitSpecifier(specifier string) (name, subpath string) {
	start := 0
	if strings.HasPrefix(specifier, "@") {
		start = strings.IndexByte(specifier, '/') + 1
	}
	if n := strings.IndexByte(specifier[start:], '/'); n >= 0 {
		return specifier[:start+n], "." + specifier[start+n:]
	}
	return specifier, "."
}

// PackageOf returns the name of the package in an import specifier.
func PackageOf(specifier string) string {
	name, _ := SplitSpecifier(specifier)
	return name
}

// ScopeOf returns what an import specifier starts with: a scope, or a package that has none.
func ScopeOf(specifier string) string {
	scope, _, _ := strings.Cut(specifier, "/")
	return scope
}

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

// A Request is one row of a dependency section, of a catalog, whose name is then its Section, or of overrides.
type Request struct {
	Name, Section string
	// Spec is the row's range or address, with pnpm's catalogs looked up.
	Spec string
	At   textfile.Place
	// Row is the row as it is written, in the document Doc.
	Row, Doc *jsondoc.Value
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
				request.Section, request.Row, request.Doc = section, row, doc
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

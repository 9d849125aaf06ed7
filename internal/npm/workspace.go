package npm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

const pnpmWorkspaceFile, yarnSettingsFile = "pnpm-workspace.yaml", ".yarnrc.yml"

// A Layout is what a workspace's root says of all its packages, in
// pnpm-workspace.yaml, in .yarnrc.yml, which has Yarn's catalogs, or in its manifest.
type Layout struct {
	Packages  []string              `yaml:"packages"`
	Catalog   packageMap            `yaml:"catalog"`
	Catalogs  map[string]packageMap `yaml:"catalogs"`
	Overrides packageMap            `yaml:"overrides"`
	Patches   packageMap            `yaml:"patchedDependencies"`

	// manifest is the root's, where Bun keeps its catalogs. It may be nil.
	manifest *jsondoc.Value
}

// ReadLayout reads the layout of the workspace whose root manifest, which may be nil, is given.
func ReadLayout(files textfile.Files, root *Manifest) (Layout, error) {
	var l Layout
	if err := readYAML(files, pnpmWorkspaceFile, &l); err != nil {
		return l, err
	}
	if l.Catalog == nil && l.Catalogs == nil {
		var yarn struct {
			Catalog  packageMap
			Catalogs map[string]packageMap
		}
		if err := readYAML(files, yarnSettingsFile, &yarn); err != nil {
			return l, err
		}
		l.Catalog, l.Catalogs = yarn.Catalog, yarn.Catalogs
	}
	if root != nil {
		// The first is npm's form, and the second Yarn's.
		patterns := slices.Concat(root.Doc.Get("workspaces").Elements(), root.Doc.Get("workspaces", "packages").Elements())
		l.Packages = append(l.Packages, lists.Map(patterns, (*jsondoc.Value).Str)...)
		l.manifest = root.Doc
	}
	return l, nil
}

// readYAML reads a file of settings, if there is one.
func readYAML(files textfile.Files, name string, into any) error {
	text, err := files.ReadText(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case len(text) > MaxWorkspaceFileSize:
		return textfile.Place{File: name}.Errorf("the file is larger than the limit of %d MiB", MaxWorkspaceFileSize>>20)
	}
	if err := yaml.Unmarshal(text, into); err != nil {
		return textfile.Place{File: name}.Errorf("%w", err)
	}
	return nil
}

// A packageMap is a setting whose keys are packages or selectors. pnpm
// also has a grouped form, with the map under "rules" or "entries".
type packageMap map[string]yaml.Node

func (m *packageMap) UnmarshalYAML(node *yaml.Node) error {
	if err := node.Decode((*map[string]yaml.Node)(m)); err != nil {
		return err
	}
	for _, key := range []string{"rules", "entries"} {
		if group := (*m)[key]; group.Kind != yaml.ScalarNode && !group.IsZero() {
			*m = nil
			return group.Decode((*map[string]yaml.Node)(m))
		}
	}
	return nil
}

// get returns the text under a key, or "". A patch may have its file under "path".
func (m packageMap) get(key string) (text string) {
	var patch struct{ Path string }
	if node := m[key]; node.Decode(&text) != nil && node.Decode(&patch) == nil {
		return patch.Path
	}
	return text
}

// MaxWorkspaceFileSize is the size of the largest pnpm-workspace.yaml that is read.
const MaxWorkspaceFileSize = 1 << 20

// Includes reports whether the patterns make a folder a package of the workspace.
func (l Layout) Includes(folder string) bool {
	included := false
	for _, pattern := range l.Packages {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Clean(pattern), folder) {
			if negated {
				return false
			}
			included = true
		}
	}
	return included
}

// maxFolders is the most folders that are looked through for a workspace's packages.
const maxFolders = 500_000

// Folders returns, in byte order, the folders that the layout includes. It calls
// list, which gives the folders in one, only where a pattern may lead.
func (l Layout) Folders(list func(dir string) ([]string, error)) ([]string, error) {
	var found []string
	left := maxFolders
	var visit func(dir string, rest []string) error
	visit = func(dir string, rest []string) error {
		if len(rest) == 0 {
			found = append(found, dir)
			return nil
		}
		names, err := list(dir)
		if left -= len(names); left < 0 {
			return fmt.Errorf("the workspace has more than the limit of %d folders", maxFolders)
		}
		next := rest[1:]
		if rest[0] == "**" {
			err, next = cmp.Or(err, visit(dir, next)), rest
		}
		for _, name := range names {
			hidden := name == "node_modules" || name[0] == '.' && rest[0][0] != '.'
			if err == nil && !hidden && doublestar.MatchUnvalidated(rest[0], name) {
				err = visit(path.Join(dir, name), next)
			}
		}
		return err
	}
	for _, pattern := range l.Packages {
		parts := slices.DeleteFunc(strings.Split(path.Clean(pattern), "/"), func(part string) bool { return part == "." || part == "" })
		if strings.HasPrefix(pattern, "!") {
			continue
		} else if err := visit(".", parts); err != nil {
			return nil, err
		}
	}
	return lists.Filter(lists.SortedSet(found), l.Includes), nil
}

// lookUp replaces a catalog: specifier by the catalog's.
func (l Layout) lookUp(request Request) string {
	catalog, ok := strings.CutPrefix(request.Spec, "catalog:")
	if !ok {
		return request.Spec
	}
	catalog = cmp.Or(catalog, "default")
	spec := l.Catalogs[catalog].get(request.Name)
	inManifest := func(keys ...string) string {
		return cmp.Or(l.manifest.Get("workspaces").Get(keys...).Str(), l.manifest.Get(keys...).Str())
	}
	if catalog == "default" {
		spec = cmp.Or(l.Catalog.get(request.Name), spec, inManifest("catalog", request.Name))
	}
	found, _ := requestOf(request.Name, cmp.Or(spec, inManifest("catalogs", catalog, request.Name), request.Spec), request.At)
	return found.Spec
}

// A root is a folder in which a package manager runs: the project's own, or
// that of a workspace above it.
type root struct {
	*confined.Dir
	// up leads to it from the project's root, and member back down.
	up, member string
	// manifest may be nil.
	manifest *Manifest
	layout   Layout
}

func readRoot(dir *confined.Dir, up string) (r root, err error) {
	r = root{Dir: dir, up: up}
	if dir.Exists(ManifestFile) {
		if r.manifest, err = ReadManifest(dir, ManifestFile); err != nil {
			return r, err
		}
	}
	r.layout, err = ReadLayout(dir, r.manifest)
	return r, err
}

// manager returns the package manager that the manifest names, or else the one whose files lie in r, or "".
func (r root) manager() string {
	if r.manifest != nil {
		name, _, _ := strings.Cut(r.manifest.Doc.Get("packageManager").Str(), "@")
		if slices.ContainsFunc(lockfileReaders, func(l lockfileReader) bool { return l.manager == name }) {
			return name
		}
	}
	telling := slices.Concat(lockfileReaders, []lockfileReader{{pnpmWorkspaceFile, "pnpm", nil}, {yarnSettingsFile, "yarn", nil}})
	return lists.Find(telling, func(l lockfileReader) bool { return r.Exists(l.name) }).manager
}

// name and place give a name and a place of r from the project's root.
func (r root) name(name string) string { return path.Join(r.up, name) }

func (r root) place(at textfile.Place) textfile.Place {
	at.File = r.name(at.File)
	return at
}

// workspaceAbove returns the workspace that lists the project as a member, within
// the enclosing git repository. The caller closes it. A folder above that
// cannot be read is no workspace, to a package manager either.
func workspaceAbove(project *confined.Dir) (root, bool) {
	if project.StandsAlone() {
		return root{}, false
	}
	top, member, up := confined.GitRoot(project.Path), "", ""
	for at := project.Path; at != top && at != filepath.Dir(at); {
		at, member, up = filepath.Dir(at), path.Join(filepath.Base(at), member), path.Join(up, "..")
		dir, err := confined.Open(at)
		if err != nil {
			break
		}
		if r, err := readRoot(dir, up); err == nil && r.layout.Includes(member) {
			r.member = member
			return r, true
		}
		_ = dir.Close()
	}
	return root{}, false
}

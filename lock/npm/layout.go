package npm

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/textfile"
)

const pnpmWorkspaceFile = "pnpm-workspace.yaml"

// A layout is what a workspace's root says of all its packages, in
// pnpm-workspace.yaml or else in its manifest.
type layout struct {
	Packages  []string                     `yaml:"packages"`
	Catalog   map[string]string            `yaml:"catalog"`
	Catalogs  map[string]map[string]string `yaml:"catalogs"`
	Overrides map[string]yaml.Node         `yaml:"overrides"`
	Patches   map[string]yaml.Node         `yaml:"patchedDependencies"`
}

func readLayout(dir *project.Dir, root *Manifest) (layout, error) {
	var l layout
	if dir.Exists(pnpmWorkspaceFile) {
		text, err := dir.ReadText(pnpmWorkspaceFile)
		if err != nil {
			return l, err
		}
		at := textfile.Place{File: pnpmWorkspaceFile}
		if len(text) > MaxWorkspaceFileSize {
			return l, at.Errorf("the file is larger than the limit of %d MiB", MaxWorkspaceFileSize>>20)
		}
		if err := yaml.Unmarshal(text, &l); err != nil {
			return l, at.Errorf("%w", err)
		}
	}
	if root != nil {
		l.Packages = append(l.Packages, Workspaces(root.Doc)...)
	}
	return l, nil
}

// MaxWorkspaceFileSize is the size of the largest pnpm-workspace.yaml that is read.
const MaxWorkspaceFileSize = 1 << 20

// includes reports whether the folder is a package of the workspace.
func (l layout) includes(folder string) bool {
	included := false
	for _, pattern := range l.Packages {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if matched, _ := doublestar.Match(path.Clean(pattern), folder); matched { // a bad pattern matches nothing
			if negated {
				return false
			}
			included = true
		}
	}
	return included
}

// lookUp replaces a catalog: specifier by the catalog's.
func (l layout) lookUp(request Request) string {
	catalog, ok := strings.CutPrefix(request.Spec, "catalog:")
	if !ok {
		return request.Spec
	}
	if catalog == "" || catalog == "default" {
		if spec, ok := l.Catalog[request.Name]; ok {
			return spec
		}
		catalog = "default"
	}
	if spec, ok := l.Catalogs[catalog][request.Name]; ok {
		return spec
	}
	return request.Spec
}

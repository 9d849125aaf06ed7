package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
)

// A Package is one package of the workspace.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Dir is its folder, from the repository root.
	Dir     string `json:"dir"`
	Private bool   `json:"private,omitzero"`
	// Peers are the packages of the Harness that it takes as peers.
	Peers []string `json:"-"`
	// Patches are the cordis files of a bundle, from its folder.
	Patches []string `json:"-"`
	// Browser says that the browser can load its "./client" entry point as a
	// module. Immediate says that it does so before it starts any plugin.
	Browser   bool `json:"-"`
	Immediate bool `json:"-"`
	// Tree is the id of that folder.
	Tree git.ID `json:"-"`

	routes     []route
	usesSemver bool
	files      []string // the patterns of what it publishes
	twin       string   // the folder of another package with the same name
}

// ManifestPath returns the path of the package's package.json.
func (p *Package) ManifestPath() string { return path.Join(p.Dir, npm.ManifestFile) }

type workspace struct {
	packages []*Package
	byName   map[string]*Package
	doubt    string // why packages may be missing
}

// Packages returns the workspace's packages by name and, if some could not be read, the reason.
func (s *Surface) Packages() (packages []*Package, incomplete string) { return s.packages, s.doubt }

// Package returns the package that a name or an import specifier is of. It is nil unless present.
func (s *Surface) Package(specifier string) (*Package, Status) {
	name, _ := npm.SplitSpecifier(specifier)
	if p := s.byName[name]; p != nil {
		return p, present
	}
	return nil, absentUnless(s.doubt)
}

// Manifest reads a package's package.json.
func (s *Surface) Manifest(p *Package) (*npm.Manifest, error) {
	return npm.ReadManifest(s.Commit, p.ManifestPath())
}

func (s *Surface) readWorkspace() error {
	dirs, err := s.workspaceFolders()
	if err != nil {
		return err
	}
	type result struct {
		*Package
		err error
	}
	results, err := parallel.Map(s.ctx, dirs, func(dir string) (result, error) {
		p, err := s.readPackage(dir)
		return result{p, err}, nil
	})
	for _, r := range results {
		if r.err != nil && !errors.Is(r.err, fs.ErrNotExist) {
			s.doubt = cmp.Or(s.doubt, r.err.Error())
		} else if r.err == nil && r.Name != "" {
			s.packages = append(s.packages, r.Package)
		}
	}
	slices.SortStableFunc(s.packages, func(a, b *Package) int { return strings.Compare(a.Name, b.Name) })
	for i := len(s.packages) - 1; i > 0; i-- {
		if s.packages[i].Name == s.packages[i-1].Name {
			s.packages[i-1].twin = s.packages[i].Dir
		}
	}
	s.packages = slices.CompactFunc(s.packages, func(a, b *Package) bool { return a.Name == b.Name })
	if err == nil && len(s.packages) == 0 {
		err = fmt.Errorf("commit %.12s: %s", s.Commit.ID, cmp.Or(s.doubt, "its workspace has no package; is this the Harness repository?"))
	}
	return err
}

func (s *Surface) readPackage(dir string) (*Package, error) {
	folder, err := s.Commit.Entry(dir)
	if err != nil {
		return nil, err
	}
	if known, ok := s.reader.packages.Load(folder.ID); ok {
		p := known.(Package)
		p.Dir = dir
		return &p, nil
	}
	p := &Package{Dir: dir, Tree: folder.ID}
	manifest, err := s.Manifest(p)
	if err != nil {
		return nil, err
	}
	p.Name, p.Version, p.Private = manifest.Name(), manifest.Doc.Get("version").Str(), manifest.Doc.Get("private").True()
	p.routes, p.usesSemver = routesOf(manifest.Doc), manifest.Asks(npm.Dependencies, "semver")
	client := manifest.Doc.Get("dsh", "client")
	p.Browser, p.Immediate = client != nil, client.Get("immediately").True()
	for _, patch := range manifest.BundlePatches() {
		p.Patches = append(p.Patches, strings.TrimPrefix(patch, dir+"/"))
	}
	for _, pattern := range manifest.Doc.Get("files").Elements() {
		p.files = append(p.files, pattern.Str())
	}
	for _, request := range manifest.Requests {
		if request.Section == npm.PeerDependencies {
			p.Peers = append(p.Peers, request.Name)
		}
	}
	s.reader.packages.Store(folder.ID, *p)
	return p, nil
}

// workspaceFolders returns the folders that the commit's workspace names. Where
// it names none, every folder may hold a package.
func (s *Surface) workspaceFolders() ([]string, error) {
	root, err := npm.ReadManifest(s.Commit, npm.ManifestFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	layout, err := npm.ReadLayout(s.Commit, root)
	if err != nil {
		return nil, fmt.Errorf("commit %.12s: %w", s.Commit.ID, err)
	}
	if len(layout.Packages) == 0 {
		layout.Packages = []string{"**"}
	}
	return layout.Folders(s.Commit.Folders)
}

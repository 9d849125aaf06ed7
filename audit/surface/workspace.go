package surface

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/textfile"
)

// A Package is one package of the workspace.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Dir is its folder, from the repository root.
	Dir     string `json:"dir"`
	Private bool   `json:"private,omitzero"`
	// Tree is the id of that folder.
	Tree source.ID `json:"-"`

	routes []route
	twin   string // the folder of another package with the same name
}

// ManifestPath returns the path of the package's package.json.
func (p *Package) ManifestPath() string { return path.Join(p.Dir, "package.json") }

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
func (s *Surface) Manifest(p *Package) (*jsondoc.Value, error) { return s.readJSON(p.ManifestPath()) }

func (s *Surface) readText(name string) ([]byte, error) {
	data, err := s.Commit.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return textfile.Decode(data)
}

func (s *Surface) readJSON(name string) (*jsondoc.Value, error) {
	text, err := s.readText(name)
	if err != nil {
		return nil, err
	}
	return jsondoc.ParseLenient(name, text)
}

func (s *Surface) readWorkspace() error {
	patterns, err := s.workspacePatterns()
	if err != nil {
		return err
	}
	dirs, err := s.matchFolders(patterns)
	if err != nil {
		return err
	}
	type result struct {
		*Package
		err error
	}
	results, err := source.Map(s.ctx, dirs, func(dir string) (result, error) {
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
	p.Name, p.Version, p.Private = manifest.Get("name").Str(), manifest.Get("version").Str(), manifest.Get("private").True()
	p.routes = routesOf(manifest)
	s.reader.packages.Store(folder.ID, *p)
	return p, nil
}

// workspacePatterns returns the folder patterns of pnpm-workspace.yaml or else of the root
// package.json. With neither, every folder may hold a package.
func (s *Surface) workspacePatterns() ([]string, error) {
	var config struct{ Packages []string }
	text, err := s.readText("pnpm-workspace.yaml")
	if err == nil {
		if err = yaml.Unmarshal(text, &config); err != nil {
			err = textfile.Place{File: "pnpm-workspace.yaml"}.Errorf("at commit %.12s: %w", s.Commit.ID, err)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) || len(config.Packages) > 0 {
		return config.Packages, err
	}
	root, err := s.readJSON("package.json")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if patterns := npm.Workspaces(root); len(patterns) > 0 {
		return patterns, nil
	}
	return []string{"**"}, nil
}

// matchFolders returns, in byte order, the folders that a pattern matches and no "!" pattern does.
func (s *Surface) matchFolders(patterns []string) ([]string, error) {
	var dirs, excluded []string
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if pattern = path.Clean(pattern); negated {
			excluded = append(excluded, pattern)
			continue
		}
		base, rest := doublestar.SplitPattern(pattern)
		if doublestar.MatchUnvalidated(pattern, base) && (base != "." || !strings.Contains(rest, "*") || rest == "**") {
			dirs = append(dirs, base)
		}
		deepest := strings.Count(pattern, "/")
		err := s.Commit.Walk(s.ctx, base, func(dir string, entry source.Entry) error {
			if entry.Mode != source.Dir || entry.Name == "node_modules" || entry.Name[0] == '.' && !strings.Contains(pattern, entry.Name) {
				return fs.SkipDir
			}
			if doublestar.MatchUnvalidated(pattern, dir) {
				dirs = append(dirs, dir)
			}
			if strings.Count(dir, "/") >= deepest && !strings.Contains(pattern, "**") {
				return fs.SkipDir
			}
			return nil
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool {
		return slices.ContainsFunc(excluded, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, dir) })
	}), nil
}

package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/internal/progress"
)

// Scan returns the catalog of a commit. It records origin as given, less any
// credentials, and does not look at the repository's tags.
func Scan(ctx context.Context, commit *git.Commit, origin Origin) (*Catalog, error) {
	progress.Stepf(ctx, "scanning commit %.12s", commit.ID)
	root, err := readRoot(commit)
	if err != nil {
		return nil, err
	}
	origin.Repository = git.Redact(origin.Repository)
	c := &Catalog{SchemaVersion: schemaVersion, Toolchain: toolchainOf(root), Upstream: Upstream{
		Origin:         origin,
		Commit:         commit.ID,
		Version:        root.Get("version").Str(),
		Node:           root.Get("engines", "node").Str(),
		PackageManager: root.Get("packageManager").Str(),
	}}
	skills := parallel.Start(func() ([]Skill, error) { return readSkills(ctx, commit) })
	docs := parallel.Start(func() (string, error) { return docsDigest(ctx, commit) })
	var skillsErr, docsErr error
	c.Packages, c.Capabilities.Tool, err = readPackages(ctx, commit)
	c.Skills, skillsErr = skills()
	c.Upstream.DocsDigest, docsErr = docs()
	if err := cmp.Or(err, skillsErr, docsErr); err != nil {
		return nil, err
	}
	c.Summary = summarize(c.Packages, c.Skills)
	return c, nil
}

func readPackages(ctx context.Context, commit *git.Commit) ([]Package, Tool, error) {
	members, err := readMembers(ctx, commit, nil)
	if err != nil {
		return nil, Tool{}, err
	}
	packages, err := parallel.Map(ctx, members, func(m *member) (Package, error) {
		m.Manifest = jsondoc.Stored(m.kept)
		m.ManifestDigest = jsondoc.Digest(m.Manifest)
		return m.Package, nil
	})
	return packages, toolOf(members), err
}

func docsDigest(ctx context.Context, commit *git.Commit) (string, error) {
	var paths []string
	err := commit.Walk(ctx, "docs", func(path string, entry git.Entry) error {
		if entry.Mode.IsRegular() {
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	read, err := parallel.Map(ctx, paths, commit.ReadFile)
	if err != nil {
		return "", err
	}
	digests := make(map[string]string, len(paths))
	for i, path := range paths {
		digests[path] = jsondoc.Digest(read[i])
	}
	return FileListDigest(digests)
}

func summarize(packages []Package, skills []Skill) Summary {
	s := Summary{PackageCount: len(packages), SkillCount: len(skills)}
	var graph, digests []map[string]string
	for _, p := range packages {
		graph = append(graph, map[string]string{"name": p.Name, "path": p.Path, "version": p.Version, "manifestDigest": p.ManifestDigest})
		switch p.Family {
		case DSH, Vendor:
			s.ReleasePackageCount++
		case Experimental:
			s.ExperimentalPackageCount++
		}
		if p.Private {
			s.PrivatePackageCount++
		}
	}
	for _, skill := range skills {
		digests = append(digests, map[string]string{"path": skill.Path, "digest": skill.Digest})
		if skill.Role == Product {
			s.ProductSkillCount++
		}
	}
	s.PackageGraphDigest, s.SkillsDigest = jsondoc.Digest(jsondoc.Stored(graph)), jsondoc.Digest(jsondoc.Stored(digests))
	return s
}

// A File is a path and the hex SHA-256 of what is there.
type File struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// FileListDigest takes the hex SHA-256 of each file, by name. It returns the hex SHA-256 of one line for
// each, in byte order of name: its SHA-256, two spaces, its name and a line feed.
func FileListDigest(digests map[string]string) (string, error) {
	var lines []byte
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		if strings.Contains(name, "\n") {
			return "", fmt.Errorf("%q: a digest cannot cover a file with a line feed in its name", name)
		}
		lines = fmt.Appendf(lines, "%s  %s\n", digests[name], name)
	}
	return jsondoc.Digest(lines), nil
}

// plainOrder orders strings as JavaScript's sort does by default.
func plainOrder(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}

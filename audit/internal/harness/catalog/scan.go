package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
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

const skillEntry = "SKILL.md"

// A Role says whom a skill is for.
type Role string

// The roles, which go by folder.
const (
	Product    Role = "product"    // shipped in an agent preset
	Maintainer Role = "maintainer" // under .agents/skills/
	Fixture    Role = "fixture"    // the rest
)

// A Skill is a SKILL.md and everything else under its folder.
type Skill struct {
	// Name is that of its front matter, or else of its folder. A product
	// skill's matches [a-z0-9][a-z0-9-]*.
	Name string `json:"name"`
	// Path is that of its SKILL.md, and EntryDigest that file's SHA-256.
	Path        string `json:"path"`
	EntryDigest string `json:"entryDigest"`
	Role        Role   `json:"role"`
	// Files have paths from its folder, and Digest is their [FileListDigest].
	// A symbolic link stands for the file that it leads to.
	Files     []File `json:"files"`
	FileCount int    `json:"fileCount"`
	Digest    string `json:"digest"`
}

// ReadFile returns the content of one of the skill's Files at its commit.
func (s Skill) ReadFile(commit *git.Commit, file string) ([]byte, error) {
	return commit.ReadLinked(path.Join(path.Dir(s.Path), file))
}

// ProductSkills returns the skills that a project keeps a copy of: those with the role [Product], and
// those in the folder that later releases ship. The roles are part of a catalog's digest, so the
// latter keep the role [Fixture].
func ProductSkills(skills []Skill) []Skill {
	return slices.DeleteFunc(slices.Clone(skills), func(s Skill) bool {
		shipped, _ := path.Match("packages/preset/agent-preset/skills/*/"+skillEntry, s.Path)
		return s.Role != Product && (!shipped || !isFolderName(s.Name))
	})
}

func readSkills(ctx context.Context, commit *git.Commit) ([]Skill, error) {
	var skills []Skill
	err := commit.Walk(ctx, "", func(file string, entry git.Entry) error {
		if entry.Name != skillEntry || !isFile(entry) {
			return nil
		}
		skill, err := readSkill(ctx, commit, file)
		skills = append(skills, skill)
		return err
	})
	slices.SortStableFunc(skills, func(a, b Skill) int { return jsondoc.Compare(a.Path, b.Path) })
	return skills, err
}

func isFile(entry git.Entry) bool { return entry.Mode.IsRegular() || entry.Mode == git.Symlink }

func readSkill(ctx context.Context, commit *git.Commit, entryPath string) (Skill, error) {
	skill, dir := Skill{Path: entryPath, Role: roleOf(entryPath)}, path.Dir(entryPath)
	text, err := skill.ReadFile(commit, skillEntry)
	if err != nil {
		return Skill{}, err
	}
	name, line := frontMatterName(string(text))
	skill.Name, skill.EntryDigest = cmp.Or(name, path.Base(dir)), jsondoc.Digest(text)
	if skill.Role == Product && !isFolderName(skill.Name) {
		at := textfile.Place{File: entryPath, Line: line}
		return Skill{}, inCommit(commit, at.Errorf("a product skill's name must match [a-z0-9][a-z0-9-]*, and %q does not", skill.Name))
	}
	digests := map[string]string{skillEntry: skill.EntryDigest}
	if dir != "." { // the repository is not one skill
		err = commit.Walk(ctx, dir, func(file string, entry git.Entry) error {
			if !isFile(entry) || file == entryPath {
				return nil
			}
			data, err := commit.ReadLinked(file)
			digests[file[len(dir)+1:]] = jsondoc.Digest(data)
			return err
		})
	}
	if err != nil {
		return Skill{}, err
	}
	skill.Files = lists.Map(slices.SortedFunc(maps.Keys(digests), plainOrder), func(name string) File { return File{name, digests[name]} })
	skill.FileCount = len(skill.Files)
	skill.Digest, err = FileListDigest(digests)
	return skill, err
}

func roleOf(file string) Role {
	switch {
	case strings.HasPrefix(file, "packages/preset/agent-presets/presets/") && strings.Contains(file, "/skills/"):
		return Product
	case strings.HasPrefix(file, ".agents/skills/"):
		return Maintainer
	}
	return Fixture
}

// frontMatterName returns the value and the number of the first "name:" line
// after a "---" line. As in YAML, the value may start on a later line.
func frontMatterName(text string) (name string, number int) {
	opened, offset := false, 0
	for line := range strings.Lines(text) {
		number++
		if opened && strings.HasPrefix(line, "name:") {
			value, _, _ := strings.Cut(strings.TrimSpace(text[offset+len("name:"):]), "\n")
			return strings.TrimSpace(value), number
		}
		opened = opened || line == "---\n" || line == "---\r\n"
		offset += len(line)
	}
	return "", 1
}

func isFolderName(name string) bool {
	return name != "" && name[0] != '-' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

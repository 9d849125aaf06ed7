package catalog

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
)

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

package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
)

var (
	// packageFolders are where a catalog looks for packages, each with its family.
	// Its digest fixes this list; the workspace itself may have more. The first
	// pattern that fits a folder counts.
	packageFolders = []struct {
		pattern string
		family  Family
	}{
		{"packages/experimental/*", Experimental},
		{"packages/*/*", DSH},
		{"apps/*", DSH},
		{"vendor/*", Vendor},
		{"native/landlock-run", Native},
		{"native/landlock-run/packages/*", Native},
		{"website", Workspace},
		{"python/sdk-runtime", Workspace},
	}
	keptFields         = []string{"name", "version", "private", "type", "main", "types", "bin", "exports", "files", "engines", "publishConfig", "dsh"}
	dependencySections = []string{"dependencies", "optionalDependencies", "peerDependencies"}
)

// Version returns the version in a commit's root package.json.
func Version(commit *git.Commit) (string, error) {
	root, err := readRoot(commit)
	return root.Get("version").Str(), err
}

// ReleaseTag returns "dsh-vVERSION" if the commit's repository has that tag and
// it points at the commit, and otherwise "".
func ReleaseTag(commit *git.Commit) (string, error) {
	version, err := Version(commit)
	if err != nil {
		return "", err
	}
	tag := git.ReleasePrefix + version
	tagged, err := commit.Repo.Tag(tag)
	if _, elsewhere := errors.AsType[*git.MissingError](err); elsewhere {
		return "", nil
	}
	if tagged != commit.ID {
		return "", err
	}
	return tag, nil
}

func readRoot(commit *git.Commit) (*jsondoc.Value, error) {
	root, err := readManifest(commit, npm.ManifestFile, "version")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("commit %.12s of %s is not of the Harness: it has no %s", commit.ID, commit.Repo.Path, npm.ManifestFile)
	}
	return root, err
}

// readManifest reads a package.json in which the required fields are strings.
func readManifest(commit *git.Commit, file string, required ...string) (*jsondoc.Value, error) {
	read, err := npm.ReadManifest(commit, file)
	if _, placed := errors.AsType[*textfile.Error](err); placed {
		return nil, inCommit(commit, err)
	} else if err != nil {
		return nil, err
	}
	manifest := read.Doc
	for _, field := range required {
		if manifest.Get(field).Str() == "" {
			return nil, inCommit(commit, manifest.PlaceOf(field).Errorf("%q must be a string that is not empty", field))
		}
	}
	return manifest, nil
}

// inCommit says that an error's file is not one of the user's project.
func inCommit(commit *git.Commit, err error) error {
	return fmt.Errorf("Harness commit %.12s: %w", commit.ID, err) //nolint:staticcheck // a proper noun
}

func toolchainOf(root *jsondoc.Value) Toolchain {
	toolchain := Toolchain{PackageManager: root.Get("packageManager").Str(), Dependencies: map[string]string{}}
	for _, name := range []string{"@types/node", "typescript", "vitest"} {
		if wanted := root.Get("devDependencies", name); wanted.Is(jsondoc.String) {
			toolchain.Dependencies[name] = wanted.Text
		}
	}
	return toolchain
}

// A member is a package while it is being read.
type member struct {
	Package
	nameAt textfile.Place
	kept   *jsondoc.Value // what Manifest will hold
}

// readMembers reads the packages of the workspace, in order of name. It leaves
// their Manifest and ManifestDigest empty. It reads the folders in more too.
func readMembers(ctx context.Context, commit *git.Commit, more []string) ([]*member, error) {
	var found []Package
	seen := map[string]bool{}
	for _, kind := range packageFolders {
		dirs, err := npm.Layout{Packages: []string{kind.pattern}}.Folders(commit.Folders)
		if err != nil {
			return nil, err
		}
		for _, dir := range dirs {
			seen[dir], found = true, append(found, Package{Path: dir, Family: kind.family})
		}
	}
	found = append(found, lists.Map(more, func(dir string) Package { return Package{Path: dir, Family: Workspace} })...)
	found = lists.FirstOfEach(found, func(p Package) string { return p.Path })
	members, err := parallel.Map(ctx, found, func(p Package) (*member, error) {
		m, err := readMember(commit, p)
		if _, malformed := errors.AsType[*textfile.Error](err); malformed && !seen[p.Path] {
			return nil, nil // such as a manifest with no version, which nothing can depend on
		}
		return m, err
	})
	if err != nil {
		return nil, err
	}
	members = slices.DeleteFunc(members, func(m *member) bool { return m == nil })
	paths := map[string]string{}
	for _, m := range members {
		if other, taken := paths[m.Name]; taken {
			return nil, inCommit(commit, m.nameAt.Errorf("the package name %q is also that of %s", m.Name, other))
		}
		paths[m.Name] = m.Path
	}
	slices.SortFunc(members, func(a, b *member) int {
		return cmp.Or(jsondoc.Compare(a.Name, b.Name), jsondoc.Compare(a.Path, b.Path))
	})
	return members, nil
}

// readMember reads the package in p.Path, and returns nil if there is none.
func readMember(commit *git.Commit, p Package) (*member, error) {
	manifest, err := readManifest(commit, p.Path+"/"+npm.ManifestFile, "name", "version")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	kept := &jsondoc.Value{Kind: jsondoc.Object}
	for _, field := range keptFields {
		if value := manifest.Get(field); value != nil {
			kept.Items = append(kept.Items, value)
		}
	}
	for _, section := range dependencySections {
		ranges := slices.DeleteFunc(manifest.Get(section).Members(), func(v *jsondoc.Value) bool { return !v.Is(jsondoc.String) })
		kept.Items = append(kept.Items, &jsondoc.Value{Key: section, Kind: jsondoc.Object, Items: ranges})
	}
	p.Name, p.Version, p.Private = manifest.Get("name").Text, manifest.Get("version").Text, manifest.Get("private").True()
	return &member{Package: p, nameAt: manifest.PlaceOf("name"), kept: kept}, nil
}

var toolRoots = []string{
	"@deepseek-ai/cordis",
	"@deepseek-ai/cordis-plugin-include",
	"@deepseek-ai/cordis-plugin-loader",
	"@deepseek-ai/dsh-llm",
	"@deepseek-ai/dsh-system-prompt",
	"@deepseek-ai/dsh-tools",
}

// Capabilities holds what each kind of plugin needs. Only the Tool is described.
type Capabilities struct {
	Tool Tool `json:"tool"`
}

// A Tool lists the packages that a Tool plugin needs.
type Tool struct {
	// PublicationRoots are those that it imports, and LinkedPackages their folders.
	PublicationRoots []string          `json:"publicationRoots"`
	LinkedPackages   map[string]string `json:"linkedPackages"`
	// PublicationClosure is the roots and the workspace packages that they
	// reach through dependencies, optionalDependencies and peerDependencies.
	PublicationClosure []string `json:"publicationClosure"`
	// ExternalRequirements is what those ask of packages outside the workspace.
	ExternalRequirements []Requirement `json:"externalRequirements"`
}

// A Requirement is every range that is asked of one package.
type Requirement struct {
	Name   string   `json:"name"`
	Ranges []string `json:"ranges"`
}

// MissingRoots lists the roots that the commit lacks. If there is one, no Tool
// can be built on it, whatever becomes of the closure.
func (t Tool) MissingRoots() []string {
	return slices.DeleteFunc(slices.Clone(t.PublicationRoots), func(name string) bool { return t.LinkedPackages[name] != "" })
}

func toolOf(members []*member) Tool {
	tool := Tool{PublicationRoots: slices.Clone(toolRoots), LinkedPackages: map[string]string{}}
	workspace := byName(members)
	var queue []string
	for _, root := range toolRoots {
		if m := workspace[root]; m != nil {
			tool.LinkedPackages[root], queue = m.Path, append(queue, root)
		}
	}
	reached, external := map[string]bool{}, map[string][]string{}
	for ; len(queue) > 0; queue = queue[1:] {
		if reached[queue[0]] {
			continue
		}
		reached[queue[0]] = true
		for _, section := range dependencySections {
			for _, needed := range workspace[queue[0]].kept.Get(section).Members() {
				if workspace[needed.Key] != nil {
					queue = append(queue, needed.Key)
				} else {
					external[needed.Key] = append(external[needed.Key], needed.Text)
				}
			}
		}
	}
	tool.PublicationClosure = slices.SortedFunc(maps.Keys(reached), plainOrder)
	for _, name := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(external))), jsondoc.Compare) {
		slices.SortFunc(external[name], plainOrder)
		tool.ExternalRequirements = append(tool.ExternalRequirements, Requirement{name, slices.Compact(external[name])})
	}
	return tool
}

func byName(members []*member) map[string]*member {
	named := make(map[string]*member, len(members))
	for _, m := range members {
		named[m.Name] = m
	}
	return named
}

package npm

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

// A Tree is the JavaScript side of a project: its root package, the packages
// of its workspace, and its lockfiles. A package.json that the workspace does
// not name, such as a fixture's, is no part of it.
type Tree struct {
	Manifests []*Manifest
	// Manager is the program that installs it. It is "npm" where nothing names another.
	Manager string
	// Lockfiles are those that hold a package of the Harness, in order of
	// precedence: the root's, the members' own, or else that of a workspace above.
	Lockfiles []Lockfile
	// Unreadable names a lockfile of an unknown kind or version that may hold one too, or is nil.
	Unreadable error
	// Overrides are the versions and ranges that overrides and resolutions force.
	Overrides []Request
	// Replaced are the DSH packages that a patch or an override replaces with other code.
	Replaced []Copy
	// Patches are the files that change or replace packages of the Harness.
	Patches []Patch
	// Catalogs are the rows of the project's own catalogs.
	Catalogs []Request
	// Links are the folders that DSH or Cordis is taken from.
	Links []Link

	// above leads to the workspace of which the project is a member, or is "".
	above string
	// siblings holds, by name@version, what only other members of that workspace use.
	siblings  map[string]bool
	installed func() []Copy
	dir       *confined.Dir
	own       map[string]bool
}

// A Link is a folder that stands in for a package.
type Link struct {
	// Path is absolute, or relative to the folder of the file that names it.
	Path string
	At   textfile.Place
}

func (t *Tree) addLink(name, spec string, at textfile.Place) {
	if (IsDSH(name) || name == Cordis) && OriginOf(name, spec) == Linked {
		t.Links = append(t.Links, Link{linkPath(spec), at})
	}
}

// Read reads the tree in dir. It is empty where dir has no JavaScript project.
func Read(ctx context.Context, dir *confined.Dir) (*Tree, error) {
	t := &Tree{dir: dir, own: map[string]bool{}}
	t.installed = sync.OnceValue(t.readInstalled)
	own, err := readRoot(dir, ".")
	if err != nil {
		return nil, err
	}
	if own.manifest != nil {
		t.Manifests = append(t.Manifests, own.manifest)
	}
	if err := t.readMembers(ctx, own.layout); err != nil {
		return nil, err
	}
	t.Catalogs = own.layout.catalogs
	roots := []root{own}
	if len(t.Requests()) > 0 {
		if above, ok := workspaceAbove(dir); ok {
			defer above.Close()
			roots, t.above = append(roots, above), above.up
		}
	}
	t.Manager = cmp.Or(own.manager(), roots[len(roots)-1].manager(), "npm")
	t.readRequests(roots)
	for _, r := range roots {
		t.readOverrides(r)
		t.readPatchFolders(r, r.manifest)
	}
	locked, err := t.readLockfiles(own, ".")
	for _, member := range t.Manifests {
		if err == nil && member != own.manifest {
			t.readPatchFolders(own, member)
			_, err = t.readLockfiles(own, member.Folder)
		}
	}
	if err == nil && !locked && len(roots) > 1 {
		_, err = t.readLockfiles(roots[1], ".")
		t.narrow(roots[1])
	}
	return t, err
}

// readRequests leaves in each manifest the requests for what the workspace does
// not have itself, with their catalogs looked up.
func (t *Tree) readRequests(roots []root) {
	for _, manifest := range t.Manifests {
		t.own[manifest.Name()] = true
	}
	for _, manifest := range t.Manifests {
		manifest.Requests = slices.DeleteFunc(manifest.Requests, func(r Request) bool { return t.own[r.Name] })
		for i := range manifest.Requests {
			request := &manifest.Requests[i]
			for _, r := range roots {
				request.Spec = r.layout.lookUp(*request)
			}
			t.addLink(request.Name, request.Spec, request.At)
			t.addFiles(roots[0], manifest.Folder, *request)
		}
	}
}

func (t *Tree) readMembers(ctx context.Context, layout Layout) error {
	if !slices.ContainsFunc(layout.Packages, func(pattern string) bool { return path.Clean(pattern) != "." }) {
		return nil
	}
	files, err := t.dir.Files(ctx)
	if err != nil {
		return err
	}
	for _, name := range files {
		if path.Base(name) != ManifestFile || name == ManifestFile || !layout.Includes(path.Dir(name)) || !t.dir.Exists(name) {
			continue
		}
		manifest, err := ReadManifest(t.dir, name)
		if err != nil {
			return err
		}
		t.Manifests = append(t.Manifests, manifest)
	}
	return nil
}

// HasMember reports whether the folder holds a package of the workspace.
func (t *Tree) HasMember(folder string) bool {
	return slices.ContainsFunc(t.Manifests, func(m *Manifest) bool { return m.Folder == folder })
}

// Requests returns the rows of every manifest.
func (t *Tree) Requests() []Request {
	return slices.Concat(lists.Map(t.Manifests, func(m *Manifest) []Request { return m.Requests })...)
}

// Declared returns the copies that the manifests name exactly: by one version,
// or by an address. A range names none. An override counts where it is exact.
func (t *Tree) Declared() []Copy {
	var copies []Copy
	for _, request := range slices.Concat(t.Requests(), t.Overrides) {
		if !IsDSH(request.Name) {
			continue
		}
		if version, ok := Exact(request.Spec); ok {
			copies = append(copies, Copy{request.Name, version, Registry, request.At})
		} else if origin := request.Origin(); origin != Registry {
			copies = append(copies, Copy{request.Name, "", origin, request.At})
		}
	}
	return copies
}

// Forced returns the copies whose one version an override sets.
func (t *Tree) Forced() (copies []Copy) {
	for _, override := range t.Overrides {
		if version, exact := Exact(override.Spec); exact {
			copies = append(copies, Copy{override.Name, version, Registry, override.At})
		}
	}
	return copies
}

// Installing returns the manifests whose packages a lockfile installs: a member's own, or all.
func (t *Tree) Installing(lockfile Lockfile) []*Manifest {
	if member := t.Holding(lockfile.Name); member != nil && member.Folder != "." {
		return []*Manifest{member}
	}
	return t.Manifests
}

// Holding returns the innermost package of the workspace that holds a file, or nil.
func (t *Tree) Holding(file string) (innermost *Manifest) {
	for _, m := range t.Manifests {
		if m.Folder == "." && innermost == nil || strings.HasPrefix(file, m.Folder+"/") && (innermost == nil || len(m.Folder) >= len(innermost.Folder)) {
			innermost = m
		}
	}
	return innermost
}

// Installed returns the DSH packages of [Tree.AllInstalled].
func (t *Tree) Installed() []Copy {
	return slices.DeleteFunc(slices.Clone(t.AllInstalled()), func(c Copy) bool { return !IsDSH(c.Name) })
}

// AllInstalled returns each version of a package of the Harness that lies in a
// node_modules folder of the project, or of the workspace above it. What a link
// leads to outside those is not read, and what cannot be read is not installed.
// The folders are read once.
func (t *Tree) AllInstalled() []Copy { return t.installed() }

func (t *Tree) readInstalled() []Copy {
	s := installScan{own: t.own, seen: map[string]bool{}}
	for _, manifest := range t.Manifests {
		s.readTop(root{Dir: t.dir, up: "."}, path.Join(manifest.Folder, modules))
	}
	if t.above == "" {
		return s.copies
	}
	if above, err := confined.Open(filepath.Join(t.dir.Path, t.above)); err == nil {
		defer above.Close()
		s.readTop(root{Dir: above, up: t.above}, modules)
	}
	return slices.DeleteFunc(s.copies, func(c Copy) bool { return strings.HasPrefix(c.At.File, "../") && t.siblings[c.key()] })
}

const modules = "node_modules"

type installScan struct {
	own    map[string]bool
	seen   map[string]bool
	copies []Copy
}

// readTop reads a package's node_modules, with the stores of pnpm and Bun in it.
func (s *installScan) readTop(r root, folder string) {
	s.readScope(r, folder)
	s.readScope(r, path.Join(folder, ".bun", modules))
	// pnpm keeps what it no longer uses for a week. Its own lockfile says what is in use.
	store := path.Join(folder, ".pnpm")
	var inUse []Copy
	text, err := r.ReadText(path.Join(store, "lock.yaml"))
	if err == nil {
		inUse, err = readPnpmLock("", text)
	}
	for _, entry := range r.ReadDir(store) {
		name, _ := splitSpec(strings.Replace(entry.Name(), "+", "/", 1))
		if !inScope(name) {
			continue
		}
		c := installedCopy(r, path.Join(store, entry.Name(), modules), name)
		if err != nil || slices.ContainsFunc(inUse, func(used Copy) bool { return used.Name == name && used.Version == c.Version }) {
			s.add(c)
		}
	}
}

// readScope reads the Harness's packages in one node_modules, and those that npm and Yarn nest in them.
func (s *installScan) readScope(r root, folder string) {
	for _, entry := range r.ReadDir(path.Join(folder, Scope)) {
		if s.add(installedCopy(r, folder, Scope+entry.Name())); entry.IsDir() {
			s.readScope(r, path.Join(folder, Scope, entry.Name(), modules))
		}
	}
}

func (s *installScan) add(c Copy) {
	if key := c.key(); c.Version != "" && !s.own[c.Name] && !s.seen[key] {
		s.seen[key], s.copies = true, append(s.copies, c)
	}
}

// installedCopy returns a copy with no version if the package cannot be read.
func installedCopy(r root, folder, name string) Copy {
	manifest, err := ReadManifest(r, path.Join(folder, name, ManifestFile))
	if err != nil || !manifest.Doc.Get("version").Is(jsondoc.String) {
		return Copy{}
	}
	version := manifest.Doc.Get("version")
	return Copy{name, version.Text, Registry, r.place(version.Place)}
}

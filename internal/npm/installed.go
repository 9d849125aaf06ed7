package npm

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
)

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

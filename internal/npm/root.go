package npm

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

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
	for _, l := range slices.Concat(lockfileReaders, []lockfileReader{{pnpmWorkspaceFile, "pnpm", nil}, {".yarnrc.yml", "yarn", nil}}) {
		if r.Exists(l.name) {
			return l.manager
		}
	}
	return ""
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

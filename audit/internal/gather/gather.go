// Package gather finds the projects that some paths stand for: a folder, an npm
// tarball, or a profile of the Harness with its installed plugins.
package gather

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/programs"
)

// The kinds of item.
const (
	Folder  = "folder"
	Tarball = "tarball"
	// Plugin is a package that a profile has installed.
	Plugin = "plugin"
	// ProfileItself is a profile's own files, and Home the patches that apply to all profiles.
	ProfileItself = "profile"
	Home          = "home"
)

// An Item is one project to check. None of its code has been read.
type Item struct {
	Kind string
	// Package has its folder or file as Dir. Its Name is what to call it until its manifest is read.
	loader.Package
	// Path is how to show it, with slashes.
	Path string
	// Profile is the one that it is a part of, or nil.
	Profile *Profile

	// err says why there is nothing to read.
	err error
}

// Shipped reports whether the item is a package as its users get it, which nobody builds again.
func (item *Item) Shipped() bool { return item.Kind == Tarball || item.Kind == Plugin }

// Find returns the items that the paths stand for. Each path is absolute or
// relative to here, and counts once. One that cannot be read is an item that does not open.
func Find(here string, paths []string) (items []*Item) {
	seen := map[string]bool{}
	for _, given := range paths {
		item := &Item{Kind: Folder, Path: filepath.ToSlash(filepath.Clean(given))}
		if item.Dir = filepath.Clean(given); !filepath.IsAbs(given) {
			item.Dir = filepath.Join(here, given)
		}
		item.Name = filepath.Base(item.Dir)
		if resolved, err := filepath.EvalSymlinks(item.Dir); err == nil {
			item.Dir = resolved
		}
		if seen[item.Dir] {
			continue
		}
		seen[item.Dir] = true
		switch info, err := os.Stat(item.Dir); {
		case err != nil:
			item.err = err
		case info.Mode().IsRegular():
			item.Kind = Tarball
		case !info.IsDir():
			item.err = errors.New("neither a folder nor a tarball")
		case IsProfile(item.Dir):
			programs.Distrust(item.Dir)
			items = append(items, readProfile(item)...)
			continue
		default:
			programs.Distrust(item.Dir)
			if slices.Contains(splitPath(item.Dir), modules) {
				item.Kind = Plugin
			}
		}
		items = append(items, item)
	}
	return items
}

// Open opens the item, with a listing of the files that count. The caller closes it.
func (item *Item) Open(ctx context.Context) (*confined.Dir, error) {
	dir, err := item.open(ctx)
	if err == nil && item.Kind != Folder {
		if err = item.restrict(ctx, dir); err != nil {
			_ = dir.Close()
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == item.Dir {
		err = pathErr.Err // whoever shows it names the item
	}
	return dir, err
}

func (item *Item) open(ctx context.Context) (*confined.Dir, error) {
	if item.err != nil {
		return nil, item.err
	}
	if item.Kind != Tarball {
		return confined.Open(item.Dir)
	}
	file, err := os.Open(item.Dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	files, err := npm.ReadTarball(ctx, file)
	return confined.InMemory(item.Dir, files), err
}

func (item *Item) restrict(ctx context.Context, dir *confined.Dir) error {
	if item.Kind == Home { // nothing else of the home is read, or even listed
		dir.Restrict([]string{loader.PatchFile})
		return nil
	}
	names, err := dir.Everything(ctx)
	if err != nil {
		return err
	}
	if item.Shipped() {
		names, err = runnable(dir, names, item.Linked)
	} else {
		names = slices.DeleteFunc(names, func(name string) bool { return name == rootFile })
	}
	dir.Restrict(names)
	return err
}

// runnable returns those of a package's files that the Harness may load: what an entry point reaches, and the rest
// but for tests, the TypeScript and JSX that were built into its entry points and what a linked folder would not publish.
func runnable(dir *confined.Dir, names []string, linked bool) ([]string, error) {
	manifest, err := npm.ReadManifest(dir, npm.ManifestFile)
	if err != nil {
		return nil, err
	}
	has := func(name string) bool { _, found := slices.BinarySearch(names, name); return found }
	targets := slices.Concat(project.CodeTargets(manifest.Doc.Get("main")), project.CodeTargets(manifest.Doc.Get("exports")))
	entries := slices.DeleteFunc(lists.Map(targets, path.Clean), func(name string) bool { return !ts.IsCode(name) })
	present := slices.DeleteFunc(slices.Clone(entries), func(name string) bool { return !has(name) })
	if len(entries) > 0 && len(present) == 0 {
		return nil, fmt.Errorf("its entry point %s is not there; build the package", entries[0])
	}
	built := len(present) > 0 && !slices.ContainsFunc(present, ts.IsTypeScript)
	published := manifest.Doc.Get("files").Elements()
	spare := func(name string) bool {
		return project.IsTest(name) || built && (ts.IsTypeScript(name) || path.Ext(name) == ".jsx") || linked && len(published) > 0 && !matches(published, name)
	}
	reached := map[string]bool{}
	for queue := slices.Concat(present, manifest.BundlePatches(), []string{npm.ManifestFile}); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !reached[name] && has(name) {
			reached[name] = true
			text, _ := dir.ReadText(name) // whoever reads its code says that it cannot be
			for _, match := range relativeImport.FindAllSubmatch(text, -1) {
				target := path.Join(path.Dir(name), "."+string(match[1]))
				queue = append(queue, target, target+".js", target+"/index.js")
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !reached[name] && spare(name) }), nil
}

// relativeImport matches what follows the first dot of a relative path that ends a string.
var relativeImport = regexp.MustCompile(`\.(\.?/[\w./@-]+)['"]`)

// matches reports whether one of the patterns of a manifest's "files" takes in a file.
func matches(patterns []*jsondoc.Value, name string) bool {
	return slices.ContainsFunc(patterns, func(v *jsondoc.Value) bool {
		pattern := strings.TrimPrefix(path.Clean(v.Str()), "/")
		return pattern == "." || doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}

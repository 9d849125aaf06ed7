package gather

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/pinfiles"
)

const (
	// rootFile is emptied at each boot, so what it holds never runs.
	rootFile = "cordis.yml"
	modules  = "node_modules"
	// wheel starts the name of the folder in which pip records the Harness that it installed.
	wheel = "deepseek_harness_runtime_bin-"
)

// A Profile is what the loader is given, with the release that runs it now.
type Profile struct {
	loader.Profile
	// Installed is the version of the Harness that runs it, or "".
	Installed string
}

// IsProfile reports whether the folder at an absolute path is a profile.
func IsProfile(folder string) bool {
	manifest, err := ManifestIn(folder)
	return err == nil && manifest.Doc.Get("dsh", "profile") != nil ||
		// One that was written by hand need not list any bundle.
		err == nil && loader.HomeOf(folder) != "" && loader.HasPatches(folder) && manifest.Doc.Get("dsh") == nil
}

// readProfile returns a profile's plugins, then the profile itself, then its home.
func readProfile(own *Item) (items []*Item) {
	manifest, err := ManifestIn(own.Dir)
	if own.err = err; err != nil {
		return []*Item{own}
	}
	profile := &Profile{loader.Profile{Bundles: manifest.Doc.Get("dsh", "profile", "bundles").Elements(), Own: &own.Package}, installedRelease(own.Dir)}
	own.Kind, own.Profile = ProfileItself, profile

	var names []string
	for _, bundle := range profile.Bundles {
		if !npm.IsDSH(bundle.Str()) || manifest.Asks(npm.Dependencies, bundle.Str()) { // the others come with the Harness
			names = append(names, bundle.Str())
		}
	}
	seen := map[string]bool{own.Dir: true}
	add := func(item *Item) {
		if key := cmp.Or(item.Dir, item.Name); !seen[key] {
			seen[key], items, profile.Plugins = true, append(items, item), append(profile.Plugins, &item.Package)
		}
	}
	for _, name := range slices.Concat(names, keys(manifest, npm.Dependencies)) {
		add(own.plugin(own.Dir, name))
	}
	for _, name := range slices.Concat(keys(manifest, npm.OptionalDependencies), keys(manifest, npm.DevDependencies)) {
		if item := own.plugin(own.Dir, name); item.err == nil {
			add(item)
		}
	}
	// An installer may have put copies of the Harness's packages here, which rows find before its own.
	copies, _ := os.ReadDir(filepath.Join(own.Dir, modules, npm.Scope))
	for _, entry := range copies {
		if item := own.plugin(own.Dir, npm.Scope+entry.Name()); npm.IsDSH(item.Name) && strings.HasPrefix(item.Dir, own.Dir) {
			add(item)
		}
	}
	for i := 0; i < len(items); i++ {
		for _, brought := range items[i].brings(own) {
			add(brought)
		}
	}
	items = append(items, own)
	if home := loader.HomeOf(own.Dir); home != "" && loader.HasPatches(home) {
		item := &Item{Kind: Home, Package: loader.Package{Name: "DSH's home", Dir: home}, Path: path.Join(own.Path, "../.."), Profile: profile}
		items, profile.Home = append(items, item), &item.Package
	}
	return items
}

// plugin returns the package that Node finds under a name from a folder.
func (item *Item) plugin(from, name string) *Item {
	found := &Item{Kind: Plugin, Package: loader.Package{Name: name}, Profile: item.Profile, Path: path.Join(item.Path, modules, name)}
	if name == "" || !fs.ValidPath(name) || npm.PackageOf(name) != name || strings.Contains(name, `\`) {
		found.Path, found.err = item.Path, errors.New("the profile lists something that is not the name of a package")
		return found
	}
	at := loader.LookUp(from, name)
	if at == "" {
		found.err = errors.New("the profile lists it, and it is not installed; install the profile's packages")
		return found
	}
	if inside, err := filepath.Rel(item.Dir, at); err == nil {
		found.Path = path.Join(item.Path, filepath.ToSlash(inside))
	}
	if found.Dir, found.err = filepath.EvalSymlinks(at); found.err == nil {
		found.Manifest, found.err = ManifestIn(found.Dir)
	}
	found.Linked = !slices.Contains(splitPath(found.Dir), modules)
	return found
}

// brings returns the plugin's dependencies that are plugins too: those that its
// rows load, and those that ask for the Harness.
func (item *Item) brings(profile *Item) (items []*Item) {
	if item.err != nil {
		return nil
	}
	manifest, loaded := item.Manifest, map[string]bool{}
	for _, row := range loader.RowsIn(item.Dir, manifest.BundlePatches()...) {
		loaded[npm.PackageOf(row.Name)] = true
	}
	for _, name := range slices.Concat(keys(manifest, npm.Dependencies), keys(manifest, npm.OptionalDependencies)) {
		if strings.HasPrefix(name, npm.Scope) {
			continue
		}
		dependency := profile.plugin(item.Dir, name)
		if loaded[name] && manifest.Asks(npm.Dependencies, name) || dependency.err == nil && (loaded[name] || asksForHarness(dependency.Manifest)) {
			dependency.Brought, items = true, append(items, dependency)
		}
	}
	return items
}

func asksForHarness(manifest *npm.Manifest) bool {
	return slices.ContainsFunc(manifest.Requests, func(r npm.Request) bool { return r.Section != npm.DevDependencies })
}

// installedRelease returns the version of the dsh program on PATH, which is not run. Without one, it is that
// of the Harness which last linked itself in beside the profiles; later releases leave those links as they are.
func installedRelease(profile string) string {
	folders := []string{filepath.Dir(profile), profile}
	if program, err := exec.LookPath("dsh"); err == nil {
		if program, err = filepath.EvalSymlinks(program); err == nil {
			// A wheel's launcher lies in bin or Scripts, and the program itself inside the package.
			for _, site := range []string{"../lib/python*/*-packages", "../Lib/site-packages", "../site-packages", "../.."} {
				found, _ := filepath.Glob(filepath.Join(filepath.Dir(program), site, wheel+"*.dist-info"))
				if len(found) == 1 && !strings.Contains(program, modules) {
					return pinfiles.ReleaseOfWheel(strings.TrimSuffix(strings.TrimPrefix(filepath.Base(found[0]), wheel), ".dist-info"))
				}
			}
			folders = slices.Insert(folders, 0, filepath.Dir(program))
		}
	}
	for _, folder := range folders {
		if at := loader.LookUp(folder, npm.CLI); at != "" {
			if manifest, err := ManifestIn(at); err == nil && npm.IsVersion(manifest.Doc.Get("version").Str()) {
				return manifest.Doc.Get("version").Str()
			}
		}
	}
	return ""
}

// ManifestIn reads the package.json of the folder at an absolute path.
func ManifestIn(folder string) (*npm.Manifest, error) {
	dir, err := confined.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return npm.ReadManifest(dir, npm.ManifestFile)
}

func keys(manifest *npm.Manifest, section string) []string {
	return lists.Map(manifest.Doc.Get(section).Members(), func(row *jsondoc.Value) string { return row.Key })
}

func splitPath(name string) []string { return strings.Split(filepath.ToSlash(name), "/") }

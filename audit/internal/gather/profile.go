package gather

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/npm"
)

// PatchFile holds the user's patches, in a profile and in DSH's home.
const PatchFile = "cordis.patch.yml"

const (
	// rootFile is emptied at each boot, so what it holds never runs.
	rootFile = "cordis.yml"
	modules  = "node_modules"
)

// A Profile is a folder from which the Harness composes its rows: first those
// of each bundle, then the profile's own patches, then those of the home.
type Profile struct {
	// Bundles are the entries of "dsh.profile.bundles", in order.
	Bundles []*jsondoc.Value
	// Installed is the version of the Harness that runs it, or "".
	Installed string
}

// IsProfile reports whether the folder at an absolute path is a profile.
func IsProfile(folder string) bool {
	manifest, err := manifestIn(folder)
	return err == nil && manifest.Doc.Get("dsh", "profile") != nil ||
		// One that was written by hand need not list any bundle.
		err == nil && homeOf(folder) != "" && exists(filepath.Join(folder, PatchFile)) && manifest.Doc.Get("dsh") == nil
}

// readProfile returns a profile's plugins, then the profile itself, then its home.
func readProfile(own *Item) (items []*Item) {
	manifest, err := manifestIn(own.at)
	if own.err = err; err != nil {
		return []*Item{own}
	}
	profile := &Profile{Bundles: manifest.Doc.Get("dsh", "profile", "bundles").Elements(), Installed: installedRelease(own.at)}
	own.Kind, own.Profile = ProfileItself, profile

	var names []string
	for _, bundle := range profile.Bundles {
		if !npm.IsDSH(bundle.Str()) || manifest.Asks(npm.Dependencies, bundle.Str()) { // the others come with the Harness
			names = append(names, bundle.Str())
		}
	}
	seen := map[string]bool{own.at: true}
	add := func(item *Item) {
		if !seen[item.at] {
			seen[item.at], items = true, append(items, item)
		}
	}
	for _, name := range slices.Concat(names, keys(manifest, npm.Dependencies)) {
		add(own.plugin(own.at, name))
	}
	for _, name := range slices.Concat(keys(manifest, npm.OptionalDependencies), keys(manifest, npm.DevDependencies)) {
		if item := own.plugin(own.at, name); item.err == nil {
			add(item)
		}
	}
	for i := 0; i < len(items); i++ {
		for _, brought := range items[i].brings(own) {
			add(brought)
		}
	}
	items = append(items, own)
	if home := homeOf(own.at); home != "" && exists(filepath.Join(home, PatchFile)) {
		items = append(items, &Item{Kind: Home, Name: "DSH's home", Path: path.Join(own.Path, "../.."), Profile: profile, at: home})
	}
	return items
}

// plugin returns the package that Node finds under a name from a folder.
func (item *Item) plugin(from, name string) *Item {
	found := &Item{Kind: Plugin, Name: name, Profile: item.Profile, Path: path.Join(item.Path, modules, name), at: name}
	if name == "" || !fs.ValidPath(name) || npm.PackageOf(name) != name || strings.Contains(name, `\`) {
		found.Path, found.err = item.Path, errors.New("the profile lists something that is not the name of a package")
		return found
	}
	at := lookUp(from, name)
	if at == "" {
		found.err = errors.New("the profile lists it, and it is not installed; install the profile's packages")
		return found
	}
	if inside, err := filepath.Rel(item.at, at); err == nil {
		found.Path = path.Join(item.Path, filepath.ToSlash(inside))
	}
	found.at, found.err = filepath.EvalSymlinks(at)
	found.linked = !slices.Contains(splitPath(found.at), modules)
	return found
}

// brings returns the plugin's dependencies that are plugins too: those that its
// rows load, and those that ask for the Harness.
func (item *Item) brings(profile *Item) (items []*Item) {
	if item.err != nil {
		return nil
	}
	dir, err := confined.Open(item.at)
	if err != nil {
		return nil // opening the item says so
	}
	defer dir.Close()
	manifest, err := npm.ReadManifest(dir, npm.ManifestFile)
	if err != nil {
		return nil
	}
	loaded := map[string]bool{}
	for _, name := range manifest.BundlePatches() {
		text, _ := dir.ReadText(name)
		if patches, err := project.ReadPatches(name, text); err == nil {
			for _, row := range patches.Rows {
				loaded[npm.PackageOf(row.Name)] = true
			}
		}
	}
	for _, name := range slices.Concat(keys(manifest, npm.Dependencies), keys(manifest, npm.OptionalDependencies)) {
		if strings.HasPrefix(name, npm.Scope) {
			continue
		}
		dependency := profile.plugin(item.at, name)
		if loaded[name] && manifest.Asks(npm.Dependencies, name) || dependency.err == nil && (loaded[name] || asksForHarness(dependency.at)) {
			dependency.Brought, items = true, append(items, dependency)
		}
	}
	return items
}

func asksForHarness(folder string) bool {
	manifest, err := manifestIn(folder)
	return err == nil && slices.ContainsFunc(manifest.Requests, func(r npm.Request) bool { return r.Section != npm.DevDependencies })
}

// installedRelease returns the version of the Harness that a profile was last
// started with, which links itself in beside the profiles. For one that never
// was, it is that of the dsh program on PATH, which is not run.
func installedRelease(profile string) string {
	folders := []string{lookUp(filepath.Dir(profile), npm.CLI), lookUp(profile, npm.CLI)}
	if program, err := exec.LookPath("dsh"); err == nil {
		if resolved, err := filepath.EvalSymlinks(program); err == nil {
			folders = append(folders, lookUp(filepath.Dir(resolved), npm.CLI))
		}
	}
	for _, folder := range slices.DeleteFunc(folders, func(folder string) bool { return folder == "" }) {
		if manifest, err := manifestIn(folder); err == nil && npm.IsVersion(manifest.Doc.Get("version").Str()) {
			return manifest.Doc.Get("version").Str()
		}
	}
	return ""
}

// lookUp returns the folder of a package in the nearest node_modules that has it, or "".
func lookUp(from, name string) string {
	for ; ; from = filepath.Dir(from) {
		if at := filepath.Join(from, modules, filepath.FromSlash(name)); exists(filepath.Join(at, npm.ManifestFile)) {
			return at
		}
		if from == filepath.Dir(from) {
			return ""
		}
	}
}

// homeOf returns the home of the Harness that holds a profile, or "" if it lies elsewhere.
func homeOf(profile string) string {
	if parent := filepath.Dir(profile); filepath.Base(parent) == "profiles" {
		return filepath.Dir(parent)
	}
	return ""
}

func manifestIn(folder string) (*npm.Manifest, error) {
	dir, err := confined.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return npm.ReadManifest(dir, npm.ManifestFile)
}

func keys(manifest *npm.Manifest, section string) (names []string) {
	for _, row := range manifest.Doc.Get(section).Members() {
		names = append(names, row.Key)
	}
	return names
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func splitPath(name string) []string { return strings.Split(filepath.ToSlash(name), "/") }

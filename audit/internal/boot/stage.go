package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/audit/internal/gather"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

const (
	modules    = "node_modules"
	baseBundle = npm.CLI + "-base"
)

// apps gives the bundle that each of the Harness's own profiles adds to [baseBundle].
var apps = map[string]string{"web": npm.CLI + "-web-app", "headless": npm.CLI + "-headless", "sdk": npm.CLI + "-sdk-app", "acp": npm.CLI + "-acp-app"}

// A subject is a plugin, a profile or a home, as it lies in the scratch home. It gets one row of the report.
type subject struct {
	about report.Project
	// dir is where its files are, with links resolved, and rows are those that its patches add.
	dir  string
	rows []*project.CordisRow
	// mustRun marks a plugin with code that was given by itself: if no row runs it, nothing was checked.
	mustRun bool
	// findings name files from dir.
	findings []diag.Finding
}

// A layer is a part of a profile that a boot can do without: a bundle, or else a file or folder.
type layer struct {
	owner        *subject
	bundle, file string
}

// A profile is a folder in a scratch home.
type profile struct {
	dir      string
	manifest *jsondoc.Value
	// bundles is the whole list. The Harness's base and app are in it, and are not layers.
	bundles []string
	layers  []layer
	// own is the profile itself, which answers for what no plugin does.
	own      *subject
	subjects []*subject
}

// newProfile returns a profile with no plugin, as the Harness makes it for an app. Nothing is written yet.
func (b *booter) newProfile(name, app string) *profile {
	return &profile{
		dir: filepath.Join(b.home.Dir, "profiles", name), manifest: jsondoc.From(map[string]any{"private": true}),
		bundles: strings.Fields(baseBundle + " " + apps[app]), own: &subject{about: report.Project{Name: name, Kind: gather.ProfileItself}},
	}
}

// stage copies the profile among the items into the scratch home, or makes one, and adds the other plugins.
// One that cannot be added is skipped, unless that leaves nothing to boot.
func (b *booter) stage(ctx context.Context, items []*gather.Item) (*profile, error) {
	name := cmp.Or(b.Profile, "web")
	given := slices.DeleteFunc(slices.Clone(items), func(item *gather.Item) bool { return item.Kind != gather.ProfileItself })
	switch {
	case len(given) > 1, len(given) == 1 && b.Profile != "":
		return nil, errors.New("only one profile can be booted at a time")
	case len(given) == 1:
		name = given[0].Name
	case apps[name] == "":
		return nil, fmt.Errorf("the Harness has no profile %q; choose acp, headless, sdk or web, or give the path of your own", name)
	}
	p := b.newProfile(name, name)
	err := os.MkdirAll(p.dir, 0o700)
	if err == nil && len(given) == 1 {
		err = p.copyFrom(given[0])
	}
	if err != nil {
		return nil, err
	}
	var skipped []error
	for _, item := range items {
		s := &subject{about: report.Project{Name: item.Name, Path: item.Path, Kind: item.Kind}}
		switch {
		case item.Kind == gather.ProfileItself:
			s = p.own
		case item.Kind == gather.Home:
			s.dir, err = b.home.Dir, copyFile(filepath.Join(item.Dir, loader.PatchFile), filepath.Join(b.home.Dir, loader.PatchFile))
		case item.Profile == nil:
			if err := p.add(ctx, s, item); err != nil {
				s.about.Verdict, s.about.Cause, s.mustRun = report.CouldNotTell, report.Reason(err), false
				p.subjects, skipped = append(p.subjects, s), append(skipped, fmt.Errorf("%s: %w", item.Path, err))
				continue
			}
		default:
			s.dir, _ = filepath.EvalSymlinks(filepath.Join(p.dir, modules, item.Name)) // the boot says what is missing
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", item.Path, err)
		}
		p.readRows(s)
		// A plugin that was given takes the place of the profile's own of that name.
		p.subjects = append(slices.DeleteFunc(p.subjects, func(old *subject) bool { return s.dir != "" && old.dir == s.dir }), s)
	}
	if len(skipped) == len(items) {
		return nil, errors.Join(skipped...)
	}
	// The user's patches come first, so that a search for the layer at fault tries each plugin with its config.
	p.layers = append(p.layers, layer{owner: p.own, file: filepath.Join(p.dir, modules, npm.Scope)})
	for _, s := range p.subjects {
		if !s.isPlugin() {
			p.layers = append(p.layers, layer{owner: s, file: filepath.Join(s.dir, loader.PatchFile)})
		}
	}
	p.layers = slices.DeleteFunc(p.layers, func(l layer) bool { _, err := os.Stat(l.file); return err != nil })
	for _, bundle := range p.bundles {
		if bundle != baseBundle && bundle != apps[p.app()] {
			p.layers = append(p.layers, layer{owner: cmp.Or(p.named(bundle), p.own), bundle: bundle})
		}
	}
	return p, nil
}

// app returns the name of the Harness's own profile that this one builds on, or "".
func (p *profile) app() string {
	return lists.Find([]string{"headless", "web", "sdk", "acp"}, func(name string) bool { return slices.Contains(p.bundles, apps[name]) })
}

func (p *profile) named(name string) *subject {
	return lists.Find(p.subjects, func(s *subject) bool { return s.isPlugin() && s.about.Verdict == "" && s.about.Name == name })
}

func (s *subject) isPlugin() bool {
	return s.about.Kind != gather.ProfileItself && s.about.Kind != gather.Home
}

// copyFrom makes p a copy of a user's profile.
func (p *profile) copyFrom(item *gather.Item) error {
	p.own.about.Path, p.own.dir, p.bundles = item.Path, p.dir, lists.Map(item.Profile.Bundles, (*jsondoc.Value).Str)
	manifest, err := gather.ManifestIn(item.Dir)
	if err != nil {
		return err
	}
	p.manifest = manifest.Doc
	return copyTree(item.Dir, p.dir, ".git")
}

// add installs a plugin's folder or tarball as the Harness would: with its dependencies, and
// without the copies of the Harness's packages that it is developed against.
func (p *profile) add(ctx context.Context, s *subject, item *gather.Item) error {
	from, err := item.Open(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	manifest, err := npm.ReadManifest(from, npm.ManifestFile)
	if err != nil {
		return err
	}
	if s.about.Name = manifest.Name(); !npm.IsName(s.about.Name) || manifest.Doc.Get("dsh", "bundle") == nil {
		return errors.New("not a plugin that the Harness would load: its package.json needs a name and dsh.bundle.patch")
	}
	s.dir, s.mustRun = filepath.Join(p.dir, modules, s.about.Name), manifest.Doc.Get("main") != nil || manifest.Doc.Get("exports") != nil
	if err = os.RemoveAll(s.dir); item.Kind == gather.Tarball {
		err = cmp.Or(err, os.CopyFS(s.dir, from.FS()))
	} else {
		err = cmp.Or(err, copyTree(item.Dir, s.dir, ".git", modules))
	}
	if err = cmp.Or(err, p.addDependencies(ctx, s.dir, manifest, item.Dir)); err != nil {
		return err
	}
	if !slices.Contains(p.bundles, s.about.Name) {
		p.bundles = append(p.bundles, s.about.Name)
	}
	p.section(npm.Dependencies).Set(s.about.Name, cmp.Or(manifest.Doc.Get("version").Str(), "*"))
	return nil
}

// addDependencies gives the plugin in dir those that are installed for its folder, or else installs them.
func (p *profile) addDependencies(ctx context.Context, dir string, manifest *npm.Manifest, from string) error {
	required, optional := manifest.Doc.Get(npm.Dependencies), manifest.Doc.Get(npm.OptionalDependencies)
	if slices.ContainsFunc(required.Members(), func(row *jsondoc.Value) bool { return loader.LookUp(from, row.Key) == "" }) {
		from = filepath.Join(p.dir, ".dependencies", manifest.Name())
		if err := npmInstall(ctx, from, map[string]any{npm.Dependencies: required, npm.OptionalDependencies: cmp.Or(optional, jsondoc.From(map[string]any{}))}); err != nil {
			return fmt.Errorf("its dependencies are not installed, and npm could not install them: %w", err)
		}
	}
	for _, row := range slices.Concat(required.Members(), optional.Members()) {
		var err error
		switch found, link := loader.LookUp(from, row.Key), filepath.Join(dir, modules, row.Key); {
		case found == "" || !npm.IsName(row.Key):
		case loader.LookUp(p.dir, row.Key) == "" && strings.HasPrefix(row.Key, npm.Scope):
			// The Harness has pnpm hoist dependencies, and a copy at the top wins over its own package.
			err = copyTree(found, filepath.Join(p.dir, modules, row.Key), modules)
		default: // At the top too, where a row of the plugin's may name it.
			err = errors.Join(symlink(found, link), symlink(found, filepath.Join(p.dir, modules, row.Key)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readRows takes the version and the rows from a subject's files. What it cannot read, the boot reports.
func (p *profile) readRows(s *subject) {
	patches := []string{loader.PatchFile}
	if manifest, err := gather.ManifestIn(s.dir); err == nil && s.isPlugin() {
		s.about.Version, patches = manifest.Doc.Get("version").Str(), manifest.BundlePatches()
	}
	for _, row := range loader.RowsIn(s.dir, patches...) {
		// A row that the user adds is the plugin's that it loads, though its place is not in that plugin.
		if plugin := p.named(npm.PackageOf(row.Name)); !row.Patch && !s.isPlugin() && plugin != nil {
			row.At, plugin.rows = report.Site{}, append(plugin.rows, row)
		} else if !row.Patch {
			s.rows = append(s.rows, row)
		}
	}
}

// keepOnly writes the profile with those of its layers, and without the others.
func (p *profile) keepOnly(layers []layer) error {
	bundles := slices.Clone(p.bundles)
	for _, l := range p.layers {
		from, to := l.file+".off", l.file
		if !slices.Contains(layers, l) {
			from, to, bundles = to, from, slices.DeleteFunc(bundles, func(name string) bool { return name == l.bundle })
		}
		if l.file != "" {
			_ = os.Rename(from, to) // it may be so already
		}
	}
	p.section("dsh", "profile").Set("bundles", bundles)
	return writeJSON(filepath.Join(p.dir, npm.ManifestFile), p.manifest)
}

// section returns an object of the profile's manifest, which it adds if there is none.
func (p *profile) section(keys ...string) *jsondoc.Value {
	at := p.manifest
	for _, key := range keys {
		if !at.Get(key).Is(jsondoc.Object) {
			at.Set(key, map[string]any{})
		}
		at = at.Get(key)
	}
	return at
}

// copyTree copies a folder, but for the files and folders with some names. Nothing that a boot
// writes may reach the original. So a link to something in the folder leads into the copy, and a
// link that stands for a file at the top, for node_modules or for a scope in it is followed.
func copyTree(from, to string, except ...string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		source, copied := filepath.Join(from, name), filepath.Join(to, name)
		switch info, _ := os.Stat(source); {
		case entry.IsDir() && (slices.Contains(except, entry.Name()) || source == to):
			return fs.SkipDir
		case info == nil || slices.Contains(except, entry.Name()):
		case entry.Type().IsRegular(), info.Mode().IsRegular() && name == entry.Name():
			return copyFile(source, copied)
		case entry.Type() == fs.ModeSymlink:
			target, err := filepath.EvalSymlinks(source)
			if inside, _ := filepath.Rel(from, target); filepath.IsLocal(inside) {
				target, err = filepath.Rel(filepath.Dir(source), target)
			} else if isScope, _ := path.Match(modules+"/@*", name); isScope || name == modules {
				return copyTree(target, copied)
			}
			return cmp.Or(err, symlink(target, copied))
		}
		return nil
	})
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeFile(to, data)
}

// writeFile makes the file executable, as a plugin may ship a program.
func writeFile(name string, data []byte) error {
	return cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o700))
}

func writeJSON(name string, value any) error {
	data, err := json.Marshal(value)
	return cmp.Or(err, writeFile(name, data))
}

// symlink makes a link, unless its name is taken.
func symlink(target, name string) error {
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), os.Symlink(target, name)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

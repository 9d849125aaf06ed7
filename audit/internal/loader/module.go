package loader

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

// A module is what a row loads on one side.
type module struct {
	// pkg is nil for the Harness's own. The steps are those of its file's Startup, if that was read.
	pkg   *Package
	steps []project.Root
	// waits are the services that it waits for. Among those that it provides, "" stands for any that no one else does.
	waits    []need
	provides []string
}

type need struct {
	Location
	service string
}

// load resolves a row's module on its side, and fails the row if that cannot be imported.
func (b *boot) load(r *row) {
	name, subpath := npm.SplitSpecifier(r.Name)
	own, _ := b.to.Package(name)
	if r.side == browserSide {
		subpath = "." + resolve.ClientSubpath
	}
	missing := func(format string, args ...any) {
		b.fail(r, r.in, diag.Findingf(codeModuleMissing, r.At, format, args...).Fixf("install or build what the row names, or disable the row"))
	}
	switch specifier := name + subpath[1:]; {
	case strings.HasPrefix(r.Name, "."):
		base, dir := b.Own, "."
		if r.in != nil && b.has("anchorInsertedPluginNames") {
			base, dir = r.in, path.Dir(r.At.File)
		}
		if !b.loadFile(r, base, path.Join(dir, r.Name)) {
			missing("%s looks for %s in %s, and it is not there", b.to.Name, r.Name, base.Name)
		}
	case b.plugin(name) != nil:
		p := b.plugin(name)
		if refusal := b.refusal(p); refusal != nil && r.enabled() != project.No {
			r.fault = b.add(p, refusal[0], report.LeftOut) // the gate disables the row, which is no failure of it
		}
		if !b.loadFile(r, p, harness.Targets(p.Manifest.Doc, subpath)...) {
			missing("%s has no file for %s", name, specifier)
		}
		b.checkCopy(r, p, own)
	case r.Group:
	case strings.ContainsAny(r.Name, `:#`) || filepath.IsAbs(r.Name) || strings.HasSuffix(name, "-include") || own == nil && b.finds(b.Own, name):
		r.provides = []string{""}
	case b.to.Entry(specifier).Absent() && r.in != nil:
		missing("the row loads %s, which is not installed, and which %s does not have", specifier, b.to.Name)
	default:
		r.provides = b.to.Provides(specifier, "*")
		if own != nil && slices.Contains(own.Peers, npm.Cordis+"-plugin-loader") && b.to.Mark(name, `loader\.create\(`) != nil {
			for _, peer := range own.Peers { // it may add a row for any of them
				r.provides = append(r.provides, b.to.Provides(peer+subpath[1:], "*")...)
			}
		}
		for _, service := range b.to.Injects(specifier) {
			r.waits = append(r.waits, need{Location{r.in, r.At}, service})
		}
		b.checkConfig(r)
	}
}

// loadFile loads the first of some files of a package that is there, and reports whether one is.
func (b *boot) loadFile(r *row, p *Package, targets ...string) bool {
	var names []string
	for _, target := range slices.DeleteFunc(targets, ts.IsDeclarations) {
		names = append(names, target, target+".js", target+"/index.js")
		if _, inOutput, ok := strings.Cut(strings.TrimSuffix(target, path.Ext(target)), "/"); ok && p.Source != nil {
			names = append(names, ts.Candidates(path.Join("src", inOutput))...)
		}
	}
	r.pkg, b.Enabled[p] = p, b.Enabled[p] || r.enabled() != project.No
	i := slices.IndexFunc(names, func(name string) bool { return p.Files[name] != nil })
	if i < 0 {
		if r.provides = []string{""}; p.Source != nil {
			b.doubtf("the module of the row '%s' was not read", r.ID)
		}
		return slices.ContainsFunc(names, p.has)
	}
	r.steps, r.provides = p.Files[names[i]].Startup, p.Supplies.Services()
	for _, step := range r.steps {
		if step.Op == project.Inject {
			r.waits = append(r.waits, need{Location{p, step.At}, step.Name})
		}
	}
	b.link(r, p.Files[names[i]], map[*project.File]bool{})
	return true
}

func (p *Package) has(name string) bool {
	_, err := os.Stat(filepath.Join(p.Dir, filepath.FromSlash(name)))
	return err == nil || p.Source != nil
}

// link resolves the static imports of a file of a row's module, and of those that it reaches.
func (b *boot) link(r *row, file *project.File, seen map[*project.File]bool) {
	if file == nil || seen[file] {
		return
	}
	seen[file] = true
	for _, imp := range file.Static {
		missing := func(line int, format string, args ...any) {
			b.fail(r, r.pkg, diag.Findingf(codeModuleMissing, textfile.Place{File: file.Name, Line: line}, format, args...).
				Fixf("install or update what it imports, or disable the row '%s'", r.ID))
		}
		specifier, _, _ := strings.Cut(imp.From, "?")
		name, target := npm.PackageOf(specifier), path.Join(path.Dir(file.Name), specifier)
		switch own, _ := b.to.Package(name); {
		case strings.HasPrefix(specifier, "."):
			if b.link(r, r.pkg.Files[target], seen); !r.pkg.has(target) && !ts.IsTypeScript(file.Name) {
				missing(imp.Line, "%s is not there", specifier)
			}
		case npm.IsDSH(name) && !r.pkg.Linked && b.isInstalled(r.pkg, name):
			for _, binding := range append([]ts.Binding{{Line: imp.Line}}, imp.Names...) {
				b.copied[Location{r.pkg, textfile.Place{File: file.Name, Line: binding.Line}.Locate()}] = true
			}
		case ts.IsTypeScript(file.Name), strings.ContainsAny(specifier, ":#"), isBuiltin(name), name == r.pkg.Name, b.isInstalled(r.pkg, name):
		case r.pkg.Linked && (!b.has("routeLinked") || !r.pkg.Manifest.Asks(npm.PeerDependencies, name)):
			missing(imp.Line, "%s is not installed in the plugin's own folder, and %s does not give it to a linked plugin", name, b.to.Name)
		case own == nil && !b.finds(r.pkg, name) || own != nil && b.to.Entry(specifier).Absent():
			missing(imp.Line, "%s is not installed, and %s does not have it", specifier, b.to.Name)
		case own != nil:
			for _, binding := range imp.Names {
				if r.provides = append(r.provides, b.to.Provides(specifier, binding.Name)...); binding.Name != "*" && b.to.Export(specifier, binding.Name).Absent() {
					missing(binding.Line, "%s does not export %s in %s", specifier, binding.Name, b.to.Name)
				}
			}
		}
	}
}

// isInstalled reports whether Node finds a package from another. The links that a release leaves beside the profiles do not count.
func (b *boot) isInstalled(from *Package, name string) bool {
	if from.Source != nil {
		return !strings.HasPrefix(name, npm.Scope)
	}
	at := LookUp(from.Dir, name)
	return at != "" && !strings.HasPrefix(at, filepath.Join(filepath.Dir(b.Own.Dir), "node_modules")+string(filepath.Separator))
}

// finds reports whether a third party's package is installed, or is one that the Harness may bring with it.
func (b *boot) finds(from *Package, name string) bool {
	if b.isInstalled(from, name) {
		return true
	}
	lockfile, _ := b.to.Commit.ReadText("pnpm-lock.yaml")
	packages, doubt := b.to.Packages()
	return doubt != "" || regexp.MustCompile(`\n  '?`+regexp.QuoteMeta(name)+`@`).Match(lockfile) || slices.ContainsFunc(packages, func(p *harness.Package) bool {
		manifest, err := b.to.Manifest(p)
		return err == nil && manifest.Asks(npm.Dependencies, name)
	})
}

// LookUp returns the folder of a package in the nearest node_modules that has it, or "".
func LookUp(from, name string) string {
	for ; ; from = filepath.Dir(from) {
		if at := (&Package{Dir: filepath.Join(from, "node_modules", filepath.FromSlash(name))}); at.has(npm.ManifestFile) {
			return at.Dir
		}
		if from == filepath.Dir(from) {
			return ""
		}
	}
}

// isBuiltin reports whether Node has a module of that name without the prefix "node:".
func isBuiltin(name string) bool {
	const names = " assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events fs " +
		"http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder " +
		"sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib "
	return strings.Contains(names, " "+name+" ")
}

// checkCopy finds a row of the Harness that loads the profile's copy of its package. One of the
// same version does no harm, unless other packages must share it.
func (b *boot) checkCopy(r *row, p *Package, own *harness.Package) {
	if own == nil || r.in != nil || r.enabled() == project.No {
		return
	}
	if version := p.Manifest.Doc.Get("version").Str(); version != own.Version || IsPeer(b.to, own) {
		b.add(p, diag.Findingf(codeHostCopy, p.Manifest.Doc.PlaceOf("version"), "the Harness's row '%s' loads this copy of %s %s, and the rest of %s uses its own", r.ID, own.Name, version, b.to.Name).
			Fixf("remove the copy from the profile; a plugin that brings it must list it under \"peerDependencies\""), report.LosesFeature)
	}
}

// checkConfig holds the configs of a row that loads a package of the Harness to its schema.
func (b *boot) checkConfig(r *row) {
	for i, e := range r.configs {
		if e.in == nil || r.side == browserSide {
			continue
		}
		schema, _ := b.to.ConfigOf(r.Name)
		for _, m := range Misfits(*cmp.Or(e.Config, &project.SettingEntry{At: e.At, Setting: &project.Setting{Kind: project.NullSetting}}), &schema, nil) {
			if b.Unused[Location{e.in, m.At}] = i < len(r.configs)-1 || r.enabled() == project.No; !b.Unused[Location{e.in, m.At}] {
				b.fail(r, e.in, diag.Findingf(CodeConfigRejected, m.At, "%s rejects %s in %s, so the row fails to load", r.Name, m.Path, b.to.Name).Fixf("give it %s", resolve.Clip(Describe(m.Now))))
			}
		}
	}
}

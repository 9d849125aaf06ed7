package loader

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

const (
	hostSide, browserSide = ledger.Host, ledger.Client
	// browserModules is the package that serves the browser halves of the rows.
	browserModules = npm.CLI + "-client-modules"
)

// A tree is the rows of one side while they start.
type tree struct {
	*boot
	rows      []*row
	context   harness.Table
	providers map[string][]*harness.Package
	// provided holds the services of the rows that have started.
	provided map[string]bool
	traced   map[*row]bool
}

// start starts the rows of one side, and gives each that does not start a fault. The Harness's bundles alone are own.
func (b *boot) start(side string, own *boot) {
	alone, t := own.newTree(side), b.newTree(side)
	for _, r := range alone.run() {
		if wanted := alone.missing(r); r.enabled() == project.Yes && !slices.ContainsFunc(alone.rows, func(other *row) bool { return slices.Contains(other.provides, wanted.service) }) {
			t.provided[wanted.service] = true
			b.doubtf("it is not seen what provides '%s' to the row '%s' of %s", wanted.service, r.ID, b.to.Name)
		}
	}
	for _, r := range t.run() {
		t.blame(r)
	}
}

// newTree loads the rows of a side. The browser has one for each row that names a package with a browser half.
func (b *boot) newTree(side string) *tree {
	t := &tree{boot: b, context: b.to.Services(side), providers: b.to.Providers(side), provided: map[string]bool{}, traced: map[*row]bool{}}
	for _, r := range b.rows {
		if side == browserSide {
			own, _ := b.to.Package(r.Name)
			if p := b.plugin(r.Name); r.fault != nil || (own == nil || own.Name != r.Name || !own.Browser) && (p == nil || p.Manifest.Doc.Get("dsh", "client", "platform").Str() != "web") {
				continue
			}
			r = &row{entry: r.entry, group: r.group, switched: r.switched}
		} else {
			b.Unused[Location{r.in, r.NameAt}] = r.enabled() == project.No
			for _, service := range r.injected.Inject {
				b.Unused[Location{r.injected.in, service.At}] = r.enabled() == project.No
				r.waits = append(r.waits, need{Location{r.injected.in, service.At}, service.Name})
			}
		}
		r.side, t.rows = side, append(t.rows, r)
		b.load(r)
	}
	for service, providers := range b.to.Providers("") {
		t.provided[service] = slices.ContainsFunc(providers, IsLauncher)
	}
	for _, p := range b.Plugins {
		if _, loaded := b.Enabled[p]; p.Brought && !loaded { // the plugin that brought it may run it
			t.provide(p.Supplies.Services())
			b.Enabled[p] = true
		}
	}
	return t
}

func (t *tree) provide(services []string) {
	for _, service := range services {
		t.provided[service] = true
	}
}

// run starts each row whose services are there, until no more can start. It returns those that still wait.
func (t *tree) run() (waiting []*row) {
	waiting = slices.DeleteFunc(slices.Clone(t.rows), func(r *row) bool { return r.fault != nil || r.enabled() == project.No })
	for before := -1; before != len(waiting); {
		before, waiting = len(waiting), slices.DeleteFunc(waiting, func(r *row) bool {
			if t.missing(r) != nil {
				return false
			}
			for _, step := range r.steps {
				if f, throws := t.throws[Location{r.pkg, step.At}]; throws && t.Averts(r.pkg, f) == "" && !slices.ContainsFunc(r.waits, func(n need) bool { return n.service == step.Name }) {
					t.fail(r, r.pkg, f)
				}
			}
			if r.started = r.fault == nil; r.started {
				t.provide(r.provides)
			}
			return true
		})
	}
	return waiting
}

// missing returns the first service that a row waits for and that is known not to be there, or nil.
func (t *tree) missing(r *row) *need {
	if i := slices.IndexFunc(r.waits, func(n need) bool { return !t.provided[n.service] && !t.mayAppear(n.service) }); i >= 0 {
		return &r.waits[i]
	}
	return nil
}

// mayAppear reports whether a service may be there though no row is seen to provide it.
func (t *tree) mayAppear(service string) bool {
	// With no provider in the source, its name may be computed, or come from a constant.
	return t.providers[service] == nil && (t.provided[""] || strings.Contains(service, ".") ||
		!t.context.Get(service).Absent() && t.to.Mark("", `const [A-Z_]+ = ["']`+regexp.QuoteMeta(service)+`["']`) != nil)
}

// IsLauncher reports whether a package runs before any row does, so that every row has its services.
func IsLauncher(p *harness.Package) bool {
	return slices.ContainsFunc([]string{"apps/", "packages/boot/", "packages/client/web/", "vendor/cordis/", "vendor/loader/"}, func(dir string) bool { return strings.HasPrefix(p.Dir+"/", dir) })
}

// ConnectionRow is the id of the row whose service takes the RPC channels of plugins.
const ConnectionRow = "connection"

// ChannelsThrow reports whether connection.rpc.handle throws, whatever its caller injects. It reads webServer
// as the connection's own plugin, so that plugin, its row or one of the given patches of that row must inject it.
func ChannelsThrow(to *resolve.Release, patches ...*project.CordisRow) bool {
	const connection, service = npm.CLI + "-client-connection", "webServer"
	adds := func(row *project.CordisRow) bool {
		return slices.ContainsFunc(row.Inject, func(root project.Root) bool { return root.Name == service })
	}
	rows, injects := lists.Map(BundlesOf(to).Rows[ConnectionRow], func(row Row) *project.CordisRow { return row.CordisRow }), to.Injects(connection)
	return injects != nil && !slices.Contains(injects, service) && !slices.ContainsFunc(append(rows, patches...), adds) &&
		to.Mark(connection, `owner\.effect\(\s*\(\) => owner\.`+service) != nil
}

// blame gives a row that waits its fault. A row of the Harness takes that of the row which it waits for.
func (t *tree) blame(r *row) {
	if r.fault != nil || t.traced[r] {
		return
	}
	t.traced[r] = true
	wanted, why, fix := t.missing(r), "no row provides it", "install the plugin that provides it, or disable the row"
	at, provider := wanted.Location, t.providerOf(wanted.service)
	switch {
	case provider == nil && t.providers[wanted.service] != nil:
		why, fix = "no row loads "+t.providers[wanted.service][0].Name+", or another that provides it", "add such a row, or disable this one"
	case provider == nil:
	case provider.fault == nil && provider.disabler() != nil:
		why, fix = fmt.Sprintf("the row '%s', which provides it, is disabled", provider.ID), "enable that row, or disable those that wait for it too"
		if off := provider.disabler().switched; at.In == nil {
			at = Location{off.in, off.At}
		}
	default:
		why, fix = fmt.Sprintf("the row '%s', which provides it, does not start", provider.ID), "mend that row first"
		if t.blame(provider); at.In == nil && provider.fault != nil && r.enabled() == project.Yes {
			t.lose(r, provider.fault)
		}
	}
	t.fail(r, at.In, diag.Findingf(CodeRowWaits, at.Site, "the row '%s' waits for ever for the service '%s': %s", r.ID, wanted.service, why).Fixf("%s", fix))
}

// providerOf returns the row that is nearest to providing a service, or nil.
func (t *tree) providerOf(service string) (best *row) {
	for _, r := range t.rows {
		if slices.Contains(r.provides, service) && (best == nil || r.enabled() > best.enabled()) {
			best = r
		}
	}
	return best
}

// checkRegistrations finds the rows that register a command or a tool which an earlier row, or one of the Harness, has.
func (b *boot) checkRegistrations() {
	first := map[string]*row{}
	for _, r := range b.rows {
		if r.pkg == nil && r.started && r.enabled() == project.Yes {
			for _, name := range b.to.Registers(r.Name) {
				first[name] = r
			}
		}
	}
	for _, r := range b.rows {
		for _, step := range r.steps {
			switch other := first[step.Name]; {
			case step.Op != project.Literal || !r.started || r.fault != nil:
			case other == nil && r.enabled() == project.Yes:
				first[step.Name] = r
			case other != nil && other != r:
				b.fail(r, r.pkg, diag.Findingf(CodeNameTaken, step.At, "the row '%s' of %s registers the %s too, so the second to start throws", other.ID, b.nameOf(other.pkg), step.Name).
					Fixf("disable one of the two rows"))
			}
		}
	}
}

// checkVersions finds the plugins that run with no version, where a row of the Harness lists them all in each request to the model.
func (b *boot) checkVersions() {
	const inventory = npm.CLI + "-plugin-package-inventory"
	lister := lists.Find(b.rows, func(r *row) bool {
		return r.started && strings.HasPrefix(r.Name, inventory) && r.configs[len(r.configs)-1].in == nil
	})
	for _, r := range b.rows {
		if p := b.plugin(npm.PackageOf(r.Name)); lister != nil && p != nil && r.started && r.enabled() == project.Yes && p.Manifest.Doc.Get("version").Str() == "" &&
			b.to.Mark(inventory, `must declare non-empty name and version`) != nil {
			b.add(p, diag.Findingf(CodeVersionMissing, p.Manifest.Doc.PlaceOf("name"), "the package has no version, so the row '%s' of %s fails each request to DeepSeek's models", lister.ID, b.to.Name).
				Fixf("give it a version"), report.WillNotBoot)
		}
	}
}

// TypertLoader is the package that loads the Typert manifest of each package that a row names.
const TypertLoader = npm.CLI + "-typert-loader"

// checkManifests fails the row of that package, if it rejects a manifest.
func (b *boot) checkManifests() {
	typert := lists.Find(b.rows, func(r *row) bool { return r.started && r.Name == TypertLoader })
	for at, f := range b.throws {
		if typert != nil && f.Code == CodeCodecRejected && slices.ContainsFunc(b.rows, func(r *row) bool { return r.Name == at.In.Name && r.fault == nil && r.enabled() == project.Yes }) {
			b.lose(typert, b.add(at.In, f, report.LeftOut))
		}
	}
}

// Outcome returns what the faults come to.
func (r *Result) Outcome() report.Outcome {
	outcome := report.Boots
	for _, f := range r.Faults {
		outcome = max(outcome, map[report.Effect]report.Outcome{report.LeftOut: report.Degraded, report.WillNotBoot: report.Stops}[f.Effect])
	}
	return outcome
}

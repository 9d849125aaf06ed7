// Package rows holds the rules about the rows and patches of cordis files, alone and composed into a profile.
package rows

import (
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
)

// Rules returns the rules about one project's rows.
func Rules() []analysis.Rule {
	whole := []project.Op{analysis.WholeRow}
	return []analysis.Rule{
		{Name: "patch", Ops: []project.Op{project.Patch}, Run: rowRemoved},
		{Name: "guard", Ops: whole, Run: guardFails},
		{Name: "config", Ops: whole, Run: configRejected},
		{Name: "rowid", Ops: whole, Run: rowTaken},
		{Name: "inject", Ops: []project.Op{project.Service}, Run: notInjected},
		{Name: "channel", Ops: []project.Op{project.Call}, Run: channelThrows},
		{Name: "codec", Ops: []project.Op{project.Codec}, Run: codecRejected},
		{Name: "bundleid", Ops: []project.Op{project.Bundle}, Run: bundleID},
	}
}

func rowRemoved(pass *analysis.Pass, u analysis.Use) {
	old, now := loader.BundlesOf(pass.From).Rows, loader.BundlesOf(pass.To)
	if now.Rows[u.Name] != nil || old[u.Name] == nil && (u.File.Test || u.Optional) {
		return
	}
	if now.Doubt != "" {
		pass.Undecided(now.Doubt)
		return
	}
	f := diag.Findingf(loader.CodeRowRemoved, u.At, "no bundle of %s has the row '%s', so this patch is skipped", pass.To.Name, u.Name)
	if old[u.Name] == nil {
		f.Message += ", unless another plugin adds the row"
		pass.Report(analysis.Diagnostic{Finding: f.Fixf("remove the patch; to add a row, list it under \"insert\""), Effect: analysis.Advisory})
		return
	}
	f = f.Quoting(quoteRow(pass.From, "was", old[u.Name][0])).Fixf("remove the patch")
	added := slices.DeleteFunc(slices.Collect(maps.Keys(now.Rows)), func(id string) bool { return old[id] != nil })
	if names := advice.Likely(u.Name, added); len(names) > 0 {
		f = f.Fixf("the row was probably replaced by %s: patch that", diag.Some(names, 0))
	}
	pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Advisory, Held: true})
}

// quoteRow returns a row of r as a related place of a finding.
func quoteRow(r *resolve.Release, role string, row loader.Row) report.Related {
	return report.Related{Role: role, Commit: r.Commit.ID, Place: row.At.Place, Text: row.ID + ", which loads " + row.Name}
}

// A projectRow is a row or a patch of the project.
type projectRow struct {
	*project.CordisRow
	file *project.File
}

// withID returns the project's rows and patches with an id, in order of place.
func withID(pass *analysis.Pass, id string) []projectRow {
	type key struct{}
	return analysis.Cached(pass, key{}, func() map[string][]projectRow {
		byID := map[string][]projectRow{}
		for _, file := range pass.Project.Files {
			for _, row := range file.Rows {
				if row.ID != "" {
					byID[row.ID] = append(byID[row.ID], projectRow{row, file})
				}
			}
		}
		return byID
	})[id]
}

func guardFails(pass *analysis.Pass, u analysis.Use) {
	if !u.Row.Patch || u.Row.Name == "" || len(loadedBy(pass, u, pass.To)) > 0 {
		return
	}
	if others := loader.BundlesOf(pass.To).Rows[u.Row.ID]; len(others) > 0 {
		f := diag.Findingf(loader.CodeRowRemoved, u.At, "the row '%s' loads %s in %s, not %s, so this patch is skipped", u.Row.ID, others[0].Name, pass.To.Name, u.Row.Name).
			Quoting(quoteRow(pass.To, "now", others[0])).
			Fixf("correct the name or leave it out; to load another package, disable the row and insert one of your own")
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Advisory})
	}
}

// loadedBy returns the rows that a patch may change, the project's own first. For a row, it returns that row.
func loadedBy(pass *analysis.Pass, u analysis.Use, r *resolve.Release) (rows []*project.CordisRow) {
	row := u.Row
	if !row.Patch {
		return []*project.CordisRow{row}
	}
	for _, other := range withID(pass, row.ID) {
		if !other.Patch && !other.Apart && (!other.file.Test || u.File.Test) {
			rows = append(rows, other.CordisRow)
		}
	}
	for _, other := range loader.BundlesOf(r).Rows[row.ID] {
		rows = append(rows, other.CordisRow)
	}
	return slices.DeleteFunc(rows, func(other *project.CordisRow) bool { return row.Name != "" && other.Name != row.Name })
}

func rowTaken(pass *analysis.Pass, u analysis.Use) {
	row := u.Row
	if row.Patch || row.ID == "" {
		return
	}
	d := analysis.Diagnostic{Effect: analysis.Fails}
	inSameList := func(other projectRow) bool {
		return !other.Patch && other.At.File == row.At.File && other.Scope == row.Scope
	}
	if earlier := lists.Find(withID(pass, row.ID), inSameList); earlier.CordisRow != row {
		d.Finding = diag.Findingf(loader.CodeRowTaken, row.At, "the row on line %d has the id '%s' too", earlier.At.Line, row.ID)
	} else if other, always := takenByBundle(pass, u); other != nil {
		d.Finding = diag.Findingf(loader.CodeRowTaken, row.At, "%s has a row '%s' too in %s", other.Bundle, row.ID, pass.To.Name).Quoting(quoteRow(pass.To, "now", *other))
		if !always {
			d.Unknown = "only a profile with that bundle has both rows"
		}
	} else {
		return
	}
	if pass.To.RefusesDuplicateRows() {
		d.Message += ", so the Harness does not boot with both"
	} else {
		d.Message, d.Effect = d.Message+", so the later row takes the place of the earlier", analysis.Advisory
	}
	d.Finding = d.Fixf("give this row another id; to change the other row, patch it by its id, outside \"insert\"")
	pass.Report(d)
}

// takenByBundle returns a row of the Harness's bundles that has the id of u's, or nil, and whether every new profile has it.
func takenByBundle(pass *analysis.Pass, u analysis.Use) (other *loader.Row, always bool) {
	others := slices.DeleteFunc(slices.Clone(loader.BundlesOf(pass.To).Rows[u.Row.ID]), func(other loader.Row) bool {
		return u.Row.Scope != project.ProfileScope || other.Scope != project.ProfileScope || standsInFor(pass, u.File, other.Bundle)
	})
	if len(others) == 0 {
		return nil, false
	}
	base := pass.To.BaseBundles()
	switch i := slices.IndexFunc(others, func(other loader.Row) bool { return slices.Contains(base, other.Bundle) }); {
	case i >= 0:
		return &others[i], true
	case slices.ContainsFunc(loader.BundlesOf(pass.From).Rows[u.Row.ID], func(old loader.Row) bool { return old.Bundle == others[0].Bundle }):
		return nil, false // The project worked beside that row, so its profiles lack the bundle.
	case pass.From == nil && repeatedRows(pass, u.File, "") >= manyRows:
		return nil, false // It is an application of its own, made of the same parts.
	}
	return &others[0], false
}

// manyRows is how many of the Harness's rows a file must repeat for that to be no accident.
const manyRows = 3

// standsInFor reports whether a file is meant to be used in place of a bundle, and not
// beside it: the project is that package, or the file adds most of the bundle's rows.
func standsInFor(pass *analysis.Pass, file *project.File, bundle string) bool {
	n := repeatedRows(pass, file, bundle)
	return n >= manyRows && 2*n > loader.BundlesOf(pass.To).Sizes[bundle] || pass.Project.Own.Covers(&project.Ref{Op: project.Row, Name: bundle})
}

// repeatedRows counts the rows of a file whose ids a bundle has too, or any bundle for "".
func repeatedRows(pass *analysis.Pass, file *project.File, bundle string) (n int) {
	for _, row := range file.Rows {
		if !row.Patch && row.Scope == project.ProfileScope &&
			slices.ContainsFunc(loader.BundlesOf(pass.To).Rows[row.ID], func(other loader.Row) bool { return bundle == "" || other.Bundle == bundle }) {
			n++
		}
	}
	return n
}

var (
	codeNotInjected = diag.Uses.Declare("service-not-injected", "A plugin's `apply` reads a service that its `inject` does not list, which throws.")
	codeBundleID    = diag.Uses.Declare("bundle-id", "A browser bundle registers itself under another id than its package's name, so the page does not load.")
)

func notInjected(pass *analysis.Pass, u analysis.Use) {
	type key struct{ *project.File }
	atStartup := analysis.Cached(pass, key{u.File}, func() map[project.Root]bool {
		roots := map[project.Root]bool{}
		for _, root := range u.File.Startup {
			roots[root] = true
		}
		return roots
	})
	if !atStartup[project.Root{At: u.At, Op: project.Service, Name: u.Name}] || len(pass.Named(project.Inject, u.Name)) > 0 {
		return
	}
	if providers := pass.To.Providers("")[u.Name]; providers != nil && !slices.ContainsFunc(providers, loader.IsLauncher) {
		f := diag.Findingf(codeNotInjected, u.At, "the plugin does not inject '%s', so reading it throws", u.Name).Fixf("list it in inject, or call ctx.get('%s')", u.Name)
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Fails})
	}
}

func channelThrows(pass *analysis.Pass, u analysis.Use) {
	if u.Of.Name != "handle" || u.File.Test || !strings.HasSuffix(u.Of.String(), ".rpc.handle") {
		return
	}
	patches := lists.Map(withID(pass, loader.ConnectionRow), func(row projectRow) *project.CordisRow { return row.CordisRow })
	if !loader.ChannelsThrow(pass.To, patches...) {
		return
	}
	f := diag.Findingf(loader.CodeChannelThrows, u.Of.At, "%s throws in %s, as it reads webServer, which the Harness's connection does not inject", u.Of, pass.To.Name).
		Fixf("register a route with webServer yourself, or patch the row '%s' to add webServer to its inject; your own inject does not help", loader.ConnectionRow)
	d := analysis.Diagnostic{Finding: f, Effect: analysis.Fails, Held: true}
	d.Alternative = lists.Find(pass.Named(project.Member, "register"), func(other *project.Ref) bool { return other.File == u.File && other.Of.Name == "webServer" })
	if u.Caught || u.File.ReadsRoot {
		d.Unknown = "the file catches that, or reads ctx.root, through which the call works"
	}
	pass.Report(d)
}

func codecRejected(pass *analysis.Pass, u analysis.Use) {
	needed := pass.To.Mark(loader.TypertLoader, `typeof (?:codec|value)\.(create|schema) !== `)
	if codec := u.Args[0]; needed != nil && codec.Closed && resolve.KeyOf(codec, needed[1]) == nil {
		f := diag.Findingf(loader.CodeCodecRejected, u.At, "%s needs %s in each codec of a ./typert manifest, so it loads none of this one's endpoints", pass.To.Name, needed[1]).
			Fixf("generate the manifest again with that release, or give each codec both `schema` and `create: () => schema`")
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Fails, Held: true, Value: codec.Doubt})
	}
}

func bundleID(pass *analysis.Pass, u analysis.Use) {
	// A row may load the package under an alias, and one file may register several bundles.
	isAlias := func(f *project.File) bool {
		return slices.ContainsFunc(f.Rows, func(row *project.CordisRow) bool { return row.Name == u.Name })
	}
	if u.File.Entry && u.Field != "" && u.Name != u.Field+resolve.ClientSubpath && !slices.ContainsFunc(pass.Project.Files, isAlias) &&
		!slices.ContainsFunc(pass.Named(project.Bundle, u.Field), func(other *project.Ref) bool { return other.File == u.File }) {
		f := diag.Findingf(codeBundleID, u.At, "the browser asks for this bundle as '%s', and it registers '%s', so the page does not load", u.Field, u.Name).
			Fixf("build it with the package's name as its id")
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Fails})
	}
}

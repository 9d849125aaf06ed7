package rows

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeConfigKeyRemoved = diag.Uses.Declare("config-key-removed",
	"The `config` of a cordis row sets a key that its package took at the earlier commit, and no longer does.",
	"The row loads, as a schema lets unknown keys through, and the setting has no effect.")

var codeExpressionUnquoted = diag.Uses.Declare("expression-unquoted", "A row has `!!js a ? b : c` without quotes, which the loader reads as a mapping and does not run.")

// schemaOf returns the schema of what a specifier loads at a commit. That of no commit is unread.
func schemaOf(r *resolve.Release, specifier string) (*harness.Schema, harness.Status) {
	if r == nil {
		return &harness.Schema{}, harness.Status{}
	}
	schema, status := r.ConfigOf(specifier)
	return &schema, status
}

// configRejected checks a row's config, or that which a patch gives a row. Where
// several rows have a patch's id, one whose schema takes the config is enough.
func configRejected(pass *analysis.Pass, u analysis.Use) {
	row, same := u.Row, withID(pass, u.Row.ID)
	later := same[slices.Index(same, projectRow{row, u.File})+1:]
	if row.Disabled || !row.Apart && slices.ContainsFunc(later, func(other projectRow) bool { return other.file == u.File && other.overrides() }) {
		return
	}
	for _, at := range row.Unquoted {
		f := diag.Findingf(codeExpressionUnquoted, at, "the loader reads this expression as a mapping, because of its ': ', and does not run it")
		pass.Report(analysis.Diagnostic{Finding: f.Fixf("put what follows !!js in quotes"), Effect: analysis.Fails})
	}
	if row.Patch && row.Config == nil {
		return
	}
	var least []loader.Misfit
	loaded, specifier := loadedBy(pass, u, pass.To), ""
	for i, target := range loaded {
		if found := misfits(pass, u, target.Name); i == 0 || len(found) < len(least) {
			least, specifier = found, target.Name
		}
	}
	for _, m := range least {
		d := explainMisfit(pass, m, row.Patch, specifier)
		switch {
		case m.Kind == loader.RemovedKey:
		case !row.Patch && !row.Apart && slices.ContainsFunc(same, projectRow.overrides):
			d.Unknown = "another file of the project patches this row"
		case row.Patch && staysOff(pass, loaded):
			d.Unknown = "the row is disabled, and nothing is seen to enable it"
		}
		pass.Report(d)
	}
}

// misfits checks the config of u's row against the schema of a specifier.
func misfits(pass *analysis.Pass, u analysis.Use, specifier string) []loader.Misfit {
	if pass.Project.Own.Covers(&project.Ref{Op: project.Row, Name: specifier}) || pass.To.Entry(specifier).File == "" {
		return nil
	}
	now, status := schemaOf(pass.To, specifier)
	given := project.SettingEntry{At: u.At, Setting: &project.Setting{Kind: project.NullSetting}}
	if u.Row.Config != nil {
		if given = *u.Row.Config; !status.Present() && !status.Absent() {
			pass.Undecided(status.Reason)
		}
	}
	if old := loadedBy(pass, u, pass.From); len(old) > 0 {
		specifier = old[0].Name
	}
	before, _ := schemaOf(pass.From, specifier)
	return loader.Misfits(given, now, before)
}

// overrides reports whether a patch keeps the config that its row had from being used.
func (row projectRow) overrides() bool { return row.Patch && (row.Config != nil || row.Disabled) }

// staysOff reports whether some rows with one id are all disabled, and no patch sets that.
func staysOff(pass *analysis.Pass, rows []*project.CordisRow) bool {
	id := rows[0].ID
	return !slices.ContainsFunc(rows, func(row *project.CordisRow) bool { return !row.Disabled }) && !loader.BundlesOf(pass.To).Switched[id] &&
		!slices.ContainsFunc(withID(pass, id), func(other projectRow) bool { return other.Patch && other.Switched })
}

func explainMisfit(pass *analysis.Pass, m loader.Misfit, inPatch bool, specifier string) analysis.Diagnostic {
	f, effect := diag.Finding{}, analysis.Fails
	switch m.Kind {
	case loader.MissingKey:
		f = diag.Findingf(loader.CodeConfigRejected, m.At, "%s requires %s in %s, so it fails to load", specifier, m.Path, pass.To.Name).Fixf("set %s", m.Path)
		if inPatch {
			f = f.With("a patch replaces the row's whole config")
		}
	case loader.WrongValue:
		f = diag.Findingf(loader.CodeConfigRejected, m.At, "%s does not take %s as %s in %s, so it fails to load", specifier, m.Value, m.Path, pass.To.Name).
			Fixf("give it %s", resolve.Clip(loader.Describe(m.Now)))
	case loader.RemovedKey:
		f = diag.Findingf(codeConfigKeyRemoved, m.At, "%s no longer takes %s in %s, so the setting has no effect", specifier, m.Path, pass.To.Name).Fixf("remove it")
		if effect = analysis.Advisory; len(m.Added) > 0 {
			f = f.Fixf("remove it, or use what is new beside it: %s", strings.Join(m.Added, ", "))
		}
	}
	f = f.Quoting(quoteSchema(pass.From, "was", m.Before)...).Quoting(quoteSchema(pass.To, "now", m.Now)...)
	return analysis.Diagnostic{Finding: f, Effect: effect, Part: m.Path}
}

func quoteSchema(r *resolve.Release, role string, s *harness.Schema) []report.Related {
	if s == nil || s.Kind == harness.UnreadSchema {
		return nil
	}
	text := loader.Describe(s)
	if s.Required {
		text += ", required"
	}
	return []report.Related{{Role: role, Commit: r.Commit.ID, Place: s.At, Text: resolve.Clip(text)}}
}

// ConfigInCode checks the config that ctx.plugin is given for one of the Harness's plugins, as if a row gave it.
func ConfigInCode(pass *analysis.Pass, u analysis.Use) {
	if u.Spread || !pass.To.Resolve(u.Of).Found() {
		return
	}
	given := project.SettingEntry{At: u.At, Setting: &project.Setting{Kind: project.NullSetting}}
	if len(u.Args) > 0 {
		given.Setting = u.Args[0].Setting()
	}
	specifier := u.Root().Name
	now, _ := schemaOf(pass.To, specifier)
	before, _ := schemaOf(pass.From, specifier)
	for _, m := range loader.Misfits(given, now, before) {
		pass.Report(explainMisfit(pass, m, false, specifier))
	}
}

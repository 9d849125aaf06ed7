package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

var codeConfigRejected = report.Declare(report.Kind{
	Code: "config-rejected", Topic: report.Uses, Waivable: true,
	Summary: "The `config` of a cordis row does not fit the schema of the package that the row loads.",
	Doc: "A required key is missing, or a value has the wrong type, is none of those listed, or is out of " +
		"range. The row then fails to load. A patch replaces a row's whole config, so it must repeat every " +
		"required key. `!!js` values and disabled rows are not checked.",
})

var codeConfigKeyRemoved = report.Declare(report.Kind{
	Code: "config-key-removed", Topic: report.Uses, Waivable: true,
	Summary: "The `config` of a cordis row sets a key that its package took at the earlier commit, and no longer does.",
	Doc:     "The row loads, as a schema lets unknown keys through, and the setting has no effect.",
})

// A config is the schema of what a specifier loads.
type config struct {
	harness.Schema
	status harness.Status
}

// configOf returns the schema for a specifier. That of the nil *Release is unread.
func configOf(r *resolve.Release, specifier string) config {
	if r == nil {
		return config{}
	}
	schema, status := r.ConfigOf(specifier)
	return config{schema, status}
}

// configRejected checks a row's config, or that which a patch gives a row. Where
// several rows have a patch's id, one whose schema takes the config is enough.
func (t *trial) configRejected(row projectRow, own projectRows) (least []report.Finding) {
	if row.Disabled || row.Patch && row.Config == nil {
		return nil
	}
	later := own[row.ID][slices.Index(own[row.ID], row)+1:]
	if !row.Apart && slices.ContainsFunc(later, func(other projectRow) bool { return other.file == row.file && other.overrides() }) {
		return nil
	}
	loaded := own.loadedBy(row, t.bundles(t.to))
	for i, target := range loaded {
		if found := t.checkConfig(row, target.Name, own); i == 0 || len(found) < len(least) {
			least = found
		}
	}
	for i, f := range least {
		switch {
		case !row.Patch && !row.Apart && slices.ContainsFunc(own[row.ID], projectRow.overrides):
			least[i] = soften(f, "another file of the project patches this row")
		case row.Patch && t.staysOff(loaded, own):
			least[i] = soften(f, "the row is disabled, and nothing is seen to enable it")
		}
	}
	return least
}

// overrides reports whether a patch keeps the config that its row had from being used.
func (row projectRow) overrides() bool { return row.Patch && (row.Config != nil || row.Disabled) }

// staysOff reports whether some rows with one id are all disabled, and no patch sets that.
func (t *trial) staysOff(rows []*project.CordisRow, own projectRows) bool {
	id := rows[0].ID
	return !slices.ContainsFunc(rows, func(row *project.CordisRow) bool { return !row.Disabled }) && !t.bundles(t.to).switched[id] &&
		!slices.ContainsFunc(own[id], func(other projectRow) bool { return other.Patch && other.Switched })
}

// checkConfig checks a row's config against the schema of a specifier.
func (t *trial) checkConfig(row projectRow, specifier string, own projectRows) (found []report.Finding) {
	if t.project.Own.Covers(&project.Ref{Op: project.Row, Name: specifier}) || t.to.Entry(specifier).File == "" {
		return nil
	}
	now, before := configOf(t.to, specifier), configOf(t.from, specifier)
	if !now.status.Present() && !now.status.Absent() && row.Config != nil {
		t.unknown = append(t.unknown, row.Config.At.String()+" ("+now.status.Reason+")")
	}
	given := project.SettingEntry{At: row.At, Setting: &project.Setting{Kind: project.NullSetting}}
	if row.Config != nil {
		given = *row.Config
	}
	if t.from != nil && row.Patch {
		if old := own.loadedBy(row, t.bundles(t.from)); len(old) > 0 {
			before = configOf(t.from, old[0].Name)
		}
	}
	for _, m := range (schemaCheck{}).misfits(given, &now.Schema, &before.Schema, "config") {
		found = append(found, t.explainMisfit(m, row, specifier))
	}
	return found
}

func (t *trial) explainMisfit(m misfit, row projectRow, specifier string) report.Finding {
	var f report.Finding
	switch m.kind {
	case missingKey:
		f = codeConfigRejected.Errorf(m.at, "%s requires %s in %s, so the row fails to load", specifier, m.path, t.to.Name).Fixf("set %s", m.path)
		if row.Patch {
			f = f.With("a patch replaces the row's whole config")
		}
	case wrongValue:
		f = codeConfigRejected.Errorf(m.at, "%s does not take %s as %s in %s, so the row fails to load", specifier, m.value, m.path, t.to.Name).
			Fixf("give it %s", resolve.Clip(describe(m.now)))
	case removedKey:
		f = codeConfigKeyRemoved.Warningf(m.at, "%s no longer takes %s in %s, so the setting has no effect", specifier, m.path, t.to.Name).Fixf("remove it")
		if len(m.added) > 0 {
			f = f.Fixf("remove it, or use what is new beside it: %s", strings.Join(m.added, ", "))
		}
	}
	return f.Quoting(slices.Concat(quoteSchema(t.from, "was", m.before), quoteSchema(t.to, "now", m.now))...)
}

func quoteSchema(r *resolve.Release, role string, s *harness.Schema) []report.Related {
	if s == nil || s.Kind == harness.UnreadSchema {
		return nil
	}
	text := describe(s)
	if s.Required {
		text += ", required"
	}
	return []report.Related{{Role: role, Commit: r.Commit.ID, Place: s.At, Text: resolve.Clip(text)}}
}

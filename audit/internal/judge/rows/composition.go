package rows

import (
	"cmp"
	"path"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

// A composition is the rows of a profile, once each layer has been applied to those before it.
type composition struct {
	to   *resolve.Release
	byID map[string]*composedRow
	all  []*composedRow
	// applied holds the patches that found their row, and skipped those that did not.
	applied map[*project.CordisRow]bool
	skipped []*composedRow
	found   map[*Layer][]diag.Finding
	// unused holds, for each layer, the places in the configs that a later patch replaces.
	unused map[*Layer]map[textfile.Site]bool
}

type composedRow struct {
	*project.CordisRow
	layer *Layer
	off   bool
	// configured is the patch that last gave it a config, or nil.
	configured *composedRow
}

// Compose revises the verdicts on a profile's parts by what each does to the
// others. The patches of the stack apply in order; those of the others do not.
func Compose(r *resolve.Release, stack, others []*Layer) {
	c := &composition{to: r, byID: map[string]*composedRow{}, applied: map[*project.CordisRow]bool{}, found: map[*Layer][]diag.Finding{}, unused: map[*Layer]map[textfile.Site]bool{}}
	for _, layer := range stack {
		for _, row := range layer.rows {
			c.apply(&composedRow{CordisRow: row, layer: layer, off: row.Disabled})
		}
	}
	for _, patch := range c.skipped {
		if later := c.byID[patch.ID]; later != nil && later.layer != patch.layer {
			c.found[patch.layer] = append(c.found[patch.layer], diag.Warningf(codeRowRemoved, patch.At,
				"%s adds the row '%s' only after this patch, so the patch is skipped", later.layer.Name, patch.ID).
				Fixf("list %s before %s in the profile's dsh.profile.bundles", later.layer.Name, patch.layer.Name))
		}
	}
	layers := slices.Concat(stack, others)
	running := slices.DeleteFunc(slices.Clone(layers), func(layer *Layer) bool {
		on, off := c.loads(layer.Name)
		return !on && (off || layer.Unlisted)
	})
	for _, layer := range layers {
		if layer.Report != nil {
			c.revise(layer, slices.Contains(stack, layer), running)
		}
	}
}

func (c *composition) apply(row *composedRow) {
	earlier := c.byID[row.ID]
	switch {
	case row.Patch && (row.Apart || row.Scope != project.ProfileScope): // it is for another tree
	case row.Patch && earlier == nil:
		c.skipped = append(c.skipped, row)
	case row.Patch && (row.Name == "" || row.Name == earlier.Name):
		if c.applied[row.CordisRow] = true; row.Switched {
			earlier.off = row.Disabled
		}
		if row.Config != nil {
			c.replaceConfig(cmp.Or(earlier.configured, earlier))
			earlier.configured = row
		}
	case !row.Patch:
		if c.all = append(c.all, row); row.ID == "" || row.Apart {
			return
		}
		if earlier != nil && row.Scope == project.ProfileScope && earlier.Scope == row.Scope && (earlier.layer != row.layer || earlier.At.File != row.At.File) {
			c.collide(row, earlier)
			c.collide(earlier, row)
		}
		c.byID[row.ID] = row
	}
}

// replaceConfig notes that the config which a row or a patch gives is not used.
func (c *composition) replaceConfig(row *composedRow) {
	if c.unused[row.layer] == nil {
		c.unused[row.layer] = map[textfile.Site]bool{}
	}
	places := c.unused[row.layer]
	var add func(project.SettingEntry)
	add = func(setting project.SettingEntry) {
		if !places[setting.At] { // an alias may lead to it again
			places[setting.At] = true
			for _, inner := range setting.Entries {
				add(inner)
			}
		}
	}
	if row.Config != nil {
		add(*row.Config)
	}
	places[row.At] = true
}

// collide tells the layer of one row that another has its id.
func (c *composition) collide(row, other *composedRow) {
	quoted := report.Related{Role: "other", Place: other.At.Place, Text: other.ID + ", which loads " + other.Name}
	if quoted.File = path.Join(other.layer.Path, quoted.File); other.layer.Report == nil {
		quoted.Commit = c.to.Commit.ID
	}
	f := diag.Errorf(codeRowTaken, row.At, "%s has a row '%s' too, so %s does not boot with both", other.layer.Name, row.ID, c.to.Name)
	if f.Breaks = report.Run; !c.to.RefusesDuplicateRows() {
		f = diag.Warningf(codeRowTaken, row.At, "%s has a row '%s' too, so the later row takes the place of the earlier", other.layer.Name, row.ID)
	}
	c.found[row.layer] = append(c.found[row.layer], f.Quoting(quoted).Fixf("give one of the rows another id, or take one of the two out of the profile"))
}

// loads reports whether an enabled row loads a package, and whether a disabled one would.
func (c *composition) loads(name string) (on, off bool) {
	for _, row := range c.all {
		if npm.PackageOf(row.Name) == name {
			on, off = on || !row.off, off || row.off
		}
	}
	return on, off
}

// unsupplied are the kinds of finding that another plugin can mend, by supplying what the Harness lacks.
var unsupplied = []report.Code{"service-removed", "event-removed", "slot-removed"}

func (c *composition) revise(layer *Layer, stacked bool, running []*Layer) {
	rows, byID := map[textfile.Site]*project.CordisRow{}, map[string][]projectRow{}
	for _, row := range layer.rows {
		rows[row.At], byID[row.ID] = row, append(byID[row.ID], projectRow{CordisRow: row})
	}
	on, off := c.loads(layer.Name)
	diag.Revise(layer.Report, func(f diag.Finding) []diag.Finding {
		row, revised := rows[f.Site], analysis.Finding{Finding: f}
		switch need, needs := layer.needs[f.Site]; {
		case needs && slices.Contains(unsupplied, f.Code) &&
			slices.ContainsFunc(running, func(other *Layer) bool { return other.supplies.Meets(need.op, need.name) }):
			return nil
		case stacked && row != nil && f.Code == codeRowTaken && earlierRow(byID[row.ID], row) == nil: // alone, it could only guess at the profile's bundles
			return nil
		case f.Code == codeRowRemoved && (c.applied[row] || slices.ContainsFunc(c.found[layer], func(found diag.Finding) bool { return found.Site == f.Site })):
			return nil
		case f.Severity != report.Error:
		// Only the whole profile shows that a line does not run.
		case f.Code == codeConfigRejected && c.unused[layer][f.Site]:
			revised.Excuse = "a later patch of the profile replaces this config"
		case off && !on && !slices.ContainsFunc(layer.rows, func(row *project.CordisRow) bool { return row.At.File == f.File }):
			revised.Excuse = "the profile disables each row that loads this plugin"
		}
		return []diag.Finding{revised.Final()}
	})
	if len(layer.rows) > 0 && stacked {
		diag.Check(layer.Report, "composition", c.found[layer]...)
	}
}

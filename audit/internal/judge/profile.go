package judge

import (
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/files/textfile"
	"github.com/dshlock/dshlock/lock/npm"
)

// A Part is what composing a profile needs to know of a plugin, or of a file of
// the user's patches. It is small, so the project need not stay in memory.
type Part struct {
	// Name is the package's, and Path leads to it.
	Name, Path string
	// Unlisted marks a package that does not run unless a row loads it.
	Unlisted bool

	rows     []*project.CordisRow
	supplies project.Supplies
	// needs holds what the first step of each chain asks for.
	needs map[textfile.Site]need
}

type need struct {
	op   project.Op
	name string
}

// PartOf returns the part that a project is, with the patches in those of its files.
func PartOf(p *project.Survey, patchFiles []string) Part {
	part := Part{supplies: p.Own.Supplies(), needs: map[textfile.Site]need{}}
	for _, name := range patchFiles {
		if i := slices.IndexFunc(p.Files, func(f *project.File) bool { return f.Name == name }); i >= 0 {
			part.rows = append(part.rows, p.Files[i].Rows...)
		}
	}
	for _, root := range p.Roots {
		if root.Op != project.Emit {
			part.needs[root.At] = need{root.Op, strings.Clone(root.Name)}
		}
	}
	return part
}

// Bundle returns the part that one of the commit's own bundles is, and whether it has that bundle.
func (r *Release) Bundle(name string) (part Part, found bool, err error) {
	p, status := r.Package(name)
	if p == nil && !status.Absent() {
		return part, false, report.Errorf("%s", status.Reason)
	} else if p == nil || len(p.Patches) == 0 {
		return part, false, nil
	}
	for _, file := range p.Patches {
		file = path.Join(p.Dir, file)
		text, err := r.Commit.ReadText(file)
		if err != nil {
			return part, false, err
		}
		patches, err := project.ReadPatches(file, text)
		if err != nil {
			return part, false, err
		}
		part.Name, part.rows = name, append(part.rows, patches.Rows...)
	}
	return part, true, nil
}

// A Layer is a part with the verdict on it alone. A bundle of the Harness has no Report.
type Layer struct {
	Part
	Report *report.Report
}

// A composition is the rows of a profile, once each layer has been applied to those before it.
type composition struct {
	to   *Release
	byID map[string]*composedRow
	all  []*composedRow
	// applied holds the patches that found their row, and skipped those that did not.
	applied map[*project.CordisRow]bool
	skipped []*composedRow
	found   map[*Layer][]report.Finding
}

type composedRow struct {
	*project.CordisRow
	layer *Layer
	off   bool
}

// Compose revises the verdicts on a profile's parts by what each does to the
// others. The patches of the stack apply in order; those of the others do not.
func (r *Release) Compose(stack, others []*Layer) {
	c := &composition{to: r, byID: map[string]*composedRow{}, applied: map[*project.CordisRow]bool{}, found: map[*Layer][]report.Finding{}}
	for _, layer := range stack {
		for _, row := range layer.rows {
			c.apply(&composedRow{row, layer, row.Disabled})
		}
	}
	for _, patch := range c.skipped {
		if later := c.byID[patch.ID]; later != nil && later.layer != patch.layer {
			c.found[patch.layer] = append(c.found[patch.layer], codeRowRemoved.Warningf(patch.At,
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

// collide tells the layer of one row that another has its id.
func (c *composition) collide(row, other *composedRow) {
	quoted := report.Related{Role: "other", Place: other.At.Place, Text: other.ID + ", which loads " + other.Name}
	if quoted.File = path.Join(other.layer.Path, quoted.File); other.layer.Report == nil {
		quoted.Commit = c.to.Commit.ID
	}
	f := codeRowTaken.Errorf(row.At, "%s has a row '%s' too, so %s does not boot with both", other.layer.Name, row.ID, c.to.Name)
	if f.Breaks = report.Run; !c.to.RefusesDuplicateRows() {
		f = codeRowTaken.Warningf(row.At, "%s has a row '%s' too, so the later row takes the place of the earlier", other.layer.Name, row.ID)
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

func (c *composition) revise(layer *Layer, stacked bool, running []*Layer) {
	rows := map[textfile.Site]*project.CordisRow{}
	for _, row := range layer.rows {
		rows[row.At] = row
	}
	on, off := c.loads(layer.Name)
	layer.Report.Revise(func(f report.Finding) []report.Finding {
		row := rows[f.Site]
		switch need, needs := layer.needs[f.Site]; {
		case needs && (f.Code == codeServiceRemoved || f.Code == codeEventRemoved || f.Code == codeSlotRemoved) &&
			slices.ContainsFunc(running, func(other *Layer) bool { return other.supplies.Meets(need.op, need.name) }):
			return nil
		case stacked && row != nil && f.Code == codeRowTaken && len(f.Related) > 0: // alone, it could only guess at the profile's bundles
			return nil
		case f.Code == codeRowRemoved && (c.applied[row] || slices.ContainsFunc(c.found[layer], func(found report.Finding) bool { return found.Site == f.Site })):
			return nil
		case off && !on && !slices.ContainsFunc(layer.rows, func(row *project.CordisRow) bool { return row.At.File == f.File }):
			return one(soften(f, "the profile disables each row that loads this plugin"))
		}
		return one(f)
	})
	if len(layer.rows) > 0 && stacked {
		layer.Report.Check("composition", c.found[layer]...)
	}
}

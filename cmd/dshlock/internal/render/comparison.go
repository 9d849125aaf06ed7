package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
)

// comparison words what else differs between two commits. Unless full is set, long lists are cut.
func (s *sections) comparison(c *report.Comparison, full bool) {
	if c == nil {
		return
	}
	most := 3
	if full {
		most = 0
	}
	s.fork(c.Fork)
	if full {
		s.add("What changed in the patched packages", patchLines(c.Patches)...)
	}
	s.add("The Harness's upgrade guides between the two commits", guideLines(c.Guides, most)...)
	if u := c.Untouched; u.Added+u.Removed+u.Changed > 0 {
		counts := fmt.Sprintf("%d removed, %d changed, %d added", u.Removed, u.Changed, u.Added)
		if !full {
			counts += "; --changes lists them"
		}
		s.add("Changes that the project does not touch", append([]string{counts}, lists.Map(u.List, report.APIChange.String)...)...)
	}
	s.add("Session records that changed shape with no new format number", lists.Map(c.Reshaped, func(name string) string {
		return name + ": " + diag.Some(c.ReshapedFields[name], most)
	})...)
	if c.Catalog != nil {
		s.add("Packages, toolchain and skills", catalogLines(c.Catalog, most)...)
	}
	s.add("Reading list: what changed behind the project's uses", readingLines(c.ReadingList, most)...)
}

// fork lists every conflict, since the list is the plan of the merge.
func (s *sections) fork(f *report.Fork) {
	if f == nil {
		return
	}
	lines := lists.Map(f.Conflicts, func(name string) string {
		if i := slices.IndexFunc(f.Both, func(b report.BothChanged) bool { return b.Path == name }); i >= 0 {
			name += fmt.Sprintf(" (yours %s; the Harness's %s)", f.Both[i].Project, f.Both[i].Harness)
		}
		return name
	})
	s.add("Conflicts between "+cmp.Or(f.Folder, "the overlay")+" and the move", append(lines,
		fmt.Sprintf("you change %s, and the move changes %d of them too; git merges all but %d", diag.Counted(f.Changed, "file"), len(f.Both), len(f.Conflicts)))...)
}

func patchLines(patches []report.Patch) (lines []string) {
	for _, p := range patches {
		if len(p.Sources) > 0 {
			lines = append(lines, p.File)
		}
		for _, source := range p.Sources {
			line := fmt.Sprintf("  %s/%s (%s)", p.Folder, source.Path, source.FileChange)
			if source.Behind {
				line += ", behind the patch"
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// guideLines lists the guides whose names the project uses. The others are counted, unless most is 0.
func guideLines(guides []report.Guide, most int) (lines []string) {
	others := 0
	for _, g := range guides {
		if len(g.Uses) == 0 && most > 0 {
			others++
			continue
		}
		if lines = append(lines, fmt.Sprintf("%s (%s)", g.Title, g.Path)); len(g.Uses) > 0 {
			uses := lists.Map(g.Uses, func(u report.GuideUse) string { return fmt.Sprintf("%s (%s)", u.Place, u.Name) })
			lines = append(lines, "  used at "+diag.Some(uses, most))
		}
	}
	if others > 0 {
		lines = append(lines, diag.Counted(others, "guide")+" with no name that the project uses; --changes lists them")
	}
	return lines
}

func catalogLines(c *report.CatalogChanges, most int) []string {
	lines := deltaLines("packages", c.Packages, most)
	if len(c.Bumped) > 0 {
		bumped := "changed in version only, docs and tests aside: " + diag.Counted(len(c.Bumped), "package")
		if most == 0 {
			bumped += ": " + diag.Some(c.Bumped, most)
		}
		lines = append(lines, bumped)
	}
	return slices.Concat(lines, deltaLines("Tool closure", c.ToolClosure, most), settingLines("Tool requirement", c.ToolRequirements),
		settingLines("toolchain", c.Toolchain), deltaLines("skills", c.Skills, most))
}

func deltaLines(what string, d report.Delta, most int) (lines []string) {
	for i, names := range [][]string{d.Removed, d.Changed, d.Added} {
		if len(names) > 0 {
			lines = append(lines, fmt.Sprintf("%s %s: %s", what, []string{"removed", "changed", "added"}[i], diag.Some(names, most)))
		}
	}
	return lines
}

func settingLines(what string, changes []report.Setting) []string {
	return lists.Map(changes, func(c report.Setting) string {
		return fmt.Sprintf("%s %s: %s → %s", what, c.Name, cmp.Or(c.From, "none"), cmp.Or(c.To, "none"))
	})
}

// readingLines names, for each package, the files that declare what is used, and
// the first of the others.
func readingLines(list []report.Reading, most int) (lines []string) {
	for _, r := range list {
		lines = append(lines, r.Package)
		for i, files := range [][]string{slices.Concat(r.Declaring, r.Sources), r.Tests, r.Docs} {
			if label := []string{"sources", "tests", "docs"}[i]; len(files) > 0 {
				lines = append(lines, fmt.Sprintf("  %s: %s", label, diag.Some(files, most)))
			}
		}
	}
	return lines
}

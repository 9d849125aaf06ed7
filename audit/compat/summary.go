package compat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/textfile"
)

// Untouched is the report's field "untouched": the changes of the surface that
// no line of the project uses.
type Untouched struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
	Changed int `json:"changed"`
	// List is filled in under [Options.ListChanges].
	List []Change `json:"list,omitempty"`
}

// A summary writes the parts of a report that are not findings.
type summary struct {
	*report.Report
	// full lists everything, where otherwise a long list is cut or counted.
	full bool
}

func (s summary) names(names []string) string {
	if s.full {
		return report.Some(names, 0)
	}
	return report.Some(names, 3)
}

func (s summary) untouched(changes []Change, touched map[textfile.Place]bool) {
	var u Untouched
	var lines []string
	for _, c := range changes {
		if c.Change != added && touched[c.Place] {
			continue
		}
		*map[string]*int{added: &u.Added, removed: &u.Removed, changed: &u.Changed}[c.Change]++
		if s.full {
			u.List, lines = append(u.List, c), append(lines, c.String())
		}
	}
	s.Field("untouched", u)
	counts := fmt.Sprintf("%d removed, %d changed, %d added", u.Removed, u.Changed, u.Added)
	if !s.full {
		counts += "; --changes lists them"
	}
	if u.Added+u.Removed+u.Changed > 0 {
		s.Section("Changes that the project does not touch", slices.Insert(lines, 0, counts)...)
	}
}

func (s summary) catalog(c *catalog.Changes) {
	s.Field("catalog", c)
	lines := s.delta("packages", c.Packages)
	if len(c.Bumped) > 0 {
		bumped := "changed in version only: " + report.Counted(len(c.Bumped), "package")
		if s.full {
			bumped += ": " + s.names(c.Bumped)
		}
		lines = append(lines, bumped)
	}
	s.Section("Packages, toolchain and skills", slices.Concat(lines,
		s.delta("Tool closure", c.ToolClosure), settings("Tool requirement", c.ToolRequirements),
		settings("toolchain", c.Toolchain), s.delta("skills", c.Skills))...)
}

func (s summary) delta(what string, d catalog.Delta) (lines []string) {
	for i, names := range [][]string{d.Removed, d.Changed, d.Added} {
		if len(names) > 0 {
			lines = append(lines, fmt.Sprintf("%s %s: %s", what, []string{removed, changed, added}[i], s.names(names)))
		}
	}
	return lines
}

func settings(what string, changes []catalog.Setting) (lines []string) {
	for _, c := range changes {
		lines = append(lines, fmt.Sprintf("%s %s: %s → %s", what, c.Name, cmp.Or(c.From, "none"), cmp.Or(c.To, "none")))
	}
	return lines
}

// reading names, for each package, the files that declare what is used, and
// the first of the others.
func (s summary) reading(list []Reading) {
	s.Field("readingList", append([]Reading{}, list...))
	var lines []string
	for _, r := range list {
		lines = append(lines, r.Package)
		for i, files := range [][]string{slices.Concat(r.Declaring, r.Sources), r.Tests, r.Docs} {
			if label := []string{"sources", "tests", "docs"}[i]; len(files) > 0 {
				lines = append(lines, fmt.Sprintf("  %s: %s", label, s.names(shorten(files))))
			}
		}
	}
	s.Section("Reading list: what changed behind the project's uses", lines...)
}

// shorten leaves only the name of a file that is in the same folder as the one before it.
func shorten(files []string) []string {
	short := slices.Clone(files)
	for i := 1; i < len(files); i++ {
		dir := files[i-1][:strings.LastIndexByte(files[i-1], '/')+1]
		if rest, ok := strings.CutPrefix(files[i], dir); ok && !strings.Contains(rest, "/") {
			short[i] = rest
		}
	}
	return short
}

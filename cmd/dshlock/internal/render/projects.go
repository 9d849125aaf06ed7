package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
)

// projectTable has one row for each of several projects. It comes before the findings.
func projectTable(r *report.Report, o Options) (s sections) {
	if r.Several == nil {
		return nil
	}
	title := "Projects"
	if r.Matrix != nil {
		title += ", on " + r.Matrix.Rows[len(r.Matrix.Rows)-1].Version
	}
	named := map[string]int{}
	for _, p := range r.Several.Projects {
		named[p.Name+" "+p.Version]++
	}
	label := func(p report.Project) string {
		if name := p.Name + " " + p.Version; named[name] == 1 && p.Name != "" {
			return strings.TrimSpace(name)
		}
		return p.Path
	}
	verdict := func(p report.Project) string { return cmp.Or(p.State, string(p.Effect), string(p.Verdict)) }
	width, verdictWidth := 0, len(report.CouldNotTell)
	for _, p := range r.Several.Projects {
		width, verdictWidth = max(width, len(label(p))), max(verdictWidth, len(verdict(p)))
	}
	lines := linesOf(r.Several.Projects, func(p report.Project) string {
		cause := o.Say(p.Cause)
		if p.Matrix != nil && p.Verdict == report.Breaks {
			cause += "; newest with no break found: " + *cmp.Or(p.Matrix.Newest, new("none"))
		}
		return strings.TrimSpace(fmt.Sprintf("%-*s  %-*s  %s", width, label(p), verdictWidth, verdict(p), cause))
	})
	if s.add(title, lines...); r.Outcome != "" {
		s.add("Outcome", string(r.Outcome))
	}
	s.add("To keep the profile usable, add to its cordis.patch.yml", r.Several.Patch...)
	return s
}

func (s *sections) matrix(m *report.Matrix, several bool, o Options) {
	if m == nil {
		return
	}
	width := 0
	for _, row := range m.Rows {
		width = max(width, len(row.Version))
	}
	s.add("Releases", linesOf(m.Rows, func(row report.Row) string {
		return fmt.Sprintf("%-*s  %-10s  %s", width, row.Version, row.Status, o.Say(row.Cause))
	})...)
	none := "none"
	if several {
		s.add("Newest release with no break found in any of them", *cmp.Or(m.Newest, &none))
		return
	}
	s.add("Newest release with no break found", *cmp.Or(m.Newest, &none))
	s.add("Peer range of the releases that passed", *cmp.Or(m.PeerRange, &none))
}

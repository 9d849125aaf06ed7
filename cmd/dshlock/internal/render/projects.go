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
	width := 0
	for _, p := range r.Several.Projects {
		width = max(width, len(label(p)))
	}
	lines := linesOf(r.Several.Projects, func(p report.Project) string {
		cause := o.Say(p.Cause)
		if p.Matrix != nil && p.Verdict == report.Breaks {
			cause += "; newest with no break found: " + *cmp.Or(p.Matrix.Newest, new("none"))
		}
		return strings.TrimSpace(fmt.Sprintf("%-*s  %-*s  %s", width, label(p), len(report.CouldNotTell), p.Verdict, cause))
	})
	s.add(title, lines...)
	return s
}

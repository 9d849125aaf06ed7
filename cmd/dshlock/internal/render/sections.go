package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
)

// A Section is prose for people: a title over plain lines.
type Section struct {
	Title string
	Lines []string
}

type sections []Section

// add adds a section, unless it has no lines.
func (s *sections) add(title string, lines ...string) {
	if len(lines) > 0 {
		*s = append(*s, Section{title, lines})
	}
}

// sectionsOf words what a report has besides its checks and findings.
func sectionsOf(r *report.Report, o Options) sections {
	s := sections(slices.Clone(o.Sections))
	if r.Pinned != nil && o.Command == "resolve" {
		s.add("Pin", "read at "+r.Pinned.At.String(), "repository "+r.Pinned.Repository)
	}
	s.audited(r.Audited)
	s.comparison(r.Comparison, o.Full)
	s.matrix(r.Matrix, r.Several != nil, o)
	s.fetched(r.Fetched)
	if r.File != "" && r.Changes == nil && !r.Stops() {
		s.add("Up to date", r.File)
	}
	s.edits(r, o)
	s.changes(r.Changes)
	if moved := r.Switched; moved != nil {
		s.add("dshlock only reads "+moved.PinFile+"; make these edits", lists.Map(moved.Edits, o.Say)...)
		s.add("Stale after the switch", lists.Map(moved.Stale, o.Say)...)
	}
	s.add("Next", lists.Map(r.Next, o.commandLine)...)
	return s
}

func (s *sections) fetched(all []report.Fetched) {
	for i, f := range all {
		if i == 0 || all[i-1].Repository != f.Repository {
			*s = append(*s, Section{Title: "Fetched from " + f.Repository})
		}
		last := &(*s)[len(*s)-1]
		words := append([]string{f.Commit}, f.Tags...)
		if f.New {
			words = append(words, "(new)")
		}
		last.Lines = append(last.Lines, strings.Join(words, " "))
	}
}

func (s *sections) changes(c *report.Changes) {
	switch {
	case c == nil:
	case c.DryRun:
		s.add("Would write", c.Written...)
		s.add("Would delete", c.Deleted...)
		s.add("Change to the lock", c.LockDiff...)
	default:
		s.add("Wrote", c.Written...)
		s.add("Deleted", c.Deleted...)
	}
}

// audited words what the ledger says of a switch.
func (s *sections) audited(a *report.Audited) {
	if a == nil {
		return
	}
	s.add("From", fmt.Sprintf("%s %s (%s)", a.Left.Version, a.Left.Commit, a.Left.Standing))
	s.add("Capabilities gained", lists.Map(a.Gained, ledger.Change.String)...)
	s.add("Capabilities lost", lists.Map(a.Lost, ledger.Change.String)...)
	s.add("Capabilities changed", lists.Map(a.Changed, ledger.Change.String)...)
	s.add("Capabilities unknown at one commit or both", lists.Map(a.Unknown, ledger.Change.String)...)
	s.add("Stored data", a.Consequences...)
	s.add("Cautions", a.Cautions...)
	s.add("Inspect", a.Inspect...)
	s.add("Test", a.Test...)
}

// edits lists the edits that were made, and says how to have those made that the findings carry.
func (s *sections) edits(r *report.Report, o Options) {
	if n := len(r.Edits()); n > 0 && o.Command == "compat" {
		s.add("Certain edits", "run this again with --fix to make "+diag.Counted(n, "edit"))
	}
	if r.Fixed == nil {
		return
	}
	if len(r.Fixed.Edits) == 0 {
		s.add("Edited", "nothing, as no edit is certain")
	}
	s.add("Edited", lists.Map(r.Fixed.Edits, func(e report.Edit) string {
		at, old, text := under(o.FromHere, e.At.Place), strings.Trim(e.Old, ", \t\r\n"), strings.TrimSpace(e.Text)
		switch {
		case old == "":
			return fmt.Sprintf("%s: added %s", at, text)
		case text == "":
			return fmt.Sprintf("%s: removed %s", at, old)
		}
		return fmt.Sprintf("%s: %s -> %s", at, old, text)
	})...)
	s.add("Left to do", lists.Map(r.Fixed.Then, o.Say)...)
}

// projectTable has one row for each of several projects. It comes before the findings.
func projectTable(r *report.Report, o Options) (s sections) {
	if r.Several == nil {
		if r.Outcome != "" {
			s.add("Outcome, alone in a new web profile", string(r.Outcome))
		}
		return s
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
	lines := lists.Map(r.Several.Projects, func(p report.Project) string {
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
	s.add("Releases", lists.Map(m.Rows, func(row report.Row) string {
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

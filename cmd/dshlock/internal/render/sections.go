package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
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
		s.add("dshlock only reads "+moved.PinFile+"; make these edits", linesOf(moved.Edits, o.Say)...)
		s.add("Stale after the switch", linesOf(moved.Stale, o.Say)...)
	}
	s.add("Next", linesOf(r.Next, o.commandLine)...)
	return s
}

func linesOf[T any](items []T, line func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return lines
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
	s.add("Capabilities gained", linesOf(a.Gained, ledger.Change.String)...)
	s.add("Capabilities lost", linesOf(a.Lost, ledger.Change.String)...)
	s.add("Capabilities changed", linesOf(a.Changed, ledger.Change.String)...)
	s.add("Capabilities unknown at one commit or both", linesOf(a.Unknown, ledger.Change.String)...)
	s.add("Stored data", a.Consequences...)
	s.add("Cautions", a.Cautions...)
	s.add("Inspect", a.Inspect...)
	s.add("Test", a.Test...)
}

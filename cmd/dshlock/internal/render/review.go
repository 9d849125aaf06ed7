package render

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
)

// How much of each list fits a review's screen.
const (
	fewNames    = 4
	fewFindings = 5
	fewFiles    = 10
)

// Draft writes what a reviewer is asked to confirm, on one screen. With o.Full nothing is left out.
func Draft(w io.Writer, d *audit.Draft, o Options) error {
	r, most := *d.Evidence, fewNames
	r.Findings = slices.Clone(r.Findings)
	diag.Sort(r.Findings)
	if o.Full {
		most = 0
	}
	var s sections
	if with := d.Record.ComparedWith; with != nil {
		s.add(fmt.Sprintf("Since %s (%.12s), %s", with.Version, with.Commit, o.Say(d.Since.Why)), sinceLines(d, most)...)
	}
	s.add("Files that differ from the commit, and that this review covers", o.firstFiles(d.Differing)...)
	s.add("Patches that this review covers, and that you should have read", o.firstFiles(lists.Map(d.Record.Patches, patchLine))...)
	s.add("Known of this commit", knownLines(d.Record, o.Full)...)
	var out bytes.Buffer
	if o.Sections = s; o.Full {
		text(&out, &r, o)
	} else {
		s.add("In this project", briefFindings(&r, o)...)
		o.Sections, r.Comparison = s, nil
		r.Checks = slices.DeleteFunc(slices.Clone(r.Checks), func(c report.Check) bool { return c.Status != report.Skipped })
		textSubject(&out, &r, o)
		textEnd(&out, &r, o)
	}
	_, err := w.Write(out.Bytes())
	return err
}

func (o Options) firstFiles(lines []string) []string {
	if o.Full || len(lines) <= fewFiles {
		return lines
	}
	return append(lines[:fewFiles:fewFiles], fmt.Sprintf("and %d more, which --changes lists", len(lines)-fewFiles))
}

func patchLine(p reviews.Patch) string {
	return fmt.Sprintf("%s: %s (%.12s)", p.Package, p.File, p.Digest)
}

// sinceLines says what differs from the commit that the review was compared with.
func sinceLines(d *audit.Draft, most int) (lines []string) {
	list := func(what string, names []string) {
		if len(names) > 0 {
			lines = append(lines, what+": "+diag.Some(names, most))
		}
	}
	// A record also carries the names that went away before that commit.
	fresh := func(names map[string]string) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool { return names[name] != d.Record.ComparedWith.Commit })
	}
	list("services that went away", fresh(d.Record.Removed.Services))
	list("events that went away", fresh(d.Record.Removed.Events))
	list("capabilities", lists.Map(d.Since.Capabilities, func(c ledger.Change) string { return fmt.Sprintf("%s %s -> %s", c.Capability, c.From, c.To) }))
	c := d.Evidence.Comparison
	if c == nil || most == 0 { // in full, the comparison has sections of its own
		return append(lines, "the other changes are listed below")
	}
	list("Session records that changed shape", c.Reshaped)
	list("upgrade guides", lists.Map(c.Guides, func(g report.Guide) string { return g.Title }))
	if c.Catalog != nil {
		packages := c.Catalog.Packages
		list("packages that went away", packages.Removed)
		if changed, added := len(packages.Changed), len(packages.Added); changed+added > 0 {
			lines = append(lines, fmt.Sprintf("other packages: %d changed, %d added", changed, added))
		}
		lines = append(lines, settingLines("toolchain", c.Catalog.Toolchain)...)
	}
	u := c.Untouched
	return append(lines, fmt.Sprintf("API that the project does not touch: %d removed, %d changed, %d added; --changes lists all", u.Removed, u.Changed, u.Added))
}

// knownLines says which capabilities and rules a record answers for. Those that it does not are only counted, unless full is set.
func knownLines(record *reviews.Record, full bool) (lines []string) {
	probed := 0
	for _, c := range ledger.Capabilities() {
		if fact := record.Capabilities[c.ID]; full {
			lines = append(lines, fmt.Sprintf("%s: %s", c.ID, fact))
		} else if fact.State != ledger.Unknown {
			probed++
		}
	}
	if !full {
		lines = append(lines, fmt.Sprintf("capabilities: the source answers for %d of %d", probed, len(ledger.Capabilities())))
	}
	if record.CorrectsBuiltin() {
		return lines // it states no rule
	}
	stated, carried := 0, 0
	for _, b := range ledger.Behaviours() {
		rule, holds := record.Rules[b.ID]
		basis := "unknown"
		if holds && rule.StatedBy != "" {
			basis, stated = "stated by "+rule.StatedBy, stated+1
		} else if holds {
			basis, carried = "carried from "+rule.CarriedFrom, carried+1
		}
		if full {
			lines = append(lines, fmt.Sprintf("%s: %s", b.ID, basis))
		}
	}
	return append(lines, fmt.Sprintf("rules: %d stated and %d carried over, of %d; state one that you have checked with --rule ID", stated, carried, len(ledger.Behaviours())))
}

// briefFindings gives a line to each of the first errors and warnings.
func briefFindings(r *report.Report, o Options) []string {
	findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return f.Severity == report.Note })
	lines := lists.Map(findings[:min(len(findings), fewFindings)], func(f report.Finding) string {
		return fmt.Sprintf("%s: %s: %s", under(o.FromHere, f.Place), f.Severity, f.Message)
	})
	if len(findings) > fewFindings {
		lines = append(lines, fmt.Sprintf("and %d more", len(findings)-fewFindings))
	}
	if len(findings) > 0 {
		lines = append(lines, "--changes shows each with its cause and its fix")
	}
	return lines
}

// Import writes who reviewed what in another project's file, and what an import does with each record.
func Import(w io.Writer, d *audit.Import, o Options) {
	said := map[report.ImportOutcome]string{
		report.ImportKnown:    "you have a record of it already",
		report.ImportIndirect: "left out, as they only imported it",
	}
	copied := d.Records
	var lines []string
	for _, review := range d.Report.Imported.Reviews {
		what := fmt.Sprintf("%s (%.12s)", review.Version, review.Commit)
		if review.OverlayDigest != "" {
			what += fmt.Sprintf(" with the overlay %.12s", review.OverlayDigest)
		}
		lines = append(lines, fmt.Sprintf("%s by %s on %.10s: %s", what, review.ReviewedBy, review.ReviewedAt, cmp.Or(said[review.Outcome], string(review.Outcome))))
		if review.Outcome.Writes() {
			lines, copied = append(lines, recordLines(copied[0])...), copied[1:]
		}
	}
	if len(lines) == 0 {
		lines = []string{"none"}
	}
	textSections(w, sections{{"Reviews in " + d.Report.Imported.From, lines}}, o)
}

// recordLines lists the parts of a record that cannot be checked, and that an importer must
// trust.
func recordLines(record *reviews.Record) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, "  "+fmt.Sprintf(format, args...)) }
	if git.Canonical(record.Repository) != git.Canonical(ledger.Repository) {
		add("of the repository %s", record.Repository)
	}
	if e := record.Evidence; e != nil {
		with := "nothing"
		if record.ComparedWith != nil {
			with = record.ComparedWith.Version
		}
		add("compared with %s; in their project: %s, with %s", with, e.Status, diag.Counted(e.Errors, "error"))
	}
	for _, id := range slices.Sorted(maps.Keys(record.Rules)) {
		if by := record.Rules[id].StatedBy; by != "" {
			add("rule %s, stated by %s", id, by)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(record.Budgets)) {
		add("budget for %s: %s", id, record.Budgets[id])
	}
	for _, patch := range record.Patches {
		add("patch of %s", patchLine(patch))
	}
	for _, note := range record.Notes {
		add("note: %s", note)
	}
	return lines
}

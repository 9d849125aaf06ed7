package render

import (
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
)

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
	fmt.Fprintln(w, o.paint("", Plain("Reviews in "+d.Report.Imported.From)))
	for _, line := range lines {
		fmt.Fprintln(w, "  "+Plain(line))
	}
	fmt.Fprintln(w)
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

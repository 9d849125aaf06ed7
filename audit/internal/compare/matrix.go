package compare

import (
	"context"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeRangeAdmits = diag.Dependencies.Declare("range-admits-break",
	"A peer range or `engines.dsh` admits a release on which the package is broken.",
	"Users of that release can install the package, and it then fails. Mend the break, or narrow the",
	"range to the releases that passed.")

// Matrix checks the project against every release tag at hand, and gives a
// verdict for each. It fails if one breaks the project, unless a range keeps the project off that release.
func Matrix(ctx context.Context, here *standing.Standing, options Options) (*report.Report, error) {
	b, err := batchForMatrix(ctx, here, options)
	if err != nil {
		return nil, err
	}
	s, reports, err := b.checkHere(ctx, nil)
	if err != nil {
		return nil, err
	}
	r := &report.Report{Result: report.Result{Matrix: matrixOf(reports), Read: judge.ReadOf(s.project)}}
	checkMatrix(r, unguarded(s.packages, r.Matrix.Rows)...)
	s.needCompiler(r)
	s.project.Waivers.Apply(r)
	return r, nil
}

// SeveralMatrix is [Several] against every release tag at hand. It names the
// newest release in which none of the projects breaks, and fails if there is none.
func SeveralMatrix(ctx context.Context, here *standing.Standing, paths []string, options Options) (*report.Report, error) {
	b, err := batchForMatrix(ctx, here, options)
	if err != nil {
		return nil, err
	}
	all, sums, err := b.checkPaths(ctx, paths)
	if err != nil {
		return nil, err
	}
	last := sums[len(sums)-1]
	for i, one := range all {
		last.Several.Projects[i].Matrix = matrixOf(one.reports)
	}
	r := &report.Report{Result: report.Result{Matrix: matrixOf(sums), Several: last.Several, Read: last.Read}}
	r.Matrix.PeerRange = nil // a range is one package's
	checkMatrix(r)
	return r, nil
}

// noSource is the check that is skipped where a release cannot be read.
const noSource = "source"

// matrixOf sums up the reports on the releases, which are oldest first.
func matrixOf(reports []*report.Report) *report.Matrix {
	m := &report.Matrix{}
	var passed []string
	for _, r := range reports {
		row := rowOf(r)
		m.Rows = append(m.Rows, row)
		if row.Errors == 0 && !slices.ContainsFunc(r.Checks, func(c report.Check) bool { return c.ID == noSource }) {
			m.Newest = &row.Version
		}
		// A release that only the present range keeps out belongs in the new one.
		otherError := func(f report.Finding) bool { return f.Code != "range-rejects" }
		if len(r.Skipped()) == 0 && !slices.ContainsFunc(r.Findings[:row.Errors], otherError) {
			passed = append(passed, row.Version)
		}
	}
	if len(passed) > 0 {
		m.PeerRange = new(strings.Join(passed, " || "))
	}
	return m
}

// rowOf sorts a report's findings, and sums the report up in one row.
func rowOf(r *report.Report) report.Row {
	diag.Sort(r.Findings)
	row := report.Row{
		Version: r.Version, Commit: r.Commit, Status: r.Status(), Report: r,
		Errors: report.Count(r.Findings, report.Error), Warnings: report.Count(r.Findings, report.Warning),
	}
	if skipped := r.Skipped(); row.Errors > 0 {
		row.Cause = report.Textf("%s: %s", r.Findings[0].Place, r.Findings[0].Message)
	} else if len(skipped) > 0 {
		row.Cause = report.Textf("%s skipped: %s", skipped[0].ID, skipped[0].Reason)
	}
	return row
}

// checkMatrix adds the check of r's matrix, with some findings. If every release
// has a break, the errors of the newest are findings too.
func checkMatrix(r *report.Report, findings ...diag.Finding) {
	rows := r.Matrix.Rows
	if last := rows[len(rows)-1]; r.Matrix.Newest == nil {
		findings = append(findings, diag.Unreported(findings, diag.FindingsOf(last.Report)[:last.Errors])...)
	}
	incomplete, excused := 0, true
	for _, row := range rows {
		if row.Status == report.Incomplete {
			incomplete, excused = incomplete+1, excused && len(row.Report.Unchecked()) == 0
		}
	}
	var doubt report.Text
	if incomplete > 0 {
		doubt = report.Textf("%d of %d rows are incomplete, for the reasons that they give", incomplete, len(rows))
	}
	if excused {
		doubt = doubt.Excused()
	}
	diag.CheckOrSkip(r, "matrix", doubt, findings...)
}

// unguarded returns what breaks on the releases that no range keeps the project off, newest first. A
// package whose ranges admit such a release has one finding for it. One with no range has the errors themselves.
func unguarded(packages *npm.Tree, rows []report.Row) (findings []diag.Finding) {
	for _, row := range slices.Backward(rows) {
		told := map[textfile.Place]bool{}
		for _, f := range diag.FindingsOf(row.Report)[:row.Errors] {
			switch claim, admits := deps.Admitting(packages, f.File, row.Version); {
			case !admits, told[claim.At]:
			case claim.At.File == "":
				f = f.With("no peer range or engines.dsh keeps the package off " + row.Version)
				findings = append(findings, diag.Unreported(findings, []diag.Finding{f})...)
			default:
				told[claim.At] = true
				findings = append(findings, diag.Errorf(codeRangeAdmits, claim.At, "the range %s admits %s, on which this package is broken", claim.Spec, row.Version).
					Quoting(report.Related{Role: "breaks", Place: f.Place, Text: f.Message}).
					Fixf("mend what %s finds, or narrow the range", report.Compat.With(row.Version)))
			}
		}
	}
	return findings
}

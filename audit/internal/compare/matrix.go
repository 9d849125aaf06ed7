package compare

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/sourcemap"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/ts"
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
// A project that is no part of a profile is also held to its own ranges, as in [Matrix].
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
	var findings []diag.Finding
	for i, c := range all {
		own := &report.Report{Result: report.Result{Matrix: matrixOf(c.reports)}}
		if last.Several.Projects[i].Matrix = own.Matrix; c.packages != nil {
			checkMatrix(own, unguarded(c.packages, own.Matrix.Rows)...)
			c.waivers.Apply(own)
		}
		for _, f := range own.Findings {
			findings = append(findings, diag.Finding(c.within(f)))
		}
	}
	r := &report.Report{Result: report.Result{Matrix: matrixOf(sums), Several: last.Several, Read: last.Read}}
	r.Matrix.PeerRange = nil // a range is one package's
	checkMatrix(r, findings...)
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

// storedData is the check whose findings are about the move, and not about any one project.
const storedData = "stored-data"

// summed returns one report of all the projects on the target with that index.
func (b *batch) summed(all []*checked, target int) *report.Report {
	r := &report.Report{Commit: b.targets[target].Base.ID, Version: b.targets[target].version}
	r.Read, r.Several = &report.Read{}, &report.Several{Lines: map[textfile.Place]string{}}
	told := map[string]bool{}
	for _, c := range all {
		own := c.reports[target]
		for _, f := range own.Findings {
			if f.Check == storedData && told[f.Message] {
				continue
			}
			shown := c.within(f)
			told[f.Message], r.Several.Lines[shown.Place] = true, c.lines[f.Place]
			r.Findings = append(r.Findings, shown)
		}
		own.Findings = slices.DeleteFunc(own.Findings, func(f report.Finding) bool { return f.Check == storedData })
		p := withVerdict(c.about, own)
		p.Effect, p.Cause = c.effects[target].Effect, cmp.Or(c.effects[target].Cause, p.Cause)
		if r.Several.Projects = append(r.Several.Projects, p); c.item.Profile != nil || len(all) == 1 { // lone plugins are not loaded together
			r.Outcome = max(r.Outcome, own.Outcome)
		}
		if own.Read != nil {
			r.Read.Add(c.about.Path, own.Read)
		}
	}
	r.Checks = summedChecks(r.Several.Projects)
	return r
}

// within returns a finding under its project's path. Its edits and related places are left to the project's own list.
func (c *checked) within(f report.Finding) report.Finding {
	f.File, f.Edits, f.Related = path.Join(c.about.Path, f.File), nil, nil
	return f
}

// withVerdict returns p with the outcome of its report.
func withVerdict(p report.Project, r *report.Report) report.Project {
	row := rowOf(r)
	p.Status, p.Cause, p.From, p.Read, p.Checks, p.Findings = row.Status, row.Cause, r.From, r.Read, r.Checks, r.Findings
	switch {
	case row.Errors > 0:
		p.Verdict = report.Breaks
	case row.Warnings > 0 && len(r.Unchecked()) == 0:
		p.Verdict, p.Cause = report.MayBreak, report.Textf("%s: %s", r.Findings[0].Place, r.Findings[0].Message)
	case row.Status == report.Incomplete:
		p.Verdict, p.Cause = report.CouldNotTell, append(r.Unchecked(), r.Skipped()...)[0].Reason
	default:
		p.Verdict = report.Fine
	}
	return p
}

// summedChecks lists each check that ran once, as failed if it did for any
// project. A check that was skipped is listed for each reason, with its projects.
func summedChecks(projects []report.Project) []report.Check {
	type key struct{ id, reason string }
	var checks []report.Check
	index, names := map[key]int{}, map[int][]string{}
	for _, p := range projects {
		for _, check := range p.Checks {
			k := key{id: check.ID}
			if check.Status == report.Skipped {
				k.reason = check.Reason.String()
			}
			i, listed := index[k]
			if !listed {
				i, index[k], checks = len(checks), len(checks), append(checks, check)
			}
			if names[i] = append(names[i], p.Name); check.Status == report.Failed {
				checks[i].Status = report.Failed
			}
		}
	}
	for i, check := range checks {
		if check.Status == report.Skipped {
			checks[i].Reason = report.Textf("%s: %s", diag.Some(names[i], 3), check.Reason)
		}
	}
	return checks
}

// maxQuoted is the length of the longest line of a project that a report keeps.
const maxQuoted = 500

// addOrigins gives each finding in built code the line that it was made from, where a source map says.
func addOrigins(r *report.Report, files textfile.Files) {
	for name, findings := range byFile(r) {
		if !ts.IsCode(name) || ts.IsTypeScript(name) {
			continue
		}
		sources := sourcemap.Of(files, name)
		for _, f := range findings {
			if at, text := sources.Origin(f.Site); at.File != "" {
				if len(text) > maxQuoted {
					text = ""
				}
				*f = report.Finding(diag.Finding(*f).Quoting(report.Related{Role: "source", Place: at, Text: cmp.Or(text, "the line that this was built from")}))
			}
		}
	}
}

// linesOf returns the text of the lines that have findings.
func linesOf(r *report.Report, files textfile.Files) map[textfile.Place]string {
	found, read := map[textfile.Place]string{}, textfile.LineReader(files)
	for _, findings := range byFile(r) {
		for _, f := range findings {
			if line := read(f.Place); len(line) <= maxQuoted {
				found[f.Place] = line
			}
		}
	}
	return found
}

func byFile(r *report.Report) map[string][]*report.Finding {
	files := map[string][]*report.Finding{}
	for i, f := range r.Findings {
		files[f.File] = append(files[f.File], &r.Findings[i])
	}
	return files
}

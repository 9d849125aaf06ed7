package compare

import (
	"context"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/progress"
)

var codeRangeAdmits = report.Declare(report.Kind{
	Code: "range-admits-break", Topic: report.Dependencies, Waivable: true,
	Summary: "A peer range or `engines.dsh` admits a release on which the package is broken.",
	Doc: "Users of that release can install the package, and it then fails. Mend the break, or narrow the " +
		"range to the releases that passed.",
})

// Matrix checks the project against every release tag at hand, and gives a
// verdict for each. That some releases break a project is what a matrix is there
// to show, so it fails only if one that the project claims to support does, or all do.
func Matrix(ctx context.Context, s *standing.Standing, options Options) (*report.Report, error) {
	releases, err := s.Releases(ctx)
	if err != nil {
		return nil, err
	}
	from, err := chooseEarlier(ctx, s, options.From, nil)
	if err != nil {
		return nil, err
	}
	packages, err := s.Pins.Tree(ctx)
	if err != nil {
		return nil, err
	}
	session := newSession(s, options)
	if err := session.begin(ctx, from, nil); err != nil {
		return nil, err
	}
	defer session.end()

	matrix := &report.Matrix{}
	var passed []string
	var findings []report.Finding
	incomplete, excused := 0, true
	for i, release := range releases {
		progress.Stepf(ctx, "checking against %s (%d of %d)", release.Version, i+1, len(releases))
		row, opened := session.row(ctx, release)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		switch matrix.Rows = append(matrix.Rows, row); row.Status {
		case report.Passed:
			passed = append(passed, row.Version)
			matrix.PeerRange = new(strings.Join(passed, " || "))
		case report.Incomplete:
			incomplete, excused = incomplete+1, excused && len(row.Report.Unchecked()) == 0
		default:
			findings = append(findings, brokenPromises(packages, row)...)
		}
		if row.Errors == 0 && opened {
			matrix.Newest = &row.Version
		}
	}
	if matrix.Newest == nil {
		last := matrix.Rows[len(matrix.Rows)-1].Report
		findings = append(findings, last.Findings[:report.Count(last.Findings, report.Error)]...)
	}
	var doubt report.Text
	if incomplete > 0 {
		doubt = report.Textf("%d of %d rows are incomplete, for the reasons that they give", incomplete, len(matrix.Rows))
	}
	if excused {
		doubt = doubt.Excused()
	}
	r := &report.Report{Result: report.Result{Matrix: matrix, Read: judge.ReadOf(session.project)}}
	r.CheckOrSkip("matrix", doubt, findings...)
	session.needCompiler(r)
	session.project.Waivers.Apply(r)
	return r, nil
}

// row judges the project against one release, and reports whether that could be opened.
func (s *session) row(ctx context.Context, release standing.Release) (row report.Row, opened bool) {
	r := &report.Report{Commit: release.Commit.ID, Version: release.Version}
	to, err := s.open(ctx, release.Commit)
	if err != nil {
		r.Skipf("source", "%v", err)
		return r.Row(), false
	}
	s.judge(ctx, r, to)
	s.project.Waivers.Apply(r)

	// The next release shares most with this one, so what only the one before had is freed.
	to.Save()
	live := []*harness.Surface{to.Surface}
	if s.from != nil {
		live = append(live, s.from.Surface)
	}
	s.reader.Forget(live...)
	return r.Row(), true
}

// brokenPromises finds the packages that have an error in a row, and whose own ranges admit its release.
func brokenPromises(packages *npm.Tree, row report.Row) (findings []report.Finding) {
	told := map[*npm.Manifest]bool{}
	for _, f := range row.Report.Findings[:row.Errors] {
		manifest := packages.Holding(f.File)
		if manifest == nil || told[manifest] {
			continue
		}
		told[manifest] = true
		if claim, admits := deps.Admitting(manifest, row.Version); admits {
			findings = append(findings, codeRangeAdmits.Errorf(claim.At, "the range %s admits %s, on which this package is broken", claim.Spec, row.Version).
				Quoting(report.Related{Role: "breaks", Place: f.Place, Text: f.Message}).
				Fixf("mend what %s finds, or narrow the range", report.Compat.With(row.Version)))
		}
	}
	return findings
}

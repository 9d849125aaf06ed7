package compare

import (
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/internal/progress"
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
	from, err := chooseEarlier(ctx, s, options.From, releases[len(releases)-1].Commit)
	if err != nil {
		return nil, err
	}
	packages, err := s.Pins.Tree(ctx)
	if err != nil {
		return nil, err
	}
	session := newSession(s, options)
	session.matrix = true
	if err := session.begin(ctx, from, nil); err != nil {
		return nil, err
	}
	defer session.end()

	r := &report.Report{Result: report.Result{Matrix: &report.Matrix{}, Read: judge.ReadOf(session.project)}}
	var broken []report.Finding
	err = session.eachRelease(ctx, releases, func(release standing.Release, to *judge.Release, err error) {
		row := &report.Report{Commit: release.Commit.ID}
		if err == nil {
			err = session.checkAll(ctx, row, from.tree, treeOf(release), to)
		}
		if row.Version = release.Version; err != nil {
			row.Skipf(noSource, "%v", err)
		} else {
			session.project.Waivers.Check(row)
		}
		addRow(r.Matrix, row)
		broken = append(broken, brokenPromises(packages, row.Row())...)
	})
	if err != nil {
		return nil, err
	}
	checkMatrix(r, broken...)
	session.needCompiler(r)
	session.project.Waivers.Apply(r)
	return r, nil
}

// eachRelease opens each release while the one before it is checked, and holds no others in memory.
func (s *session) eachRelease(ctx context.Context, releases []standing.Release, check func(standing.Release, *judge.Release, error)) error {
	open := func(i int) func() (*judge.Release, error) {
		return parallel.Start(func() (*judge.Release, error) {
			if i == len(releases) {
				return nil, nil
			}
			return s.open(ctx, releases[i].Commit)
		})
	}
	next := open(0)
	for i := 0; i < len(releases) && ctx.Err() == nil; i++ {
		progress.Stepf(ctx, "checking against %s (%d of %d)", releases[i].Version, i+1, len(releases))
		to, err := next()
		next = open(i + 1)
		if check(releases[i], to, err); to != nil {
			to.Save()
		}
		var live []*harness.Surface
		following, _ := next()
		for _, r := range []*judge.Release{s.from, following} {
			if r != nil {
				live = append(live, r.Surface)
			}
		}
		s.reader.Forget(live...)
	}
	_, _ = next() // nothing may go on reading once the caller closes the repository
	return ctx.Err()
}

// noSource is the check that is skipped where a release cannot be read.
const noSource = "source"

// addRow adds the report on a release that is newer than those in a matrix.
func addRow(m *report.Matrix, r *report.Report) {
	row := r.Row()
	m.Rows = append(m.Rows, row)
	if row.Errors == 0 && !slices.ContainsFunc(r.Checks, func(c report.Check) bool { return c.ID == noSource }) {
		m.Newest = &row.Version
	}
	// A release that only the present range keeps out belongs in the new one.
	otherError := func(f report.Finding) bool { return f.Code != "range-rejects" }
	if len(r.Skipped()) > 0 || slices.ContainsFunc(r.Findings[:row.Errors], otherError) {
		return
	}
	if m.PeerRange == nil {
		m.PeerRange = new(row.Version)
	} else {
		*m.PeerRange += " || " + row.Version
	}
}

// checkMatrix adds the check of r's matrix, with some findings. If every release
// has a break, the errors of the newest are findings too.
func checkMatrix(r *report.Report, findings ...report.Finding) {
	rows := r.Matrix.Rows
	if last := rows[len(rows)-1]; r.Matrix.Newest == nil {
		findings = append(findings, last.Report.Findings[:last.Errors]...)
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
	r.CheckOrSkip("matrix", doubt, findings...)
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

package compat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/lock/progress"
	"github.com/dshlock/dshlock/lock/source"
)

// A Release is a commit with the version under which it was published.
type Release struct {
	Version string
	Commit  *source.Commit
}

// A Row is the verdict on one release.
type Row struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
	// Status is passed, incomplete or failed.
	Status   report.Status `json:"status"`
	Errors   int           `json:"errors"`
	Warnings int           `json:"warnings"`
	// Cause is the first error with its place, or why the row is incomplete.
	Cause string `json:"cause,omitempty"`
	// Report holds every check and finding of the row.
	Report *report.Report `json:"-"`
}

// Verdicts are the result of [Matrix].
type Verdicts struct {
	Rows []Row `json:"rows"`
	// Newest is the last release in which no break was found. Its row may be incomplete.
	Newest string `json:"newest,omitempty"`
	// PeerRange is the npm range of exactly the releases that passed.
	PeerRange string `json:"peerRange,omitempty"`
	// Findings are about the run and not one release. With an error among them,
	// such as a missing compiler, the run has failed.
	Findings []report.Finding `json:"findings,omitempty"`
}

// Matrix compares o.From with each release, which are given oldest first. If
// amend is not nil, it may change each release's report, whose Commit and
// Version are set, before its verdict is taken. A release that cannot be read
// gives an incomplete row. A file that one release shares with the next is not
// parsed again.
func Matrix(ctx context.Context, o Options, releases []Release, amend func(*report.Report)) (*Verdicts, error) {
	if len(releases) == 0 {
		return nil, errors.New("there is no release to compare with; `dshlock fetch` gets the release tags")
	}
	s := newSession(o)
	if err := s.begin(ctx); err != nil {
		return nil, err
	}
	defer s.end()
	verdicts := &Verdicts{Findings: s.types.missing}
	var passed []string
	for i, release := range releases {
		progress.Stepf(ctx, "comparing with %s (%d of %d)", release.Version, i+1, len(releases))
		r, err := s.judgeRelease(ctx, release)
		if err != nil {
			return nil, err
		}
		if r.Commit, r.Version = release.Commit.ID, release.Version; amend != nil {
			amend(r)
		}
		row := rowOf(r)
		if verdicts.Rows = append(verdicts.Rows, row); row.Status == report.Passed {
			passed = append(passed, row.Version)
		}
		if row.Errors == 0 && r.Checks[0].ID != checkSource {
			verdicts.Newest = row.Version
		}
	}
	verdicts.PeerRange = strings.Join(passed, " || ")
	return verdicts, nil
}

// checkSource is the one check of a release that could not be opened.
const checkSource = "source"

func (s *session) judgeRelease(ctx context.Context, release Release) (*report.Report, error) {
	to, err := s.open(ctx, release.Commit)
	if err != nil {
		r := &report.Report{}
		r.Skipf(checkSource, "%v", err)
		return r, ctx.Err()
	}
	defer s.leave(to)
	return s.judge(ctx, newMove(s.uses, s.from, to))
}

// leave saves a release, and frees what only the one before it had. The next
// release shares most with this one.
func (s *session) leave(to *release) {
	to.Save()
	live := []*surface.Surface{to.Surface}
	if s.from != nil {
		live = append(live, s.from.Surface)
	}
	s.reader.Forget(live...)
}

func rowOf(r *report.Report) Row {
	report.Sort(r.Findings)
	row := Row{
		Version: r.Version, Commit: r.Commit, Status: r.Status(), Report: r,
		Errors: report.Count(r.Findings, report.Error), Warnings: report.Count(r.Findings, report.Warning),
	}
	if row.Errors > 0 {
		row.Cause = fmt.Sprintf("%s: %s", r.Findings[0].Place, r.Findings[0].Message)
	} else if i := slices.IndexFunc(r.Checks, func(c report.Check) bool { return c.Status == report.Skipped }); i >= 0 {
		row.Cause = r.Checks[i].ID + " skipped: " + r.Checks[i].Reason
	}
	return row
}

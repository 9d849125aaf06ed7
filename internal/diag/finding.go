// Package diag builds the findings and the reports that package report describes.
// It is internal, so that users of a report see only its data and what reads that.
package diag

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Finding is a [report.Finding] that is being built. [Check] and [Add] put it in a report.
type Finding report.Finding

type eitherFinding interface{ Finding | report.Finding }

// FindingsOf returns a copy of a report's findings, to build on.
func FindingsOf(r *report.Report) []Finding {
	findings := make([]Finding, len(r.Findings))
	for i, f := range r.Findings {
		findings[i] = Finding(f)
	}
	return findings
}

// Errorf returns an error finding of that kind.
func Errorf(c report.Code, at textfile.Locator, format string, args ...any) Finding {
	return Finding{Code: c, Severity: report.Error, Site: at.Locate(), Message: fmt.Sprintf(format, args...)}
}

// Warningf returns a warning of that kind.
func Warningf(c report.Code, at textfile.Locator, format string, args ...any) Finding {
	return Errorf(c, at, format, args...).As(report.Warning)
}

// Notef returns a note of that kind.
func Notef(c report.Code, at textfile.Locator, format string, args ...any) Finding {
	return Errorf(c, at, format, args...).As(report.Note)
}

// As returns f with another severity.
func (f Finding) As(severity report.Severity) Finding {
	f.Severity = severity
	return f
}

// Fixf returns f with its next step.
func (f Finding) Fixf(format string, args ...any) Finding {
	f.Fix = report.Textf(format, args...)
	return f
}

// With returns f with further lines of detail.
func (f Finding) With(details ...string) Finding {
	f.Details = slices.Concat(f.Details, details)
	return f
}

// Quoting returns f with related places, and a line of detail for each.
func (f Finding) Quoting(places ...report.Related) Finding {
	f.Related = slices.Concat(f.Related, places)
	for _, p := range places {
		f = f.With(fmt.Sprintf("%s: %s (%s)", p.Role, p.Text, p.Place))
	}
	return f
}

// AsWarnings returns the findings with their errors made warnings.
func AsWarnings(findings []Finding) []Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if f.Severity == report.Error {
			findings[i].Severity = report.Warning
		}
	}
	return findings
}

// Unreported drops the findings at lines for which earlier has an error already.
func Unreported[F eitherFinding](earlier []F, findings []Finding) []Finding {
	reported := map[report.Place]bool{}
	for _, either := range earlier {
		f := Finding(either)
		reported[f.Place] = reported[f.Place] || f.Severity == report.Error
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return reported[f.Place] })
}

// Editing returns f with edits that mend it.
func (f Finding) Editing(edits ...report.Edit) Finding {
	for _, e := range edits {
		if !slices.Contains(f.Edits, e) {
			f.Edits = append(slices.Clip(f.Edits), e)
		}
	}
	return f
}

// Sort orders findings by severity, errors first. Within one severity, what is
// about packaging comes last; the rest of the order is by place.
func Sort[F eitherFinding](findings []F) {
	rank := func(f Finding) int {
		rank := 2 * slices.Index([]report.Severity{report.Error, report.Warning, report.Note}, f.Severity)
		if kind, _ := KindOf(f.Code); kind.Topic == Dependencies || f.Breaks == report.Install {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(findings, func(x, y F) int {
		a, b := Finding(x), Finding(y)
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}

// Count returns how many of the findings have that severity.
func Count(findings []Finding, severity report.Severity) int {
	var r report.Report
	Add(&r, findings...)
	return report.Count(r.Findings, severity)
}

// Package diag builds the findings and the reports that package report describes.
// It is internal, so that users of a report see only its data and what reads that.
package diag

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/files/txn"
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

// Findingf returns a finding of that kind, which has no severity yet.
func Findingf(c report.Code, at textfile.Locator, format string, args ...any) Finding {
	return Finding{Code: c, Site: at.Locate(), Message: fmt.Sprintf(format, args...)}
}

// Errorf returns an error finding of that kind.
func Errorf(c report.Code, at textfile.Locator, format string, args ...any) Finding {
	return Findingf(c, at, format, args...).As(report.Error)
}

// Warningf returns a warning of that kind.
func Warningf(c report.Code, at textfile.Locator, format string, args ...any) Finding {
	return Findingf(c, at, format, args...).As(report.Warning)
}

// Notef returns a note of that kind.
func Notef(c report.Code, at textfile.Locator, format string, args ...any) Finding {
	return Findingf(c, at, format, args...).As(report.Note)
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

// Add adds findings that belong to no check.
func Add(r *report.Report, findings ...Finding) {
	for _, f := range findings {
		r.Findings = append(r.Findings, report.Finding(f))
	}
}

// Check records a check that ran, with its findings. It failed if one of them is an error.
func Check(r *report.Report, id string, findings ...Finding) {
	check := report.Check{ID: id, Status: report.Passed}
	for _, f := range findings {
		if f.Check = id; f.Severity == report.Error {
			check.Status = report.Failed
		}
		Add(r, f)
	}
	r.Checks = append(r.Checks, check)
}

// Skipf records a check that applies and did not run, or not to its end. The
// reason ends with the way to make it run.
func Skipf(r *report.Report, id, format string, args ...any) {
	r.Checks = append(r.Checks, skipped(id, report.Textf(format, args...)))
}

func skipped(id string, reason report.Text) report.Check {
	return report.Check{ID: id, Status: report.Skipped, Reason: reason, Excused: reason.IsExcused()}
}

// CheckOrSkip is [Check] for a check that may have run only in part. If
// reason is not empty and no error was found, the check counts as skipped. With
// an error, "ID in part" is skipped beside it, so that no waiver makes it pass.
func CheckOrSkip(r *report.Report, id string, reason report.Text, findings ...Finding) {
	Check(r, id, findings...)
	if check := &r.Checks[len(r.Checks)-1]; !reason.IsZero() && check.Status == report.Passed {
		*check = skipped(id, reason)
	} else if !reason.IsZero() {
		Skipf(r, id+" in part", "%s", reason)
	}
}

// Revise puts, in the place of each finding, what revised returns for it. Each
// check that ran then fails if an error is left in it, and else passes.
func Revise(r *report.Report, revised func(Finding) []Finding) {
	var findings []report.Finding
	failing := map[string]bool{}
	for _, old := range r.Findings {
		for _, f := range revised(Finding(old)) {
			findings, failing[f.Check] = append(findings, report.Finding(f)), failing[f.Check] || f.Severity == report.Error
		}
	}
	r.Findings = findings
	for i, check := range r.Checks {
		if failing[check.ID] && check.Status == report.Passed {
			r.Checks[i].Status = report.Failed
		} else if !failing[check.ID] && check.Status == report.Failed {
			r.Checks[i].Status = report.Passed
		}
	}
}

// ChangesOf lists the files of a transaction.
func ChangesOf(changes []txn.Change) *report.Changes {
	listed := &report.Changes{}
	for _, change := range changes {
		if change.New == nil {
			listed.Deleted = append(listed.Deleted, change.Name)
		} else {
			listed.Written = append(listed.Written, change.Name)
		}
	}
	return listed
}

// Some lists at most limit names for a message, and counts the rest. A limit of 0 lists all.
func Some(names []string, limit int) string {
	if limit > 0 && len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}

// Counted returns "1 file" or "2 files".
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// NewError returns an error whose message is a [report.Text]. It wraps the arguments that are errors.
func NewError(format string, args ...any) error { return &textError{format, args} }

type textError struct {
	format string
	args   []any
}

func (e *textError) Text() report.Text { return report.Textf(e.format, e.args...) }
func (e *textError) Error() string     { return e.Text().String() }

func (e *textError) Unwrap() (wrapped []error) {
	for _, arg := range e.args {
		if err, ok := arg.(error); ok {
			wrapped = append(wrapped, err)
		}
	}
	return wrapped
}

// A Topic is a group of kinds in the manual.
type Topic int

// The topics, in the manual's order.
const (
	Uses Topic = iota
	Dependencies
	Boot
	Source
	Pins
	Stored
	Waivers
)

func (t Topic) String() string {
	return [...]string{"The project's uses", "Dependencies", "A real boot", "The Harness source", "Pins and standing", "Stored files and evidence", "Waivers"}[t]
}

// A Kind says what findings with one code mean, and what to do about them.
type Kind struct {
	Code  report.Code
	Topic Topic
	// Summary is one sentence. Doc says more, and may be empty.
	Summary, Doc string
	// Waivable says that a project may accept such a finding. Only what is found
	// in its own code and dependencies can be waived.
	Waivable bool
}

var kinds = map[report.Code]Kind{}

// Declare makes a kind of finding known under the topic, and returns its code. The check that finds it
// calls Declare once, to set a package-level variable. The lines of doc are one paragraph.
func (t Topic) Declare(code report.Code, summary string, doc ...string) report.Code {
	if _, taken := kinds[code]; taken {
		panic("two kinds of finding have the code " + code)
	}
	kinds[code] = Kind{code, t, summary, strings.Join(doc, " "), t == Uses || t == Dependencies}
	return code
}

// Kinds returns every kind of finding, by topic and then by code.
func Kinds() []Kind {
	return slices.SortedFunc(maps.Values(kinds), func(a, b Kind) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Code, b.Code))
	})
}

// KindOf returns the kind that has a code.
func KindOf(c report.Code) (Kind, bool) {
	kind, known := kinds[c]
	return kind, known
}

// Text returns the kind's whole explanation, with an empty line between paragraphs.
func (k Kind) Text() string { return strings.TrimSuffix(k.Summary+"\n\n"+k.Doc, "\n\n") }

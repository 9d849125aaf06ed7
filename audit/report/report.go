// Package report holds what an analysis found, apart from how it is shown.
package report

import (
	"slices"
)

// A Status is the outcome of a report or of one check.
type Status string

// A report is passed, incomplete, failed or refused. A check is passed, failed
// or skipped.
const (
	Passed     Status = "passed"
	Incomplete Status = "incomplete"
	Failed     Status = "failed"
	Refused    Status = "refused"
	Skipped    Status = "skipped"
)

// A Check is one question that a command asked. A skipped one gives its reason
// and the way to make it run.
type Check struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	Reason Text   `json:"reason,omitzero"`
	// Excused marks a skip that the user asked for, or that is not of the project's own files.
	Excused bool `json:"excused,omitzero"`
}

// A Report is the result of one command.
type Report struct {
	// Channel, Commit, Version and Standing say what the report is about.
	// Each is empty where it is not known.
	Channel, Commit, Version, Standing string
	// Refused is set when the command would not answer for an unaudited commit.
	Refused bool

	Checks   []Check
	Findings []Finding
	Result
}

// Check records a check that ran, with its findings. It failed if one of them
// is an error.
func (r *Report) Check(id string, findings ...Finding) {
	status := Passed
	if Count(findings, Error) > 0 {
		status = Failed
	}
	r.Checks = append(r.Checks, Check{ID: id, Status: status})
	for _, f := range findings {
		f.Check = id
		r.Findings = append(r.Findings, f)
	}
}

// Revise puts, in the place of each finding, what revised returns for it. Each
// check that ran then fails if an error is left in it, and else passes.
func (r *Report) Revise(revised func(Finding) []Finding) {
	var findings []Finding
	failing := map[string]bool{}
	for _, old := range r.Findings {
		for _, f := range revised(old) {
			findings, failing[f.Check] = append(findings, f), failing[f.Check] || f.Severity == Error
		}
	}
	r.Findings = findings
	for i, check := range r.Checks {
		if failing[check.ID] && check.Status == Passed {
			r.Checks[i].Status = Failed
		} else if !failing[check.ID] && check.Status == Failed {
			r.Checks[i].Status = Passed
		}
	}
}

// Skipf records a check that applies and did not run, or not to its end. The
// reason ends with the way to make it run.
func (r *Report) Skipf(id, format string, args ...any) {
	r.Checks = append(r.Checks, skipped(id, Textf(format, args...)))
}

func skipped(id string, reason Text) Check {
	return Check{ID: id, Status: Skipped, Reason: reason, Excused: reason.excuses()}
}

// CheckOrSkip is [Report.Check] for a check that may have run only in part. If
// reason is not empty and no error was found, the check counts as skipped. With
// an error, "ID in part" is skipped beside it, so that no waiver makes it pass.
func (r *Report) CheckOrSkip(id string, reason Text, findings ...Finding) {
	r.Check(id, findings...)
	if check := &r.Checks[len(r.Checks)-1]; !reason.IsZero() && check.Status == Passed {
		*check = skipped(id, reason)
	} else if !reason.IsZero() {
		r.Skipf(id+" in part", "%s", reason)
	}
}

// Status returns the report's outcome. A refusal wins over a failure, and a
// report with a skipped check never passes.
func (r *Report) Status() Status {
	switch {
	case r.Refused:
		return Refused
	case Count(r.Findings, Error) > 0:
		return Failed
	case len(r.Skipped()) > 0:
		return Incomplete
	default:
		return Passed
	}
}

// Stops reports whether r failed or was refused, which keeps an operation from going on.
func (r *Report) Stops() bool { return r.Refused || Count(r.Findings, Error) > 0 }

// Skipped returns the checks that did not run to their end.
func (r *Report) Skipped() []Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.Status != Skipped })
}

// Unchecked returns the skipped checks that have no excuse. A gate fails if there is one.
func (r *Report) Unchecked() []Check {
	return slices.DeleteFunc(r.Skipped(), func(c Check) bool { return c.Excused })
}

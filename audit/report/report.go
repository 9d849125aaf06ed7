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

package diag

import (
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/txn"
)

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

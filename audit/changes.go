package audit

import (
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/txn"
)

// showChanges lists the files that a command changed. For a dry run it lists
// those that it would, and shows how the lock would change.
func showChanges(r *report.Report, changes []txn.Change, dryRun bool) {
	written, deleted := []string{}, []string{}
	for _, change := range changes {
		if change.New == nil {
			deleted = append(deleted, change.Name)
		} else {
			written = append(written, change.Name)
		}
	}
	r.Field("written", written)
	r.Field("deleted", deleted)
	if !dryRun {
		r.Section("Wrote", written...)
		r.Section("Deleted", deleted...)
		return
	}
	r.Field("dryRun", true)
	r.Section("Would write", written...)
	r.Section("Would delete", deleted...)
	for _, change := range changes {
		if change.Name == lock.FileName {
			r.Section("Change to the lock", diffLines(change.Name, change.Old, change.New)...)
		}
	}
}

// list adds lines to a report, both as a section and as a JSON field.
func list(r *report.Report, key, title string, lines []string) {
	r.Field(key, lines)
	r.Section(title, lines...)
}

// Package report holds what an analysis found, apart from how it is shown.
package report

import (
	"slices"

	"github.com/dshlock/dshlock/internal/files/textfile"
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

type (
	// A Place is a File, with slashes, and a Line of it. Line counts from 1, and is 0 for a whole file.
	Place = textfile.Place
	// A Site is a [Place] with the Column, in bytes from 1, and the [Span] of a part of the line.
	// Both are zero where only the line is known.
	Site = textfile.Site
	// A Span is the bytes of a file's text, as UTF-8 with no byte order mark, from Start up to End.
	Span = textfile.Span
)

// A Code names a kind of finding.
type Code string

// A Severity says whether a finding fails a report.
type Severity string

// The severities. Only an error fails a report.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// A Stage is when a break shows.
type Stage string

// The stages.
const (
	// Run: the code fails or misbehaves, even if it was built before.
	Run Stage = "run"
	// Build: the compiler rejects the code, and nothing shows that what was built before fails.
	Build Stage = "build"
	// Install: the package manager cannot install what the project asks for.
	Install Stage = "install"
)

// Sentence says what breaks, or is empty for the empty Stage.
func (s Stage) Sentence() string {
	return map[Stage]string{Run: "breaks at run time", Build: "breaks the build; no break at run time is seen", Install: "breaks the installation"}[s]
}

// A Finding is one thing that a check has to say. An error always has a file,
// a line and a fix. Its strings are plain text, and may hold anything that a
// lock or a repository does: whoever renders them escapes them.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Breaks says when an error in the project's uses shows. Other findings leave it empty.
	Breaks Stage `json:"breaks,omitempty"`
	// Site is where it is. A finding in code has the span of the name that it is about.
	Site
	// Message gives the cause in one sentence.
	Message string `json:"message"`
	// Details are further lines, such as the old and the new declaration.
	Details []string `json:"details,omitempty"`
	// Related are the places that Details quote.
	Related []Related `json:"related,omitempty"`
	// Fix is the next step, or several, a line each.
	Fix Text `json:"fix,omitzero"`
	// Edits, made together, mend it, or the part of it that can be mended with certainty.
	Edits []Edit `json:"edits,omitempty"`
	// Check is the id of the check that found it.
	Check string `json:"check,omitempty"`
	// Waived is the reason that the project gave for waiving it.
	Waived string `json:"waived,omitempty"`
}

// A Related is another place that bears on a finding, such as the declaration that a call does not fit.
type Related struct {
	// Role is one word, such as "was", "now" or "new".
	Role string `json:"role"`
	// Commit is the commit of the Harness that has the place, or "" for a place of the project.
	Commit string `json:"commit,omitempty"`
	Place
	// Text is what stands there.
	Text string `json:"text"`
}

// Count returns how many of the findings have that severity.
func Count(findings []Finding, severity Severity) int {
	n := 0
	for _, f := range findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// An Edit replaces the bytes of a file from Start up to, but not including, End.
// Both count the file as it is stored, with its byte order mark.
type Edit struct {
	File  string `json:"file"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	// Text goes in their place, in the file's own encoding.
	Text string `json:"text"`
	// Old is the text that it replaces, and At is where that stands.
	Old string `json:"-"`
	At  Site   `json:"-"`
}

// Fixed says which edits were made before the project was judged again.
type Fixed struct {
	Edits []Edit `json:"edits"`
	// Install is the command that brings the lockfile into step, or "" if no manifest changed.
	Install string `json:"install,omitempty"`
	// Then says what is left to do, in order.
	Then []Text `json:"then"`
}

// Edits returns the edits of the findings that are not waived. Findings that
// are mended together carry the same edits, which are listed once.
func (r *Report) Edits() (edits []Edit) {
	seen := map[Edit]bool{}
	for _, f := range r.Findings {
		for _, e := range f.Edits {
			if f.Waived == "" && !seen[e] {
				seen[e], edits = true, append(edits, e)
			}
		}
	}
	return edits
}

package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/lock/textfile"
)

// A Severity says whether a finding fails a report.
type Severity string

// The severities. Only an error fails a report.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// A Code names a kind of finding. [Explain] knows every one.
type Code string

// A Finding is one thing that a check has to say. An error always has a file,
// a line and a fix. Its strings are plain text, and may hold anything that a
// lock or a repository does: whoever renders them escapes them.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	textfile.Place
	// Message gives the cause in one sentence.
	Message string `json:"message"`
	// Details are further lines, such as the old and the new declaration.
	Details []string `json:"details,omitempty"`
	// Fix is the next step, or several, a line each.
	Fix string `json:"fix,omitempty"`
	// Check is the id of the check that found it.
	Check string `json:"check,omitempty"`
	// Waived is the reason that the project gave for waiving it.
	Waived string `json:"waived,omitempty"`
}

// Errorf returns an error finding of this kind.
func (c Code) Errorf(at textfile.Place, format string, args ...any) Finding {
	return Finding{Code: c, Severity: Error, Place: at, Message: fmt.Sprintf(format, args...)}
}

// Warningf returns a warning of this kind.
func (c Code) Warningf(at textfile.Place, format string, args ...any) Finding {
	return c.Errorf(at, format, args...).As(Warning)
}

// Notef returns a note of this kind.
func (c Code) Notef(at textfile.Place, format string, args ...any) Finding {
	return c.Errorf(at, format, args...).As(Note)
}

// As returns f with another severity.
func (f Finding) As(severity Severity) Finding {
	f.Severity = severity
	return f
}

// Fixf returns f with its next step.
func (f Finding) Fixf(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// With returns f with further lines of detail.
func (f Finding) With(details ...string) Finding {
	f.Details = slices.Concat(f.Details, details)
	return f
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

// Sort orders findings by severity, errors first, and then by place.
func Sort(findings []Finding) {
	rank := func(f Finding) int { return slices.Index([]Severity{Error, Warning, Note}, f.Severity) }
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}

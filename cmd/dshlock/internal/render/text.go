package render

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

// maxSourceLine is the length past which a source line is minified code, and is not shown.
const maxSourceLine = 240

// paint colours text by the severity or the status that it is about.
func (o Options) paint(kind, text string) string {
	if !o.Colour {
		return text
	}
	code := "1"
	switch kind {
	case string(report.Error), string(report.Failed), string(report.Refused):
		code = "1;31"
	case string(report.Warning), string(report.Skipped), string(report.Incomplete):
		code = "1;33"
	case string(report.Passed):
		code = "32"
	case string(report.Note):
		code = "36"
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func text(out *bytes.Buffer, r *report.Report, o Options) {
	textSubject(out, r, o)
	for _, f := range r.Findings {
		textFinding(out, f, o)
	}
	textEnd(out, r, o)
}

func textSubject(out *bytes.Buffer, r *report.Report, o Options) {
	if subject := subject(r); subject != "" {
		fmt.Fprintln(out, o.paint("", Plain(subject)))
		if !r.Freshness.IsZero() {
			fmt.Fprintln(out, "  "+Plain(o.Say(r.Freshness)))
		}
		fmt.Fprintln(out)
	}
	textSections(out, projectTable(r, o), o)
}

func textSections(out io.Writer, all sections, o Options) {
	for _, section := range all {
		fmt.Fprintln(out, o.paint("", Plain(section.Title)))
		for _, line := range section.Lines {
			fmt.Fprintln(out, strings.TrimRight("  "+Plain(line), " "))
		}
		fmt.Fprintln(out)
	}
}

// textEnd writes the sections, the checks and the outcome.
func textEnd(out *bytes.Buffer, r *report.Report, o Options) {
	textSections(out, sectionsOf(r, o), o)
	if r.Read != nil {
		fmt.Fprintf(out, "  read    %s\n", amountRead(r.Read))
	}
	for _, check := range r.Checks {
		fmt.Fprintf(out, "  %s %s", o.paint(string(check.Status), fmt.Sprintf("%-7s", check.Status)), Plain(check.ID))
		if !check.Reason.IsZero() {
			fmt.Fprintf(out, ": %s", Plain(o.Say(check.Reason)))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "%s%s\n", o.paint(string(r.Status()), string(r.Status())), tally(r))
}

func textFinding(out *bytes.Buffer, f report.Finding, o Options) {
	if f.File != "" {
		fmt.Fprintf(out, "%s: ", o.paint("", Plain(under(o.FromHere, f.Place).String())))
	}
	lines := body(f, o)
	fmt.Fprintf(out, "%s: %s [%s]\n", o.paint(string(f.Severity), string(f.Severity)), Plain(lines[0]), f.Code)
	if o.SourceLine != nil && f.Line > 0 {
		if line := strings.TrimSpace(o.SourceLine(f.Place)); len(line) > 1 && len(line) <= maxSourceLine {
			fmt.Fprintf(out, "%5d | %s\n", f.Line, Plain(line))
		}
	}
	for _, line := range lines[1:] {
		fmt.Fprintf(out, "      = %s\n", Plain(line))
	}
	fmt.Fprintln(out)
}

// amountRead says how much of a project was read, and how much could not be followed.
func amountRead(read *report.Read) string {
	text := fmt.Sprintf("%s, with %s of the Harness", diag.Counted(read.Files, "file"), diag.Counted(read.Uses, "use"))
	if n := len(read.Unfollowed); n > 0 {
		text += fmt.Sprintf("; %d could not be followed (read.unfollowed in the JSON)", n)
	}
	return text
}

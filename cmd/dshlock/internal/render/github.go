package render

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// github writes workflow commands, which become annotations, and then the
// rest of the report as text for the job's log.
func github(out *bytes.Buffer, r *report.Report, o Options) {
	// GitHub keeps a step's first ten annotations of each level, so what was not checked comes first.
	for _, check := range r.Skipped() {
		annotate(out, "warning", "", "dshlock skipped "+check.ID, "skipped "+check.ID+": "+o.Say(check.Reason))
	}
	for _, f := range r.Findings {
		level := string(f.Severity)
		if f.Severity == report.Note {
			level = "notice"
		}
		// Of the others it logs only the message, which therefore has the place and the code too.
		lines := body(f, o)
		lines[0] += " [" + string(f.Code) + "]"
		if f.File != "" {
			lines[0] = under(o.FromRepository, f.Place).String() + ": " + lines[0]
		}
		annotate(out, level, position(f.Site, o), "dshlock "+string(f.Code), lines...)
	}
	textSubject(out, r, o)
	textEnd(out, r, o)
}

// Annotation writes the message of an error as a workflow command of GitHub Actions.
func Annotation(w io.Writer, message string) {
	annotate(w, "error", "", "dshlock", message)
}

// position returns the properties that say where an annotation is, each with a comma after it.
func position(at textfile.Site, o Options) string {
	if at.File == "" {
		return ""
	}
	text := "file=" + property(under(o.FromRepository, at.Place).File) + ","
	if at.Line > 0 {
		text += fmt.Sprintf("line=%d,", at.Line)
	}
	if start, end := o.columns(at); start > 0 && at.Column > 0 {
		text += fmt.Sprintf("col=%d,endColumn=%d,", start, end)
	}
	return text
}

func property(text string) string {
	return strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C").Replace(Plain(text))
}

func annotate(w io.Writer, level, position, title string, lines ...string) {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = strings.ReplaceAll(Plain(line), "%", "%25")
	}
	fmt.Fprintf(w, "::%s %stitle=%s::%s\n", level, position, property(title), strings.Join(escaped, "%0A"))
}

package render

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/files/textfile"
)

// github writes workflow commands, which become annotations, and then the
// rest of the report as text for the job's log.
func github(out *bytes.Buffer, r *report.Report, o Options) {
	for _, f := range r.Findings {
		level := string(f.Severity)
		if f.Severity == report.Note {
			level = "notice"
		}
		annotate(out, level, under(o.FromRepository, f.Place), "dshlock "+string(f.Code), body(f, o)...)
	}
	for _, check := range r.Skipped() {
		annotate(out, "warning", textfile.Place{}, "dshlock skipped "+check.ID, o.Say(check.Reason))
	}
	textSubject(out, r, o)
	textEnd(out, r, o)
}

// Annotation writes the message of an error as a workflow command of GitHub Actions.
func Annotation(w io.Writer, message string) {
	annotate(w, "error", textfile.Place{}, "dshlock", message)
}

func annotate(w io.Writer, level string, at textfile.Place, title string, lines ...string) {
	property := func(text string) string {
		return strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C").Replace(Plain(text))
	}
	fmt.Fprintf(w, "::%s ", level)
	if at.File != "" {
		fmt.Fprintf(w, "file=%s,", property(at.File))
	}
	if at.Line > 0 {
		fmt.Fprintf(w, "line=%d,", at.Line)
	}
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = strings.ReplaceAll(Plain(line), "%", "%25")
	}
	fmt.Fprintf(w, "title=%s::%s\n", property(title), strings.Join(escaped, "%0A"))
}

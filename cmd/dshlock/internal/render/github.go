package render

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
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
	escaped := lists.Map(lines, func(line string) string { return strings.ReplaceAll(Plain(line), "%", "%25") })
	fmt.Fprintf(w, "::%s %stitle=%s::%s\n", level, position, property(title), strings.Join(escaped, "%0A"))
}

// maxComment keeps the text within the 65,536 characters of a GitHub comment.
const maxComment = 60_000

// markdown writes a pull-request comment. All that is not dshlock's own wording
// is code, where no markup, link or @-mention takes effect.
func markdown(out *bytes.Buffer, r *report.Report, o Options) {
	fmt.Fprintf(out, "### dshlock %s: %s\n\n", o.Command, r.Status()+report.Status(strings.Replace(tally(r), ":", ",", 1)))
	if subject := subject(r); subject != "" {
		fmt.Fprintf(out, "%s\n\n", codeSpan(subject))
	}
	if r.Read != nil {
		fmt.Fprintf(out, "Read %s.\n\n", amountRead(r.Read))
	}
	if len(r.Checks) > 0 {
		for _, check := range r.Checks {
			fmt.Fprintf(out, "- %s: %s", check.Status, codeSpan(check.ID))
			if !check.Reason.IsZero() {
				fmt.Fprintf(out, " %s", codeSpan(o.Say(check.Reason)))
			}
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out)
	}
	block := func(section Section) string {
		return codeSpan(section.Title) + "\n\n" + codeBlock(section.Lines) + "\n"
	}
	parts := lists.Map(projectTable(r, o), block)
	for _, f := range r.Findings {
		title := fmt.Sprintf("**%s** %s", f.Severity, codeSpan(string(f.Code)))
		if f.File != "" {
			title += " at " + codeSpan(under(o.FromRepository, f.Place).String())
		}
		parts = append(parts, title+"\n\n"+codeBlock(body(f, o))+"\n")
	}
	parts = append(parts, lists.Map(sectionsOf(r, o), block)...)
	for i, part := range parts {
		if out.Len()+len(part) > maxComment {
			fmt.Fprintf(out, "%d more did not fit; run `dshlock %s` to see all.\n", len(parts)-i, o.Command)
			return
		}
		out.WriteString(part)
	}
}

// fence returns a run of at least n backticks that text does not hold.
func fence(text string, n int) string {
	run := 0
	for _, c := range text {
		if run++; c != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}

func codeSpan(text string) string {
	text = Plain(text)
	if fence := fence(text, 1); fence != "`" {
		return fence + " " + text + " " + fence
	}
	return "`" + text + "`"
}

func codeBlock(lines []string) string {
	text := strings.Join(lists.Map(lines, func(line string) string { return Plain(line) + "\n" }), "")
	fence := fence(text, 3)
	return fence + "text\n" + text + fence + "\n"
}

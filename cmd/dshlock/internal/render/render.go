// Package render shows a report to people and to programs.
//
// A report's strings come from locks, repositories and servers. Each format
// escapes them, so that they stay text, and none prints a URL's credentials.
package render

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
)

// Options say where and how a report is shown.
type Options struct {
	// Command made the report, and Version is dshlock's own.
	Command, Version string
	// FromHere and FromRepository are the project root's path, with slashes,
	// from the working folder and from the top of the git repository.
	FromHere, FromRepository string
	// SourceLine returns the text of a line of the project, or "".
	SourceLine func(textfile.Place) string
	Colour     bool
	// HarnessRoot is what --harness-root was given, which the commands that are suggested need too.
	HarnessRoot string
	// Directory is what -C was given, and CompilerFlags are --no-types or --tsc with its path. They are passed on too.
	Directory     string
	CompilerFlags []string
	// Full cuts no list short.
	Full bool
	// Sections are shown before the report's own.
	Sections []Section
}

var formats = map[string]func(*bytes.Buffer, *report.Report, Options){
	"text": text, "json": jsonReport, "github": github, "sarif": sarif, "markdown": markdown,
}

// Formats returns the names that [Report] takes.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// Report writes r in one of the [Formats].
func Report(w io.Writer, format string, r *report.Report, o Options) error {
	var out bytes.Buffer
	sorted := *r
	sorted.Findings = slices.Clone(r.Findings)
	diag.Sort(sorted.Findings)
	if format != "json" && format != "sarif" && !o.Full {
		sorted.Findings = foldNotes(sorted.Findings, o)
	}
	formats[format](&out, &sorted, o)
	_, err := w.Write(out.Bytes())
	return err
}

// foldNotes leaves the first of the notes that have the same code and next step, and lists the others in it.
// A waived finding stays by itself, with its reason, and so does one that has no place to list.
func foldNotes(findings []report.Finding, o Options) (folded []report.Finding) {
	first := map[string]int{}
	for _, f := range findings {
		key := string(f.Code) + o.Say(f.Fix)
		if f.Severity != report.Note || f.Waived != "" || f.File == "" {
			folded = append(folded, f)
		} else if i, seen := first[key]; seen {
			folded[i].Details = append(folded[i].Details, "likewise at "+under(o.FromHere, f.Place).String())
		} else {
			f.Details = slices.Clone(f.Details)
			first[key], folded = len(folded), append(folded, f)
		}
	}
	return folded
}

// Plain returns text as one line that a terminal or a CI log only prints: it
// holds no credentials, no control characters and no workflow command.
func Plain(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range git.RedactText(text) {
		switch {
		case r == '\t' || r == '\n':
			out.WriteByte(' ')
		case unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	line := strings.ReplaceAll(strings.ReplaceAll(out.String(), "##[", `#\#[`), "##vso[", `#\#vso[`)
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	return line
}

func under(root string, at textfile.Place) textfile.Place {
	if at.File != "" && !filepath.IsAbs(at.File) {
		at.File = path.Join(root, at.File)
	}
	return at
}

// subject says what the report is about, or is "" if it is about no commit.
func subject(r *report.Report) string {
	words := slices.DeleteFunc([]string{r.Version, r.Commit}, func(word string) bool { return word == "" })
	if r.Latest != "" {
		words = []string{"latest is", r.Latest + ":", r.Commit}
	}
	if r.Standing != "" && r.Commit == "" {
		words = append(words, "(commit unknown)")
	} else if r.Standing != "" {
		words = append(words, "("+r.Standing+")")
	}
	if r.Channel != "" && len(words) > 0 {
		return r.Channel + ": " + strings.Join(words, " ")
	}
	return strings.Join(words, " ")
}

// tally counts what keeps the report from being a clean pass.
func tally(r *report.Report) string {
	var parts []string
	count := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, diag.Counted(n, noun))
		}
	}
	count(report.Count(r.Findings, report.Error), "error")
	count(report.Count(r.Findings, report.Warning), "warning")
	count(len(r.Skipped()), "skipped check")
	if len(parts) == 0 {
		return ""
	}
	return ": " + strings.Join(parts, ", ")
}

// body returns a finding's cause, details and next step, a line each.
func body(f report.Finding, o Options) []string {
	lines := append([]string{f.Message}, f.Details...)
	if f.Severity == report.Error && f.Breaks != "" {
		lines = append(lines, f.Breaks.Sentence())
	}
	if f.Waived != "" {
		return append(lines, "waived: "+f.Waived)
	}
	label := "fix: "
	for step := range strings.Lines(o.Say(f.Fix)) {
		lines, label = append(lines, label+strings.TrimSuffix(step, "\n")), "then "
	}
	return lines
}

// columns returns the first column of a site and the one after it, counted from 1 in UTF-16 code
// units, as SARIF and editors count. A span is cut at the end of its line, and a site with no span
// is all of the line. Both are 0 if the line cannot be read.
func (o Options) columns(at textfile.Site) (start, end int) {
	if o.SourceLine == nil || at.Line == 0 {
		return 0, 0
	}
	line := strings.TrimSuffix(o.SourceLine(at.Place), "\r")
	from, to := 0, len(line)
	if at.Column > 0 {
		from = at.Column - 1
		to = min(to, from+at.Span.End-at.Span.Start)
	}
	if from >= to {
		return 0, 0
	}
	return columnAfter(line[:from]), columnAfter(line[:to])
}

// columnAfter returns the column, in UTF-16 code units, that follows the last line of text.
func columnAfter(text string) int {
	return len(utf16.Encode([]rune(text[strings.LastIndexByte(text, '\n')+1:]))) + 1
}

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

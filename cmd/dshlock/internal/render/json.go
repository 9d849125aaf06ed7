package render

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
)

// JSON writes any value as indented JSON with a final newline.
func JSON(w io.Writer, value any, options ...json.Options) error {
	text, err := json.Marshal(value, append(options, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))...)
	if err != nil {
		return err
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

// mustJSON writes a form of a report, with no credentials in any string.
func mustJSON(out *bytes.Buffer, value any, o Options) {
	redact := json.MarshalToFunc(func(e *jsontext.Encoder, text string) error {
		return e.WriteToken(jsontext.String(git.RedactText(text)))
	})
	say := json.MarshalToFunc(func(e *jsontext.Encoder, text report.Text) error { return json.MarshalEncode(e, o.Say(text)) })
	if err := JSON(out, value, json.WithMarshalers(json.JoinMarshalers(redact, say))); err != nil {
		panic(err) // a report holds a Go type that JSON cannot
	}
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func jsonReport(out *bytes.Buffer, r *report.Report, o Options) {
	mustJSON(out, struct {
		SchemaVersion int              `json:"schemaVersion"`
		Command       string           `json:"command"`
		Status        report.Status    `json:"status"`
		Channel       *string          `json:"channel"`
		Commit        *string          `json:"commit"`
		Version       *string          `json:"version"`
		Standing      *string          `json:"standing"`
		Checks        []report.Check   `json:"checks"`
		Findings      []report.Finding `json:"findings"`
		Result        report.Result    `json:",embed"`
	}{1, o.Command, r.Status(), orNull(r.Channel), orNull(r.Commit), orNull(r.Version), orNull(r.Standing), r.Checks, r.Findings, r.Result}, o)
}

type object = map[string]any

// GitHub's code scanning takes no more results in a run, and no more characters in a rule's description.
const (
	maxResults     = 25_000
	maxDescription = 1000
)

// sarif writes a SARIF 2.1.0 log that code scanning accepts. A skipped check is a notification of
// the run. So is a waived finding, since code scanning opens an alert for a suppressed result too.
func sarif(out *bytes.Buffer, r *report.Report, o Options) {
	var rules, results, notifications []object
	notify := func(level report.Severity, format string, args ...any) {
		notifications = append(notifications, object{"level": level, "message": sarifMessage(fmt.Sprintf(format, args...))})
	}
	for _, check := range r.Skipped() {
		notify(report.Warning, "skipped %s: %s", check.ID, o.Say(check.Reason))
	}
	ruleIndex := map[report.Code]int{}
	for i, f := range r.Findings {
		text := strings.Join(body(f, o), "\n")
		if f.Waived != "" {
			notify(report.Note, "%s: %s: %s", under(o.FromRepository, f.Place), f.Code, text)
			continue
		}
		if len(results) == maxResults {
			notify(report.Warning, "%s did not fit", diag.Counted(len(r.Findings)-i, "more finding"))
			break
		}
		if _, ok := ruleIndex[f.Code]; !ok {
			ruleIndex[f.Code] = len(rules)
			rules = append(rules, sarifRule(f.Code))
		}
		if f.File == "" {
			f.Site = projectPlace(r, o).Locate()
		}
		results = append(results, object{
			"ruleId": f.Code, "ruleIndex": ruleIndex[f.Code], "level": f.Severity,
			"message": sarifMessage(text), "locations": []object{sarifLocation(f.Site, o)},
		})
		if len(f.Edits) > 0 {
			results[len(results)-1]["fixes"] = []object{sarifFix(f, o)}
		}
	}
	mustJSON(out, object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "dshlock", "version": o.Version, "rules": rules}},
			"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": notifications}},
			"columnKind":  "utf16CodeUnits",
			"results":     results,
			"properties":  object{"status": r.Status(), "commit": orNull(r.Commit), "standing": orNull(r.Standing)},
		}},
	}, o)
}

// In a message, SARIF reads [text](target) as a link, and {0} as a placeholder.
var sarifEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifMessage(text string) object {
	return object{"text": sarifEscapes.Replace(git.RedactText(text))}
}

func sarifRule(code report.Code) object {
	kind, _ := diag.KindOf(code)
	help, full := sarifMessage(kind.Text()), sarifMessage(kind.Text())
	if help["markdown"] = kind.Text(); len(sarifEscapes.Replace(kind.Text())) > maxDescription {
		full = sarifMessage(kind.Summary)
	}
	return object{"id": code, "shortDescription": sarifMessage(kind.Summary), "fullDescription": full, "help": help}
}

func sarifLocation(at textfile.Site, o Options) object {
	at.Line = max(at.Line, 1)
	region := object{"startLine": at.Line, "endLine": at.Line}
	if start, end := o.columns(at); start > 0 {
		region["startColumn"], region["endColumn"] = start, end
	}
	return object{"physicalLocation": object{"artifactLocation": sarifFile(at.File, o), "region": region}}
}

func sarifFile(name string, o Options) object {
	uri := url.URL{Path: under(o.FromRepository, textfile.Place{File: name}).File}
	return object{"uri": uri.String(), "uriBaseId": "%SRCROOT%"}
}

// sarifFix gives a finding's edits, each by its bytes and by its lines and columns.
func sarifFix(f report.Finding, o Options) object {
	replacement := func(e report.Edit) object {
		region := object{"byteOffset": e.Start, "byteLength": e.End - e.Start}
		if o.SourceLine != nil {
			line := o.SourceLine(e.At.Place)
			before := line[:min(len(line), e.At.Column-1)]
			through := before + e.Old
			region["startLine"], region["startColumn"] = e.At.Line, columnAfter(before)
			region["endLine"], region["endColumn"] = e.At.Line+strings.Count(through, "\n"), columnAfter(through)
		}
		return object{"deletedRegion": region, "insertedContent": object{"text": e.Text}}
	}
	changes := lists.Map(lists.GroupBy(f.Edits, func(e report.Edit) string { return e.File }), func(edits []report.Edit) object {
		return object{"artifactLocation": sarifFile(edits[0].File, o), "replacements": lists.Map(edits, replacement)}
	})
	return object{"description": sarifMessage(o.Say(f.Fix)), "artifactChanges": changes}
}

// projectPlace stands for the whole project, since code scanning rejects a log in which one result has no place.
func projectPlace(r *report.Report, o Options) textfile.Place {
	if r.Pinned != nil && r.Pinned.At.File != "" {
		return r.Pinned.At
	}
	for _, name := range []string{"dsh-reference.lock.json", "upstream.json", "package.json", "go.mod"} {
		if at := (textfile.Place{File: name, Line: 1}); o.SourceLine != nil && o.SourceLine(at) != "" {
			return at
		}
	}
	return textfile.Place{File: "package.json"}
}

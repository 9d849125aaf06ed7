package render_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/dshlock/dshlock/audit" // declares the kinds of finding
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/cmd/dshlock/internal/render"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

func rendered(t *testing.T, format string, r *report.Report, o render.Options) string {
	var out strings.Builder
	require.NoError(t, render.Report(&out, format, r, o))
	return out.String()
}

func TestText(t *testing.T) {
	r := &report.Report{Channel: "stable", Version: "1.0.0", Commit: "abc", Standing: "reviewed"}
	diag.Check(r, "imports", diag.Errorf(report.Code("export-removed"), textfile.Place{File: "a.ts", Line: 19}, "X is gone").With("was: class X").Fixf("use Y\ninstall"))
	diag.Skipf(r, "types", "no tsc")
	o := render.Options{FromHere: "..", SourceLine: func(textfile.Place) string { return "\timport { X } from 'x'\r" }}
	assert.Equal(t, `stable: 1.0.0 abc (reviewed)

../a.ts:19: error: X is gone [export-removed]
   19 | import { X } from 'x'
      = was: class X
      = fix: use Y
      = then install

  failed  imports
  skipped types: no tsc
failed: 1 error, 1 skipped check
`, rendered(t, "text", r, o))
	o.Colour = true
	assert.Contains(t, rendered(t, "text", r, o), "\x1b[1;31merror\x1b[0m")
}

func TestNotesWithNoPlaceAreEachShown(t *testing.T) {
	r := &report.Report{}
	for _, text := range []string{"the first row", "the second row"} {
		diag.Check(r, "boot", diag.Notef(report.Code("release-fault"), textfile.Place{}, "%s failed", text))
	}
	assert.Contains(t, rendered(t, "text", r, render.Options{}), "the second row failed")
}

func TestTextFromOutsideStaysText(t *testing.T) {
	const hostile = "::stop-commands::x\n::error::x\r\x1b[2J\u202e ##[error] ``` <img> @all 100% https://ada:hunter2@example.com/a?token=hunter2"
	r := &report.Report{Version: "1.0.0"}
	diag.Check(r, "uses", diag.Errorf(report.Code("export-removed"), textfile.Place{File: "::a,b\n.ts", Line: 1}, "%s", hostile).With(hostile).Fixf("%s", hostile))
	diag.Skipf(r, "types", "%s", hostile)
	r.Switched = &report.Switched{Stale: []report.Text{report.Textf("%s", hostile)}}
	r.Next = []report.Action{report.Fetch.With(hostile)}
	for _, format := range render.Formats() {
		out := rendered(t, format, r, render.Options{SourceLine: func(textfile.Place) string { return hostile }})
		assert.NotContains(t, out, "hunter2", format)
		assert.NotContains(t, out, "\x1b", format)
		assert.NotContains(t, out, "\r", format)
		if format == "json" || format == "sarif" {
			assert.True(t, json.Valid([]byte(out)))
			continue
		}
		assert.NotContains(t, out, "\u202e", format)
		assert.NotContains(t, out, "##[", format)
		commands := 0
		for line := range strings.Lines(out) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") {
				commands++
			}
		}
		assert.Equal(t, map[string]int{"github": 2}[format], commands, format)
	}
	assert.Contains(t, rendered(t, "github", r, render.Options{}), `::error file=\%3A%3Aa%2Cb .ts,line=1,`)
	assert.Contains(t, rendered(t, "markdown", r, render.Options{}), "\n````text\n")
}

// placed has a finding with a span, one with no place and a waived one, and the options to show them.
func placed() (*report.Report, render.Options) {
	const line = "/* é😀 */ gone()\r"
	site := textfile.StartsOf([]byte(line)).Find([]byte(line), textfile.Place{File: "a.ts", Line: 1}, "gone")
	code := report.Code("export-removed")
	waived := diag.Notef(code, textfile.Place{File: "b.ts", Line: 2}, "also gone")
	waived.Waived = "old hosts"
	r := &report.Report{}
	diag.Check(r, "uses", diag.Errorf(code, site, "{0} is gone"), diag.Warningf(code, textfile.Place{}, "nowhere"), waived)
	diag.Skipf(r, "types", "no tsc")
	lines := map[string]string{"a.ts": line, "upstream.json": "{"}
	return r, render.Options{FromRepository: "app", SourceLine: func(at textfile.Place) string { return lines[at.File] }}
}

func TestAnnotationsSayWhereInTheirMessage(t *testing.T) {
	r, o := placed()
	assert.Equal(t, []string{
		"::warning title=dshlock skipped types::skipped types: no tsc",
		"::error file=app/a.ts,line=1,col=11,endColumn=15,title=dshlock export-removed::app/a.ts:1: {0} is gone [export-removed]",
		"::warning title=dshlock export-removed::nowhere [export-removed]",
		"::notice file=app/b.ts,line=2,title=dshlock export-removed::app/b.ts:2: also gone [export-removed]%0Awaived: old hosts",
	}, strings.Split(rendered(t, "github", r, o), "\n")[:4])
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Rules []struct{ FullDescription struct{ Text string } }
		}
	}
	Invocations []struct{ ToolExecutionNotifications json.RawMessage }
	Results     []struct{ Message, Locations json.RawMessage }
}

func runOf(t *testing.T, r *report.Report, o render.Options) sarifRun {
	var log struct{ Runs []sarifRun }
	require.NoError(t, json.Unmarshal([]byte(rendered(t, "sarif", r, o)), &log))
	return log.Runs[0]
}

func TestSARIFIsWhatCodeScanningTakes(t *testing.T) {
	r, o := placed()
	run := runOf(t, r, o)
	const location = `[{"physicalLocation": {"artifactLocation": {"uri": %q, "uriBaseId": "%%SRCROOT%%"},
		"region": {"startLine": 1, "endLine": 1, "startColumn": %d, "endColumn": %d}}}]`
	require.Len(t, run.Results, 2, "a waived finding opens no alert")
	assert.JSONEq(t, `{"text": "{{0}} is gone"}`, string(run.Results[0].Message))
	assert.JSONEq(t, fmt.Sprintf(location, "app/a.ts", 11, 15), string(run.Results[0].Locations))
	assert.JSONEq(t, fmt.Sprintf(location, "app/upstream.json", 1, 2), string(run.Results[1].Locations))
	assert.Contains(t, string(run.Invocations[0].ToolExecutionNotifications), "waived: old hosts")

	r = &report.Report{}
	kinds := diag.Kinds()
	for i := range 25_002 {
		diag.Add(r, diag.Errorf(kinds[i%len(kinds)].Code, textfile.Place{File: "a.ts", Line: i + 1}, "x"))
	}
	run = runOf(t, r, render.Options{})
	assert.Equal(t, 25_000, len(run.Results))
	assert.Contains(t, string(run.Invocations[0].ToolExecutionNotifications), "2 more findings did not fit")
	for _, rule := range run.Tool.Driver.Rules {
		assert.Regexp(t, `(?s)^.{1,1000}$`, rule.FullDescription.Text)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	r := &report.Report{}
	for line := range 5000 {
		diag.Add(r, diag.Errorf(report.Code("export-removed"), textfile.Place{File: "a.ts", Line: line + 1}, "gone"))
	}
	out := rendered(t, "markdown", r, render.Options{Command: "compat"})
	assert.Less(t, len(out), 65_536)
	assert.Contains(t, out, "more did not fit")
}

func TestActionsBecomeCommands(t *testing.T) {
	for want, action := range map[string]report.Action{
		"`dshlock fetch`":               report.Fetch.With(),
		"`dshlock generate --out a.go`": report.Generate.With("a.go"),
		"`dshlock review 'a b' --accept load= --harness-root ../h`":          report.AcceptBudget.With("a b", "load"),
		"`dshlock attest run --channel edge --harness-root ../h -- COMMAND`": report.AttestRun.With().On("edge"),
		"--tsc":    report.Compiler.With(),
		"`-C app`": report.ProjectFolder.With("app"),
	} {
		wrapped := fmt.Errorf("cause: %w", diag.NewError("run %s", action))
		assert.Equal(t, "cause: run "+want, render.Options{HarnessRoot: "../h"}.Say(report.Reason(wrapped)))
	}
}

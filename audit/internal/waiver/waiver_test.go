package waiver

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

func TestComments(t *testing.T) {
	for text, want := range map[string]string{
		"a() // dshlock-ignore x-y: gated\nb()":                      "x-y gated [f:1]",
		"// dshlock-ignore x-y: gated\r\n// on old hosts\r\na()\r\n": "x-y gated [f:3]",
		"{/* dshlock-ignore x-y: gated */}\n<A/>":                    "x-y gated [f:2]",
		"/* dshlock-ignore x-y: gated */ a()\nb()":                   "x-y gated [f:1]",
		"  # dshlock-ignore x-y: see http://a/b\n  - name: a":        "x-y see http://a/b [f:2]",
		"// dshlock-ignore x-y\na()":                                 "x-y  [f:2]",
		`const help = "write dshlock-ignore x-y: why"`:               "",
		"//\u00a0dshlock-ignore\u00a0x-y:\u00a0gated\na()":           "x-y gated [f:2]",
		"// dshlock-ignored":                                         "",
	} {
		got := ""
		for _, w := range InComments("f", []byte(text)) {
			got += fmt.Sprintf("%s %s %v", w.Code, w.Reason, w.Covers)
		}
		assert.Equal(t, want, got, text)
	}
}

var (
	removed = diag.Uses.Declare("member-removed", "")
	event   = diag.Uses.Declare("event-removed", "")
)

func TestAWaiverTakesOneKindOnOneLine(t *testing.T) {
	at := func(line int) textfile.Place { return textfile.Place{File: "f", Line: line} }
	r := &report.Report{}
	diag.Check(r, "one", diag.Errorf(removed, at(1), ""))
	diag.Check(r, "two", diag.Errorf(event, at(1), ""), diag.Errorf(removed, at(2), ""))
	InComments("f", []byte("a() // dshlock-ignore member-removed: gated\nb() // dshlock-ignore member-removed\nc() // dshlock-ignore member-removed: old")).Check(r)

	assert.Equal(t, []report.Check{{ID: "one", Status: report.Passed}, {ID: "two", Status: report.Failed}, {ID: "waivers", Status: report.Failed}}, r.Checks)
	var got []string
	for _, f := range r.Findings {
		got = append(got, fmt.Sprint(f.Line, " ", f.Severity, " ", f.Code))
	}
	assert.Equal(t, []string{"1 note member-removed", "1 error event-removed", "2 error member-removed", "2 error waiver-invalid", "3 warning waiver-unused"}, got)
}

func FuzzComments(f *testing.F) {
	f.Add("/* dshlock-ignore a: b */ c\n# dshlock-ignore")
	f.Fuzz(func(t *testing.T, text string) {
		for _, w := range InComments("f", []byte(text)) {
			for _, at := range w.Covers {
				assert.GreaterOrEqual(t, at.Line, w.At.Line)
			}
		}
	})
}

func TestWaiverOfARetiredCodeFailsNothing(t *testing.T) {
	var r report.Report
	InComments("a.js", []byte("use(props) // dshlock-ignore shape-changed: not the Harness's\n")).Check(&r)
	if assert.Len(t, r.Findings, 1) {
		assert.Equal(t, report.Warning, r.Findings[0].Severity)
	}
}

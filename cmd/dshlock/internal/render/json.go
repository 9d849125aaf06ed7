package render

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git"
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

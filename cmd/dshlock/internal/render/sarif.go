package render

import (
	"bytes"
	"net/url"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
)

type object = map[string]any

// sarif writes a SARIF 2.1.0 log. A skipped check is a notification of the run.
func sarif(out *bytes.Buffer, r *report.Report, o Options) {
	// In a message, SARIF reads [text](target) as a link.
	escape := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
	message := func(text string) object { return object{"text": escape.Replace(text)} }
	var rules, results, notifications []object
	ruleIndex := map[report.Code]int{}
	for _, f := range r.Findings {
		if _, ok := ruleIndex[f.Code]; !ok {
			ruleIndex[f.Code] = len(rules)
			kind, _ := f.Code.Kind()
			rules = append(rules, object{
				"id": f.Code, "shortDescription": message(kind.Summary),
				"help": object{"text": escape.Replace(kind.Text()), "markdown": kind.Text()},
			})
		}
		result := object{"ruleId": f.Code, "ruleIndex": ruleIndex[f.Code], "level": f.Severity, "message": message(strings.Join(body(f, o), "\n"))}
		if f.File != "" {
			uri := url.URL{Path: under(o.FromRepository, f.Place).File}
			result["locations"] = []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": uri.String(), "uriBaseId": "%SRCROOT%"},
				"region":           object{"startLine": max(f.Line, 1)},
			}}}
		}
		if f.Waived != "" {
			result["suppressions"] = []object{{"kind": "inSource", "justification": f.Waived}}
		}
		results = append(results, result)
	}
	for _, check := range r.Skipped() {
		notifications = append(notifications, object{"level": "warning", "message": message("skipped " + check.ID + ": " + o.Say(check.Reason))})
	}
	mustJSON(out, object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "dshlock", "version": o.Version, "rules": rules}},
			"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": notifications}},
			"results":     results,
			"properties":  object{"status": r.Status(), "commit": orNull(r.Commit), "standing": orNull(r.Standing)},
		}},
	}, o)
}

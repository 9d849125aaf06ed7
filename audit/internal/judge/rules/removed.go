package rules

import (
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/lists"
)

// Reviewed returns the rule for the services and events that, by a commit's review, went away. The record
// does what a second commit would: it shows that a name was the Harness's. The rule needs no source.
func Reviewed(release string, removed reviews.Removed) analysis.Rule {
	return analysis.Rule{
		Name: "reviewed", Ops: slices.Concat(services, events),
		Run: func(pass *analysis.Pass, u analysis.Use) {
			code, noun, had := codeServiceRemoved, "service", removed.Services
			if slices.Contains(events, u.Op) {
				code, noun, had = codeEventRemoved, "event", removed.Events
			}
			if had[u.Name] == "" || pass.To != nil && !u.After.Missing() {
				return
			}
			d := replaced(pass, u, analysis.Findingf(code, u.At, "the %s '%s' is gone in %s", noun, u.Name, release).
				With(fmt.Sprintf("by the review, commit %.12s had it", had[u.Name])).
				Fixf("do without it; with the source, which %s brings, the nearest name is given", report.Fetch))
			if d.Held = true; pass.To == nil {
				d.Alternative = lists.Find(pass.Project.Refs, func(other *project.Ref) bool {
					return other.File == u.File && other.Op == u.Op && had[other.Name] == "" && advice.Likely(u.Name, []string{other.Name}) != nil
				})
			}
			pass.Report(d)
		},
	}
}

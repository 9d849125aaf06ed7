package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/judge/rules"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// AddRemoved adds each use of a service or an event that, by the commit's review, went away.
func (v *Verdict) AddRemoved(s *project.Survey, removed reviews.Removed) {
	if !slices.ContainsFunc(s.Roots, func(root project.Root) bool { return removed.Services[root.Name]+removed.Events[root.Name] != "" }) {
		return
	}
	pass := v.pass()
	pass.Run(rules.Reviewed(pass.To.Name, removed))
	_, found := pass.Findings()
	said := map[textfile.Site]report.Code{}
	for _, f := range found.Findings {
		said[f.Site] = f.Code
	}
	v.Uses.Findings = append(slices.DeleteFunc(v.Uses.Findings, func(f analysis.Finding) bool { return said[f.Site] == f.Code }), found.Findings...)
}

// AgainstRemoved is [Verdict.AddRemoved] where there is no source.
func AgainstRemoved(p *project.Project, version string, removed reviews.Removed) []diag.Finding {
	return withoutSource(p, rules.Reviewed(version, removed))
}

// AgainstLedger checks a project's uses against what the ledger knows of a snapshot, which may be nil.
func AgainstLedger(p *project.Project, snapshot *ledger.Snapshot) []diag.Finding {
	if snapshot == nil {
		return nil
	}
	return withoutSource(p, rules.Ledger(snapshot))
}

func withoutSource(p *project.Project, rule analysis.Rule) []diag.Finding {
	pass := analysis.NewPass(p, nil, nil)
	pass.Run(rule)
	imports, uses := pass.Findings()
	return analysis.Outcome{Findings: slices.Concat(imports.Findings, uses.Findings)}.Final()
}

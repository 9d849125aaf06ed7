package judge

import (
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// AddRemoved makes an error of each use of a service or an event that, by the
// commit's review, went away. The record does what a second commit would: it
// shows that the name was the Harness's, and not another plugin's.
func (v *Verdict) AddRemoved(s *project.Survey, removed reviews.Removed) {
	if !slices.ContainsFunc(s.Roots, func(root project.Root) bool { return removed.Services[root.Name]+removed.Events[root.Name] != "" }) {
		return
	}
	t := v.trial()
	found := t.apply([]rule{func(t *trial, u use) []report.Finding {
		if f, gone := wentAway(u.Ref, t.to.Name, removed); gone && u.after.Missing() {
			return one(t.replace(u, f, "do without it; %s lists what there is", report.ShowAPI.With(t.to.Name)))
		}
		return nil
	}}, func(ref *project.Ref) bool {
		_, gone := wentAway(ref, "", removed)
		return gone
	})
	said := map[textfile.Site]report.Code{}
	for _, f := range found {
		said[f.Site] = f.Code
	}
	v.Uses.Findings = append(slices.DeleteFunc(v.Uses.Findings, func(f report.Finding) bool { return said[f.Site] == f.Code }), found...)
}

// AgainstRemoved is [Verdict.AddRemoved] where there is no source.
func AgainstRemoved(p *project.Project, version string, removed reviews.Removed) []report.Finding {
	var found findings
	others := map[*project.File][]string{}
	for _, ref := range p.Refs {
		if _, gone := wentAway(ref, version, removed); !gone && ref.Of == nil && !isImport(ref) {
			others[ref.File] = append(others[ref.File], ref.Name)
		}
	}
	for _, ref := range p.Refs {
		f, gone := wentAway(ref, version, removed)
		if !gone || p.Own.Covers(ref) {
			continue
		}
		if names := likely(ref.Name, others[ref.File]); len(names) > 0 {
			f = soften(f, "this file uses "+names[0]+" too, which may be the new name")
		}
		found.add(ref, f.Fixf("do without it; with the source, which %s brings, the nearest name is given", report.Fetch))
	}
	return found.list()
}

// wentAway returns the error for a ref, if it names something that was removed.
func wentAway(ref *project.Ref, release string, removed reviews.Removed) (report.Finding, bool) {
	code, noun, had := codeServiceRemoved, "service", removed.Services[ref.Name]
	if ref.Op == project.Listen || ref.Op == project.Emit {
		code, noun, had = codeEventRemoved, "event", removed.Events[ref.Name]
	} else if !resolve.NamesService(ref) {
		had = ""
	}
	if had == "" {
		return report.Finding{}, false
	}
	return code.Errorf(ref.At, "the %s '%s' is gone in %s", noun, ref.Name, release).With(fmt.Sprintf("by the review, commit %.12s had it", had)), true
}

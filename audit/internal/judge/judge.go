// Package judge finds what is broken in a project, and at which line, on one
// commit of DeepSeek Harness.
//
// [Against] derives everything from the commit's source, so it works on any
// commit, audited or not. A second commit only explains a finding, and settles
// what one alone leaves in doubt. [AgainstLedger] is the lesser check that needs
// no source.
//
// The package only drives: the rules are in rules and rows, and analysis gives their findings a severity.
package judge

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/judge/fold"
	"github.com/dshlock/dshlock/audit/internal/judge/rows"
	"github.com/dshlock/dshlock/audit/internal/judge/rules"
	"github.com/dshlock/dshlock/audit/internal/packed"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Verdict is what the rules found, by check.
type Verdict struct {
	Imports, Uses analysis.Outcome
	// Stored is about the formats of stored data. It is nil without a second commit.
	// StoredInUse is about those that the project itself uses.
	Stored, StoredInUse *analysis.Outcome
	// Types is nil unless [Verdict.AddTypes] was called.
	Types *analysis.Outcome

	// pass returns the pass, which for a verdict from the cache has yet to be set up.
	pass func() *analysis.Pass `packed:"-"`
	// These say which checks had something to read.
	hasImports, hasUses bool
	touched             map[textfile.Place]bool
}

// against is [Against] without the cache.
func against(pass *analysis.Pass) *Verdict {
	p := pass.Project
	hasUses := slices.ContainsFunc(p.Refs, func(ref *project.Ref) bool { return !analysis.IsImport(ref) })
	v := &Verdict{
		hasImports: p.HasCode() || slices.ContainsFunc(p.Refs, analysis.IsImport),
		hasUses:    p.HasCode() || hasUses || slices.ContainsFunc(p.Files, func(f *project.File) bool { return len(f.Rows) > 0 }),
	}
	pass.Run(slices.Concat(rules.Code(), rows.Rules())...)
	if v.Imports, v.Uses = pass.Findings(); hasUses {
		v.Uses.Doubt = cmp.Or(pass.To.Unreadable(), v.Uses.Doubt)
	}
	if pass.From != nil {
		v.Stored, v.touched = storedVersions(pass, func(harness.Version) bool { return true }), touched(pass)
		v.StoredInUse = storedVersions(pass, func(format harness.Version) bool {
			return v.touched[format.Place] || format.Name == harness.SessionFormat && slices.ContainsFunc(p.Refs, func(ref *project.Ref) bool { return ref.Name == "sessionPersistence" })
		})
	}
	// It takes the form that it would have from the cache, so that the two are equal.
	settled := new(Verdict)
	packed.Decode(packed.Encode(v), settled)
	return settled
}

// AddTypes adds the compiler's new errors. One that a finding already covers goes into that finding.
func (v *Verdict) AddTypes(diagnostics []typecheck.Diagnostic, doubt report.Text) {
	if v.Types = (&analysis.Outcome{Doubt: doubt}); len(diagnostics) > 0 {
		v.Types.Findings = fold.Merge(v.pass(), diagnostics, v.Imports.Findings, v.Uses.Findings)
	}
}

// AddTo lists the checks in a report. One that had nothing to read is left out.
func (v *Verdict) AddTo(r *report.Report) {
	add := func(id string, o *analysis.Outcome) {
		if o != nil {
			diag.CheckOrSkip(r, id, o.Doubt, o.Final()...)
		}
	}
	if v.hasImports {
		add("imports", &v.Imports)
	}
	if v.hasUses {
		add("uses", &v.Uses)
	}
	add("stored-data", v.Stored)
	add("types", v.Types)
}

// Touched returns where the earlier commit declares what the project uses. For
// an entry point, that is its file with no line.
func (v *Verdict) Touched() map[textfile.Place]bool { return v.touched }

func touched(pass *analysis.Pass) map[textfile.Place]bool {
	places, seen := map[textfile.Place]bool{}, map[*resolve.Target]bool{}
	for _, ref := range pass.Project.Refs {
		before := pass.From.Resolve(ref)
		if !before.Found() || seen[before] || pass.Project.Own.Covers(ref) {
			continue
		}
		seen[before] = true
		for _, d := range before.Decls {
			places[d.Place()] = true
		}
		if ref.Op == project.Module || ref.Op == project.Row {
			places[textfile.Place{File: pass.From.Entry(ref.Name).File}] = true
		}
	}
	return places
}

// Reading says in a report how much of the project was read. It lists the check
// "files" as skipped if a file that may hold uses could not be.
func Reading(r *report.Report, p *project.Survey) {
	r.Read = ReadOf(p)
	if reasons := p.Unread; len(reasons) > 0 {
		diag.Skipf(r, "files", "%s could not be read: %s; mend each, or have git ignore it", diag.Counted(len(reasons), "file"), diag.Some(reasons, 3))
	}
}

// ReadOf says how much of a project was read.
func ReadOf(p *project.Survey) *report.Read {
	return &report.Read{Files: len(p.Files), Uses: p.Uses, Unfollowed: slices.Clip(p.Unfollowed)}
}

// Against judges a project against the commit to; from may be nil. A verdict depends on nothing but the commits
// and what was read of the project, so one that had no doubt is kept in the cache with a record of those reads.
func Against(s *project.Survey, to, from *resolve.Release) *Verdict {
	pass := sync.OnceValue(func() *analysis.Pass { return analysis.NewPass(s.Project(), to, from) })
	inputs := []string{"verdict", identity(to), identity(from)}
	v, cached := project.Recall[Verdict](s, inputs...)
	if !cached {
		if v = *against(pass()); v.isSure() && to.Sound() && (from == nil || from.Sound()) {
			project.Keep(s, v, inputs...)
		}
	}
	v.pass = pass
	return &v
}

func (v *Verdict) isSure() bool {
	return v.Imports.Doubt.IsZero() && v.Uses.Doubt.IsZero() && (v.Stored == nil || v.Stored.Doubt.IsZero())
}

// identity stands for all that a release says. The repository is part of it, as a partial clone may say less.
func identity(r *resolve.Release) string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%q %s %q", r.Commit.Repo.Path, r.Commit.ID, r.Name)
}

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

var codeStoredVersionChanged = diag.Uses.Declare("stored-version-changed",
	"The Session format or a storage domain has another version at the new commit.",
	"This concerns your users' data, whatever the project's code does. A Harness does not read what a later",
	"version wrote, so there is no way back once it has run. Back up DSH's home, and test with a `DSH_HOME`",
	"of its own.")

// storedVersions warns of each wanted format whose version differs.
func storedVersions(pass *analysis.Pass, wanted func(harness.Version) bool) *analysis.Outcome {
	var found []analysis.Finding
	var unknown []string
	before, _ := pass.From.Versions()
	after, _ := pass.To.Versions()
	for _, old := range before {
		i := slices.IndexFunc(after, func(v harness.Version) bool { return v.Name == old.Name })
		if i < 0 || !old.Present() || !wanted(old) || after[i].Present() && after[i].Number == old.Number {
			continue
		}
		now, what := after[i], "the storage domain "+old.Name
		if old.Name == harness.SessionFormat {
			what = "the Session format"
		}
		if !now.Present() {
			unknown = append(unknown, "the version of "+what)
			continue
		}
		f := diag.Warningf(codeStoredVersionChanged, textfile.Place{}, "%s goes from version %d to %d in %s", what, old.Number, now.Number, pass.To.Name).
			With("declared in " + now.Place.String()).
			Fixf("back up DSH's home first, and test the move in a home of its own")
		switch {
		case slices.Contains(now.Accepts, old.Number):
			f = f.With(pass.To.Name + " still reads what " + pass.From.Name + " wrote")
		case now.Number < old.Number:
			f = f.With(pass.To.Name + " does not read what " + pass.From.Name + " wrote")
		}
		if now.Number > old.Number && !slices.Contains(old.Accepts, now.Number) {
			f = f.With("there is no way back: " + pass.From.Name + " does not read what " + pass.To.Name + " writes")
		}
		if old.Name == harness.SessionFormat && min(old.Number, now.Number) == 0 {
			f = f.With("going back to format 0 can split a Session in two, in silence: that release goes on in a file of its own, which the later one never reads")
		}
		found = append(found, analysis.Finding{Finding: f})
	}
	return &analysis.Outcome{Findings: found, Doubt: cmp.Or(pass.NoAnswer(unknown), pass.From.Unreadable(), pass.To.Unreadable())}
}

// Package judge finds what is broken in a project, and at which line, on one
// commit of DeepSeek Harness.
//
// [Against] derives everything from the commit's source, so it works on any
// commit, audited or not. A second commit only explains a finding, and settles
// what one alone leaves in doubt. [AgainstLedger] is the lesser check that needs
// no source.
//
// Each kind of finding is declared beside its rule. What the project guards, or
// does in a test, is a warning.
package judge

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/packed"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Verdict is what the rules found, by check.
type Verdict struct {
	Imports, Uses Outcome
	// Stored is about the formats of stored data. It is nil without a second commit.
	Stored *Outcome
	// Types is nil unless [Verdict.AddTypes] was called.
	Types *Outcome

	// trial returns the trial, which for a verdict from the cache has yet to be set up.
	trial func() *trial `packed:"-"`
	// These say which checks had something to read.
	hasImports, hasUses bool
	touched             map[textfile.Place]bool
}

// An Outcome is what one check found.
type Outcome struct {
	Findings []report.Finding
	// Doubt says what could not be judged, or is empty.
	Doubt report.Text
}

// Against judges a project against a commit. The earlier one may be nil.
func Against(p *project.Project, at, earlier *resolve.Release) *Verdict {
	t := newTrial(p, at, earlier)
	v := &Verdict{
		hasImports: p.HasCode() || slices.ContainsFunc(p.Refs, isImport),
		hasUses:    p.HasCode() || slices.ContainsFunc(p.Refs, isOtherUse) || slices.ContainsFunc(p.Files, func(f *project.File) bool { return len(f.Rows) > 0 }),
	}
	v.Imports = Outcome{t.apply(importRules(), isImport), t.doubt()}
	v.Uses = Outcome{append(t.apply(useRules(), isOtherUse), t.judgeRows()...), t.doubt()}
	if slices.ContainsFunc(p.Refs, isOtherUse) {
		v.Uses.Doubt = cmp.Or(at.Unreadable(), v.Uses.Doubt)
	}
	if earlier != nil {
		v.Stored = &Outcome{t.storedVersionsChanged(), cmp.Or(t.doubt(), earlier.Unreadable(), at.Unreadable())}
		v.touched = t.touched()
	}
	// It takes the form that it would have from the cache, so that the two are equal.
	settled := &Verdict{trial: func() *trial { return t }}
	packed.Decode(packed.Encode(v), settled)
	return settled
}

// AddTypes adds the compiler's new errors. One that a finding already covers goes into that finding.
func (v *Verdict) AddTypes(diagnostics []typecheck.Diagnostic, doubt report.Text) {
	if v.Types = (&Outcome{Doubt: doubt}); len(diagnostics) > 0 {
		v.Types.Findings = v.trial().merge(diagnostics, v.Imports.Findings, v.Uses.Findings)
	}
}

// AddTo lists the checks in a report. One that had nothing to read is left out.
func (v *Verdict) AddTo(r *report.Report) {
	add := func(id string, o *Outcome) {
		if o != nil {
			r.CheckOrSkip(id, o.Doubt, o.Findings...)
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

func (t *trial) touched() map[textfile.Place]bool {
	places, seen := map[textfile.Place]bool{}, map[*resolve.Target]bool{}
	for _, ref := range t.project.Refs {
		before := t.from.Resolve(ref)
		if !before.Found() || seen[before] || t.project.Own.Covers(ref) {
			continue
		}
		seen[before] = true
		for _, d := range before.Decls {
			places[d.Place()] = true
		}
		if ref.Op == project.Module || ref.Op == project.Row {
			places[textfile.Place{File: t.from.Entry(ref.Name).File}] = true
		}
	}
	return places
}

// Reading says in a report how much of the project was read. It lists the check
// "files" as skipped if a file that may hold uses could not be.
func Reading(r *report.Report, p *project.Survey) {
	r.Read = ReadOf(p)
	if reasons := p.Unread; len(reasons) > 0 {
		r.Skipf("files", "%s could not be read: %s; mend each, or have git ignore it", report.Counted(len(reasons), "file"), report.Some(reasons, 3))
	}
}

// ReadOf says how much of a project was read.
func ReadOf(p *project.Survey) *report.Read {
	return &report.Read{Files: len(p.Files), Uses: p.Uses}
}

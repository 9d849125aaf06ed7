// Package waiver lets a project accept one finding, in place and with a reason.
//
// In TypeScript, JavaScript and YAML, a waiver is a comment on the finding's
// line, or alone on a line above it:
//
//	// dshlock-ignore member-removed: only called on 0.1.0
//
// JSON and lockfiles keep no comments, so a package.json waives findings in
// itself and in the lockfile beside it by a text that their line holds:
//
//	"dshlock": {"ignore": [{"code": "host-dependency", "on": "dsh-llm", "reason": "bundled"}]}
package waiver

import (
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

var codeInvalid = diag.Waivers.Declare("waiver-invalid",
	"A waiver gives no reason, or names a finding that does not exist or cannot be waived.",
	"Only findings in a project's own code and dependencies can be waived. A refusal never can.")

var codeUnused = diag.Waivers.Declare("waiver-unused",
	"A waiver matches no finding of this run.",
	"Delete it, unless it is for a release of DSH that this run did not look at.")

// retired is a kind of finding that no longer exists. A stored waiver may still name it, and fails nothing.
const retired report.Code = "shape-changed"

// A Waiver accepts the findings of one kind on some lines.
type Waiver struct {
	Code   report.Code
	Reason string
	// At is where the waiver stands.
	At textfile.Place
	// Covers are the lines whose findings it accepts.
	Covers []textfile.Place
}

// A Set is the waivers of a project.
type Set []Waiver

// Apply turns the findings of r that are waived into notes. It returns which
// of the waivers were used.
func (s Set) Apply(r *report.Report) (used []bool) {
	type target struct {
		code report.Code
		at   textfile.Place
	}
	waivers := map[target]int{}
	for i, w := range slices.Backward(s) {
		if _, invalid := w.fault(); !invalid {
			for _, at := range w.Covers {
				waivers[target{w.Code, at}] = i
			}
		}
	}
	used = make([]bool, len(s))
	diag.Revise(r, func(f diag.Finding) []diag.Finding {
		if i, ok := waivers[target{f.Code, f.Place}]; ok {
			used[i], f.Severity, f.Waived = true, report.Note, s[i].Reason
		}
		return []diag.Finding{f}
	})
	return used
}

// Check is [Set.Apply], and then reports the waivers that are wrong or unused.
func (s Set) Check(r *report.Report) {
	if len(s) == 0 {
		return
	}
	var findings []diag.Finding
	for i, used := range s.Apply(r) {
		if fault, invalid := s[i].fault(); invalid {
			findings = append(findings, fault)
		} else if !used {
			findings = append(findings, diag.Warningf(codeUnused, s[i].At, "this waiver of %s matches no finding of this run", s[i].Code).
				Fixf("delete it, unless it is for another release of DSH"))
		}
	}
	diag.Check(r, "waivers", findings...)
}

func (w Waiver) fault() (f diag.Finding, invalid bool) {
	switch kind, known := diag.KindOf(w.Code); {
	case w.Code == retired:
		return diag.Warningf(codeUnused, w.At, "%s is no longer reported", w.Code).Fixf("delete this waiver"), true
	case !known:
		return diag.Errorf(codeInvalid, w.At, "%q is not the code of a finding", w.Code).Fixf("use the code in brackets after the finding; %s lists them", report.Explain), true
	case !kind.Waivable:
		return diag.Errorf(codeInvalid, w.At, "%s cannot be waived", w.Code).Fixf("delete the waiver; %s says what to do", report.Explain.With(string(w.Code))), true
	case w.Reason == "":
		return diag.Errorf(codeInvalid, w.At, "this waiver of %s gives no reason", w.Code).Fixf("say why the finding does not matter, as in `dshlock-ignore %s: REASON`", w.Code), true
	}
	return f, false
}

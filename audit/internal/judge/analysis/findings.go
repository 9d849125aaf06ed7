package analysis

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

// An Outcome is what one check found.
type Outcome struct {
	Findings []Finding
	// Doubt says what could not be judged, or is empty.
	Doubt report.Text
}

// Final returns the findings as a report has them.
func (o Outcome) Final() []diag.Finding {
	findings := lists.Map(o.Findings, Finding.Final)
	diag.Sort(findings)
	return findings
}

// A weighed is a diagnostic with the finding that it becomes.
type weighed struct {
	Diagnostic
	finding Finding
}

// Findings gives the diagnostics their severity, drops those that repeat others,
// and returns them by whether they are about imports. The pass then forgets them.
func (p *Pass) Findings() (imports, uses Outcome) {
	var all []weighed
	for _, d := range p.diagnostics {
		if f, keep := p.weigh(d); keep {
			all = append(all, weighed{d, f})
		}
	}
	outcomes := map[bool]*Outcome{true: &imports, false: &uses}
	for _, w := range merged(withoutRebuilt(withoutLesser(all))) {
		if w.use.Mirror != "" {
			w.finding.Finding = w.finding.With("the project's own " + w.use.Mirror + " describes it here, which hides the change from the compiler")
		}
		if w.use.File.Built {
			w.finding.Finding = w.finding.With("this is build output: if its source is already mended, build again")
		}
		o := outcomes[IsImport(w.use.Ref)]
		o.Findings = append(o.Findings, w.finding)
	}
	for imported, places := range p.undecided {
		outcomes[imported].Doubt = p.NoAnswer(places)
	}
	p.diagnostics = nil
	clear(p.undecided)
	return imports, uses
}

// NoAnswer says that the commit's source does not answer for some things. It is empty if there are none.
func (p *Pass) NoAnswer(things []string) report.Text {
	if len(things) == 0 {
		return report.Text{}
	}
	return report.Textf("the source of %s gives no answer for %s; check by hand, or run %s if the clone lacks objects", p.To.Name, diag.Some(things, 3), report.Fetch)
}

// withoutLesser leaves each use with what one rule says: the first that finds an error, or else
// the first. It drops the hints on a line of which an earlier rule speaks.
func withoutLesser(all []weighed) []weighed {
	heard, firstRank := map[*project.Ref]weighed{}, map[textfile.Site]int{}
	for _, w := range all {
		if first, ok := heard[w.use.Ref]; !ok || w.finding.Severity == report.Error && first.finding.Severity != report.Error {
			heard[w.use.Ref] = w
		}
		if rank, ok := firstRank[w.line()]; !ok || w.rank < rank {
			firstRank[w.line()] = w.rank
		}
	}
	return slices.DeleteFunc(all, func(w weighed) bool {
		return w.rank != heard[w.use.Ref].rank || w.Effect == Hint && w.rank > firstRank[w.line()]
	})
}

// withoutRebuilt drops what build output only repeats of its package's source, as the next build mends it.
func withoutRebuilt(all []weighed) []weighed {
	inSource := map[[2]string]bool{}
	for _, w := range all {
		if !w.use.File.Built && !w.use.File.Test {
			inSource[[2]string{w.use.File.Package, w.subject()}] = true
		}
	}
	return slices.DeleteFunc(all, func(w weighed) bool {
		return w.use.File.Built && inSource[[2]string{w.use.File.Package, w.subject()}]
	})
}

// merged makes one finding, with the edits of all, of those that say the same of one line or tell a file of one declaration.
func merged(all []weighed) (list []weighed) {
	type key struct {
		at      textfile.Site
		subject string
		decl    *ts.Decl
	}
	seen := map[key]int{}
	for _, w := range all {
		k := key{at: w.line(), subject: w.subject()}
		if w.Once != nil {
			k = key{at: textfile.Place{File: w.File}.Locate(), decl: w.Once}
		}
		i, repeated := seen[k]
		if !repeated {
			seen[k], list = len(list), append(list, w)
			continue
		}
		edits := list[i].finding.Editing(w.Edits...).Edits
		if w.finding.Severity == report.Error {
			list[i] = w
		}
		list[i].finding.Edits = edits
	}
	return list
}

// subject identifies what a diagnostic says, wherever it stands.
func (d Diagnostic) subject() string {
	return strings.Join([]string{string(d.Code), d.use.String(), d.use.Field, d.Part}, "\x00")
}

// line returns a diagnostic's line or, as one line of a minified file holds many statements, its place in that line.
func (d Diagnostic) line() textfile.Site {
	const minified = 400 // the column past which a line is taken for minified code
	if d.Column > minified {
		return d.Site
	}
	return d.Place.Locate()
}

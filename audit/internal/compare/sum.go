package compare

import (
	"cmp"
	"path"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/sourcemap"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// storedData is the check whose findings are about the move, and not about any one project.
const storedData = "stored-data"

// summed returns one report of all the projects on the target with that index.
func (b *batch) summed(all []*checked, target int) *report.Report {
	r := &report.Report{Commit: b.targets[target].Base.ID, Version: b.targets[target].version}
	r.Read, r.Several = &report.Read{}, &report.Several{Lines: map[textfile.Place]string{}}
	told := map[string]bool{}
	for _, c := range all {
		own := c.reports[target]
		within := func(at textfile.Place) textfile.Place {
			return textfile.Place{File: path.Join(c.about.Path, at.File), Line: at.Line}
		}
		for _, f := range own.Findings {
			if f.Check == storedData && told[f.Message] {
				continue
			}
			told[f.Message], r.Several.Lines[within(f.Place)] = true, c.lines[f.Place]
			f.Place, f.Edits, f.Related = within(f.Place), nil, nil // the project's own list has those, from its root
			r.Findings = append(r.Findings, f)
		}
		own.Findings = slices.DeleteFunc(own.Findings, func(f report.Finding) bool { return f.Check == storedData })
		if r.Outcome = max(r.Outcome, own.Outcome); target < len(c.effects) {
			c.about.Effect = c.effects[target]
		}
		r.Several.Projects = append(r.Several.Projects, withVerdict(c.about, own))
		if own.Read != nil {
			r.Read.Add(c.about.Path, own.Read)
		}
	}
	r.Checks = summedChecks(r.Several.Projects)
	return r
}

// withVerdict returns p with the outcome of its report.
func withVerdict(p report.Project, r *report.Report) report.Project {
	row := rowOf(r)
	p.Status, p.Cause, p.From, p.Read, p.Checks, p.Findings = row.Status, row.Cause, r.From, r.Read, r.Checks, r.Findings
	switch {
	case row.Errors > 0:
		p.Verdict = report.Breaks
	case row.Warnings > 0 && len(r.Unchecked()) == 0:
		p.Verdict, p.Cause = report.MayBreak, report.Textf("%s: %s", r.Findings[0].Place, r.Findings[0].Message)
	case row.Status == report.Incomplete:
		p.Verdict, p.Cause = report.CouldNotTell, append(r.Unchecked(), r.Skipped()...)[0].Reason
	default:
		p.Verdict = report.Fine
	}
	return p
}

// summedChecks lists each check that ran once, as failed if it did for any
// project. A check that was skipped is listed for each reason, with its projects.
func summedChecks(projects []report.Project) []report.Check {
	type key struct{ id, reason string }
	var checks []report.Check
	index, names := map[key]int{}, map[int][]string{}
	for _, p := range projects {
		for _, check := range p.Checks {
			k := key{id: check.ID}
			if check.Status == report.Skipped {
				k.reason = check.Reason.String()
			}
			i, listed := index[k]
			if !listed {
				i, index[k], checks = len(checks), len(checks), append(checks, check)
			}
			if names[i] = append(names[i], p.Name); check.Status == report.Failed {
				checks[i].Status = report.Failed
			}
		}
	}
	for i, check := range checks {
		if check.Status == report.Skipped {
			checks[i].Reason = report.Textf("%s: %s", diag.Some(names[i], 3), check.Reason)
		}
	}
	return checks
}

// maxQuoted is the length of the longest line of a project that a report keeps.
const maxQuoted = 500

// addOrigins gives each finding in built code the line that it was made from, where a source map says.
func addOrigins(r *report.Report, files textfile.Files) {
	for name, findings := range byFile(r) {
		if !ts.IsCode(name) || ts.IsTypeScript(name) {
			continue
		}
		sources := sourcemap.Of(files, name)
		for _, f := range findings {
			if at, text := sources.Origin(f.Site); at.File != "" {
				if len(text) > maxQuoted {
					text = ""
				}
				*f = report.Finding(diag.Finding(*f).Quoting(report.Related{Role: "source", Place: at, Text: cmp.Or(text, "the line that this was built from")}))
			}
		}
	}
}

// linesOf returns the text of the lines that have findings.
func linesOf(r *report.Report, files textfile.Files) map[textfile.Place]string {
	found, read := map[textfile.Place]string{}, textfile.LineReader(files)
	for _, findings := range byFile(r) {
		for _, f := range findings {
			if line := read(f.Place); len(line) <= maxQuoted {
				found[f.Place] = line
			}
		}
	}
	return found
}

func byFile(r *report.Report) map[string][]*report.Finding {
	files := map[string][]*report.Finding{}
	for i, f := range r.Findings {
		files[f.File] = append(files[f.File], &r.Findings[i])
	}
	return files
}

package compare

import (
	"cmp"

	"github.com/dshlock/dshlock/audit/internal/sourcemap"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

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

package resolve

import (
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/report"
)

// maxDeclarations is the most overloads or parts of one declaration that a finding quotes.
const maxDeclarations = 3

// Quote returns some declarations of r as the related places of a finding.
func (r *Release) Quote(role string, decls []harness.Decl) (places []report.Related) {
	for _, d := range decls[:min(len(decls), maxDeclarations)] {
		places = append(places, report.Related{Role: role, Commit: r.Commit.ID, Place: d.Place(), Text: Clip(d.Signature())})
	}
	return places
}

// Clip shortens a text that is too long for one line of a finding.
func Clip(text string) string {
	const most = 300
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

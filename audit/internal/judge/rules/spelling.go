package rules

import (
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/resolve"
)

// minTelling is the length from which two names that differ by one slip are hardly ever both meant.
const minTelling = 5

// misspelt returns the name of the Harness's that u's own is one slip away from, or "".
// A name that the earlier commit, the project or another table of the Harness has is no slip.
func misspelt(pass *analysis.Pass, u analysis.Use) string {
	if !u.After.Missing() || u.Lost() || isListed(pass.To, u.Name) || pass.Project.Own.Declares(u.Ref) {
		return ""
	}
	for _, symbol := range u.After.Among.Symbols {
		if len(symbol.Name) >= minTelling && isSlip(u.Name, symbol.Name) && !resolve.IsPrivate(symbol.Decls) &&
			(!resolve.NamesService(u.Ref) || pass.To.Services("").Get(symbol.Name).Present()) {
			return symbol.Name
		}
	}
	return ""
}

// isSlip reports whether one name becomes another by adding, dropping or changing a letter, or by swapping two neighbours.
func isSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

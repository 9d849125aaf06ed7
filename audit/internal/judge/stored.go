package judge

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

var codeStoredVersionChanged = diag.Uses.Declare("stored-version-changed",
	"The Session format or a storage domain has another version at the new commit.",
	"This concerns your users' data, whatever the project's code does. A Harness does not read what a later",
	"version wrote, so there is no way back once it has run. Back up DSH's home, and test with a `DSH_HOME`",
	"of its own.")

// storedVersions warns of each format whose version differs. No line of
// the project need use it: the data is its users'.
func storedVersions(pass *analysis.Pass) *analysis.Outcome {
	var found []analysis.Finding
	var unknown []string
	before, _ := pass.From.Versions()
	after, _ := pass.To.Versions()
	for _, old := range before {
		i := slices.IndexFunc(after, func(v harness.Version) bool { return v.Name == old.Name })
		if i < 0 || !old.Present() || after[i].Present() && after[i].Number == old.Number {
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

package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

var codeStoredVersionChanged = report.Declare(report.Kind{
	Code: "stored-version-changed", Topic: report.Uses, Waivable: true,
	Summary: "The Session format or a storage domain has another version at the new commit.",
	Doc: "This concerns your users' data, whatever the project's code does. A Harness does not read what a later " +
		"version wrote, so there is no way back once it has run. Back up DSH's home, and test with a `DSH_HOME` " +
		"of its own.",
})

// storedVersionsChanged warns of each format whose version differs. No line of
// the project need use it: the data is its users'.
func (t *trial) storedVersionsChanged() (found []report.Finding) {
	before, _ := t.from.Versions()
	after, _ := t.to.Versions()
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
			t.unknown = append(t.unknown, "the version of "+what)
			continue
		}
		f := codeStoredVersionChanged.Warningf(textfile.Place{}, "%s goes from version %d to %d in %s", what, old.Number, now.Number, t.to.Name).
			With("declared in " + now.Place.String()).
			Fixf("back up DSH's home first, and test the move in a home of its own")
		switch {
		case slices.Contains(now.Accepts, old.Number):
			f = f.With(t.to.Name + " still reads what " + t.from.Name + " wrote")
		case now.Number < old.Number:
			f = f.With(t.to.Name + " does not read what " + t.from.Name + " wrote")
		}
		if now.Number > old.Number && !slices.Contains(old.Accepts, now.Number) {
			f = f.With("there is no way back: " + t.from.Name + " does not read what " + t.to.Name + " writes")
		}
		found = append(found, f)
	}
	return found
}

package compat

import (
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/lock/textfile"
)

const codeStoredVersionChanged report.Code = "stored-version-changed"

// storedVersionsChanged warns of each format whose version differs. No line of
// the project need use it: the data is its users'.
func (m *move) storedVersionsChanged() (found []report.Finding) {
	before, _ := m.from.Versions()
	after, _ := m.to.Versions()
	for _, old := range before {
		i := slices.IndexFunc(after, func(v surface.Version) bool { return v.Name == old.Name })
		if i < 0 || !old.Present() || after[i].Present() && after[i].Number == old.Number {
			continue
		}
		now, what := after[i], "the storage domain "+old.Name
		if old.Name == surface.SessionFormat {
			what = "the Session format"
		}
		if !now.Present() {
			m.unknown = append(m.unknown, "the version of "+what)
			continue
		}
		f := codeStoredVersionChanged.Warningf(textfile.Place{}, "%s goes from version %d to %d in %s", what, old.Number, now.Number, m.to.name).
			With("declared in " + now.Place.String()).
			Fixf("back up DSH's home first, and test the move in a home of its own")
		switch {
		case slices.Contains(now.Accepts, old.Number):
			f = f.With(m.to.name + " still reads what " + m.from.name + " wrote")
		case now.Number < old.Number:
			f = f.With(m.to.name + " does not read what " + m.from.name + " wrote")
		}
		if now.Number > old.Number && !slices.Contains(old.Accepts, now.Number) {
			f = f.With("there is no way back: " + m.from.name + " does not read what " + m.to.name + " writes")
		}
		found = append(found, f)
	}
	return found
}

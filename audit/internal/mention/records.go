package mention

import "github.com/dshlock/dshlock/audit/report"

// recordChanges finds the record types that are gone.
func (m *Move) recordChanges() (changes []change) {
	after, events := m.to.Records(), m.to.Events("")
	for _, old := range m.from.Records().Symbols {
		if len(old.Decls) > 0 && after.Get(old.Name).Absent() && !events.Get(old.Name).Present() {
			was := quote(m.from, "was", old.Decls[0].Place(), old.Name)
			changes = append(changes, change{Kind: record, Name: old.Name, Quotes: []report.Related{was}})
		}
	}
	return changes
}

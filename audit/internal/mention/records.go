package mention

import (
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/payload"
	"github.com/dshlock/dshlock/audit/report"
)

// recordChanges finds the record types that are gone, and those whose data has
// another shape. It also lists all whose shape changed in any way while the
// Session format kept its number.
func (m *Move) recordChanges() (changes []change, unannounced map[string][]string) {
	unannounced = map[string][]string{}
	old, oldKnown := versionOf(m.from.Surface, harness.SessionFormat)
	now, nowKnown := versionOf(m.to.Surface, harness.SessionFormat)
	sameFormat := oldKnown && nowKnown && old.Number == now.Number
	records, events := m.to.Records(), m.to.Events("")
	shapesBefore, shapesAfter := payload.Records(m.from.Surface), payload.Records(m.to.Surface)
	for _, before := range m.from.Records().Symbols {
		if len(before.Decls) == 0 {
			continue
		}
		c := change{Kind: record, Name: before.Name, Quotes: []report.Related{quote(m.from, "was", before.Decls[0].Place(), before.Name)}}
		switch after := records.Get(c.Name); {
		case after.Absent() && !events.Get(c.Name).Present():
			changes = append(changes, c)
		case len(after.Decls) > 0:
			differences := shapesBefore[c.Name].Changes(shapesAfter[c.Name])
			c.How, c.Fix = "has another shape", "read and write both shapes, since stored Sessions keep the old one"
			c.Effect, c.Quotes = "code for the old one may misread it", []report.Related{quote(m.to, "now", after.Decls[0].Place(), c.Name)}
			if sameFormat && differences != nil {
				c.Effect += ", and the format's number gives no sign"
				for _, d := range differences {
					unannounced[c.Name] = append(unannounced[c.Name], describe(d))
				}
			}
			if c.Fields = fieldsOf(differences, reader); c.Fields != nil {
				changes = append(changes, c)
			}
		}
	}
	return changes, unannounced
}

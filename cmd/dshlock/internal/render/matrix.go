package render

import (
	"cmp"
	"fmt"

	"github.com/dshlock/dshlock/audit/report"
)

func (s *sections) matrix(m *report.Matrix, several bool, o Options) {
	if m == nil {
		return
	}
	width := 0
	for _, row := range m.Rows {
		width = max(width, len(row.Version))
	}
	s.add("Releases", linesOf(m.Rows, func(row report.Row) string {
		return fmt.Sprintf("%-*s  %-10s  %s", width, row.Version, row.Status, o.Say(row.Cause))
	})...)
	none := "none"
	if several {
		s.add("Newest release with no break found in any of them", *cmp.Or(m.Newest, &none))
		return
	}
	s.add("Newest release with no break found", *cmp.Or(m.Newest, &none))
	s.add("Peer range of the releases that passed", *cmp.Or(m.PeerRange, &none))
}

package render

import (
	"fmt"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

// edits lists the edits that were made, and says how to have those made that the findings carry.
func (s *sections) edits(r *report.Report, o Options) {
	if n := len(r.Edits()); n > 0 && o.Command == "compat" {
		s.add("Certain edits", "run this again with --fix to make "+diag.Counted(n, "edit"))
	}
	if r.Fixed == nil {
		return
	}
	if len(r.Fixed.Edits) == 0 {
		s.add("Edited", "nothing, as no edit is certain")
	}
	s.add("Edited", linesOf(r.Fixed.Edits, func(e report.Edit) string {
		at, old, text := under(o.FromHere, e.At.Place), strings.Trim(e.Old, ", \t\r\n"), strings.TrimSpace(e.Text)
		switch {
		case old == "":
			return fmt.Sprintf("%s: added %s", at, text)
		case text == "":
			return fmt.Sprintf("%s: removed %s", at, old)
		}
		return fmt.Sprintf("%s: %s -> %s", at, old, text)
	})...)
	s.add("Left to do", linesOf(r.Fixed.Then, o.Say)...)
}

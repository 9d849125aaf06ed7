package report

import (
	"fmt"
	"strings"
)

// Some lists at most limit names for a message, and counts the rest. A limit of 0 lists all.
func Some(names []string, limit int) string {
	if limit > 0 && len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}

// Counted returns "1 file" or "2 files".
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

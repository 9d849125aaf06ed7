package typecheck

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var diagnosticLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\S.*?)\((\d{1,9}),(\d{1,9})\): error TS(\d{1,9}): (.*)`)
})

// parseDiagnostics reads the errors that have a file from the output of "tsc --pretty false". shorten
// is applied to their messages.
func parseDiagnostics(output string, shorten *strings.Replacer) []Diagnostic {
	var diagnostics []Diagnostic
	open := false // indented lines continue the last diagnostic
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if detail, ok := strings.CutPrefix(line, "  "); ok && open {
			last := &diagnostics[len(diagnostics)-1]
			last.Details = append(last.Details, shorten.Replace(detail))
			continue
		}
		match := diagnosticLine().FindStringSubmatch(line)
		if open = match != nil; !open {
			continue
		}
		d := Diagnostic{Message: shorten.Replace(match[5])}
		d.File = match[1]
		d.Line, _ = strconv.Atoi(match[2]) // the pattern admits only small numbers
		d.Column, _ = strconv.Atoi(match[3])
		d.Code, _ = strconv.Atoi(match[4])
		diagnostics = append(diagnostics, d)
	}
	return diagnostics
}

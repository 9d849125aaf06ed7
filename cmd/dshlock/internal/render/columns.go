package render

import (
	"strings"
	"unicode/utf16"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// columns returns the first column of a site and the one after it, counted from 1 in UTF-16 code
// units, as SARIF and editors count. A span is cut at the end of its line, and a site with no span
// is all of the line. Both are 0 if the line cannot be read.
func (o Options) columns(at textfile.Site) (start, end int) {
	if o.SourceLine == nil || at.Line == 0 {
		return 0, 0
	}
	line := strings.TrimSuffix(o.SourceLine(at.Place), "\r")
	from, to := 0, len(line)
	if at.Column > 0 {
		from = at.Column - 1
		to = min(to, from+at.Span.End-at.Span.Start)
	}
	if from >= to {
		return 0, 0
	}
	return columnAfter(line[:from]), columnAfter(line[:to])
}

// columnAfter returns the column, in UTF-16 code units, that follows the last line of text.
func columnAfter(text string) int {
	return len(utf16.Encode([]rune(text[strings.LastIndexByte(text, '\n')+1:]))) + 1
}

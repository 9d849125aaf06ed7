package textfile

import (
	"bytes"
	"slices"
)

// A Span is the bytes from Start up to, but not including, End. Both count from
// the start of a file's text as [Decode] returns it.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// A Site is a part of a line. Column counts bytes from 1; it is 0, and Span is
// empty, where only the line is known.
type Site struct {
	Place
	Column int  `json:"column,omitzero"`
	Span   Span `json:"span,omitzero"`
}

// A Locator is a [Place] or a [Site].
type Locator interface{ Locate() Site }

// Locate returns the site that is all of the line.
func (p Place) Locate() Site { return Site{Place: p} }

// Locate returns s itself.
func (s Site) Locate() Site { return s }

// LineStarts holds the offset at which each line of a text starts. Unlike
// [Lines], it does not keep the text.
type LineStarts []int32

// StartsOf finds the lines of text, which is at most 2 GiB.
func StartsOf(text []byte) LineStarts {
	starts := make(LineStarts, 1, bytes.Count(text, []byte("\n"))+1)
	for at := 0; ; {
		n := bytes.IndexByte(text[at:], '\n')
		if n < 0 {
			return starts
		}
		at += n + 1
		starts = append(starts, int32(at))
	}
}

// Site returns the line and column at which a span of that file starts.
func (l LineStarts) Site(file string, span Span) Site {
	line, _ := slices.BinarySearch(l, int32(span.Start)+1)
	return Site{Place{file, line}, span.Start - int(l[line-1]) + 1, span}
}

// Find returns the first site of word on a line of text, or else the whole line.
func (l LineStarts) Find(text []byte, at Place, word string) Site {
	if at.Line < 1 || at.Line > len(l) {
		return at.Locate()
	}
	start := int(l[at.Line-1])
	line, _, _ := bytes.Cut(text[start:], []byte("\n"))
	n := bytes.Index(line, []byte(word))
	if n < 0 {
		return at.Locate()
	}
	return Site{at, n + 1, Span{start + n, start + n + len(word)}}
}

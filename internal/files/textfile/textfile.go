// Package textfile turns stored bytes into text and names places in it.
package textfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a copy of data as UTF-8. A byte order mark selects UTF-8 or UTF-16 and
// is dropped; without one the bytes stay as they are.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// Files is a tree of files, such as a project's folder or a commit.
type Files interface {
	// ReadText returns a file's content as [Decode] does. The error for a missing one matches [fs.ErrNotExist].
	ReadText(name string) ([]byte, error)
}

// LF returns text with every CRLF replaced by LF, which undoes what git does
// to a checkout on Windows.
func LF(text []byte) []byte {
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// A Place is a line of a file. File is slash-separated and relative to the
// project or repository root. Line counts from 1, and is 0 for a whole file.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitzero"`
}

// String returns "file:line", or "file" for a whole file.
func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an [*Error] at p.
func (p Place) Errorf(format string, args ...any) error {
	return &Error{Place: p, Err: fmt.Errorf(format, args...)}
}

// An Error is input that cannot be read: where, and why.
type Error struct {
	Place
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Place, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Conflict returns an [*Error] at the first merge-conflict marker of a file's
// text, or nil if there is none.
func Conflict(file string, text []byte) error {
	if line := ConflictLine(text); line > 0 {
		return Place{file, line}.Errorf("merge-conflict marker; resolve the conflict")
	}
	return nil
}

// ConflictLine returns the line of the first git merge-conflict marker in
// text, or 0 if there is none.
func ConflictLine(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		for _, marker := range []string{"<<<<<<<", "=======", ">>>>>>>"} {
			if bytes.HasPrefix(line, []byte(marker)) {
				return number
			}
		}
	}
	return 0
}

// LineReader returns a function that gives the text of a line, or "" if that cannot
// be read. It keeps the last file that it read.
func LineReader(files Files) func(Place) string {
	var name string
	var lines [][]byte
	return func(at Place) string {
		if at.File != name {
			text, _ := files.ReadText(at.File)
			name, lines = at.File, bytes.Split(text, []byte("\n"))
		}
		if at.Line < 1 || at.Line > len(lines) {
			return ""
		}
		return string(lines[at.Line-1])
	}
}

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

// LineStarts holds the offset at which each line of a text starts.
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

// At returns the line, counted from 1, that holds the byte at offset.
func (l LineStarts) At(offset int) int {
	line, _ := slices.BinarySearch(l, int32(max(offset, 0))+1)
	return line
}

// Site returns the line and column at which a span of that file starts.
func (l LineStarts) Site(file string, span Span) Site {
	line := l.At(span.Start)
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

// Diff returns a unified diff, cut short if it is long.
func Diff(name string, before, after []byte) []string {
	const most = 120
	lines := strings.Split(strings.TrimSuffix(udiff.Unified(name, name, string(LF(before)), string(after)), "\n"), "\n")
	if len(lines) > most {
		return append(lines[:most], "…")
	}
	return lines
}
